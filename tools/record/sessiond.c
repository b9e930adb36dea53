/* Runs a recording's private lttng-sessiond, and controls its single session. */
#include "tools/record/sessiond.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/files.h"
#include "tools/common/install_paths.h"
#include "tools/common/message.h"
#include "tools/record/buffer_sizes.h"
#include "tools/record/sessiond_environment.h"

#define START_TIMEOUT_NS (30 * NS_PER_SECOND)
#define STOP_TIMEOUT_NS (5 * NS_PER_SECOND)
#define POLL_INTERVAL_NS (100 * NS_PER_MS)
#define INSTALL_HINT "Install LTTng 2.13 (lttng-tools on Debian and Ubuntu)."

enum { MAX_ERROR_LENGTH = 300 };

static void set_up_child(void *)
{
    /* lttng-sessiond closes every descriptor up to this limit when it starts. */
    enum { MAX_OPEN_FILES = 65535 };
    sigset_t no_signals;
    sigemptyset(&no_signals);
    sigprocmask(SIG_SETMASK, &no_signals, nullptr);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* The daemons hold several descriptors per CPU for each traced process. */
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MIN(limit.rlim_max, MAX_OPEN_FILES);
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* Starts argv in a new process group, with the shim. On failure, returns 0 and sets *error. */
static pid_t spawn_process(const struct sessiond *sessiond, const char *const *argv, int stderr_fd,
                           GError **error)
{
    GPid pid = 0;
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL;
    return g_spawn_async_with_fds("/", (char **)argv, sessiond->environment, flags, set_up_child,
                                  nullptr, &pid, -1, -1, stderr_fd, error)
               ? pid
               : 0;
}

/* Does not reap the process, so that its pid cannot be reused while it is still signaled. */
static bool has_exited(pid_t pid)
{
    siginfo_t info = {};
    return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == pid;
}

/* Returns SIGUSR1 or SIGCHLD, or -1 after POLL_INTERVAL_NS. */
static int wait_for_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGCHLD);
    return sigtimedwait(&signals, nullptr, &(struct timespec){.tv_nsec = POLL_INTERVAL_NS});
}

/*
 * Returns the first errors on the daemons' stderr, each after a space, or "". liblttng-ctl has no
 * query for errors that occur between operations, such as when a traced process registers.
 */
static char *read_daemon_errors(const struct sessiond *sessiond)
{
    g_autofree char *text = nullptr;
    g_file_get_contents(sessiond->log_path, &text, nullptr, nullptr);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    GString *errors = g_string_new(nullptr);
    for (char **line = lines; *line && errors->len < MAX_ERROR_LENGTH; line++)
        if (**line && !g_str_has_prefix(*line, "Warning"))
            g_string_append_printf(errors, " %s", *line);
    return g_string_free(errors, FALSE);
}

/*
 * Returns the wait status of lttng-control. After timeout_ns the process is killed, unless the
 * trace is still growing: a slow disk may need longer to write the buffered events.
 */
static int wait_for_control_process(const struct sessiond *sessiond, pid_t pid, uint64_t timeout_ns)
{
    uint64_t previous_size = 0;
    for (uint64_t deadline_ns = clock_get_ns() + timeout_ns; !has_exited(pid);) {
        wait_for_signal();
        sessiond_send_sigcont(sessiond);
        if (clock_get_ns() < deadline_ns)
            continue;
        uint64_t size = directory_get_size(sessiond->trace_directory);
        if (size == previous_size)
            kill(pid, SIGKILL);
        previous_size = size;
        deadline_ns = clock_get_ns() + timeout_ns / 2;
    }
    int status = -1;
    waitpid(pid, &status, 0);
    return status;
}

static char *describe_control_failure(const char *operation, int wait_status, int stderr_fd)
{
    if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL)
        return g_strdup_printf("lttng-control %s timed out", operation);
    if (!WIFEXITED(wait_status))
        return g_strdup_printf("lttng-control %s was terminated by signal %d", operation,
                               WTERMSIG(wait_status));
    char text[MAX_ERROR_LENGTH + 1] = "";
    (void)!pread(stderr_fd, text, MAX_ERROR_LENGTH, 0);
    return g_strdup(g_strdelimit(g_strchomp(text), "\n", ' '));
}

/* Runs lttng-control with `arguments`. On failure, sets sessiond->control_error. */
static bool run_control(struct sessiond *sessiond, uint64_t timeout_ns, const char **arguments)
{
    g_autofree char *program = install_get_library_path(LTTNG_CONTROL_PROGRAM);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    g_autoptr(GError) error = nullptr;
    int stderr_fd = memfd_create("lttng-control-stderr", MFD_CLOEXEC);
    pid_t pid = spawn_process(sessiond, (const char *const *)argv, stderr_fd, &error);
    int status = pid ? wait_for_control_process(sessiond, pid, timeout_ns) : -1;
    if (status != 0) {
        g_free(sessiond->control_error);
        sessiond->control_error = pid ? describe_control_failure(arguments[0], status, stderr_fd)
                                      : g_strdup(error->message);
        sessiond->has_rejected_operation |= WIFEXITED(status);
    }
    close(stderr_fd);
    return status == 0;
}

bool sessiond_start(struct sessiond *sessiond, const char *run_directory)
{
    *sessiond =
        (struct sessiond){.environment = sessiond_environment_build(run_directory),
                          .log_path = g_build_filename(run_directory, "lttng.log", nullptr)};
    if (!sessiond->environment)
        return false;
    /* --load with an empty directory suppresses the sessions that /etc/lttng configures. */
    g_autofree char *empty_directory = g_build_filename(run_directory, "no-sessions", nullptr);
    g_mkdir_with_parents(empty_directory, 0700);
    const char *argv[] = {"lttng-sessiond",          "--no-kernel",  "--group",
                          NONEXISTENT_TRACING_GROUP, "--sig-parent", "--load",
                          empty_directory,           nullptr};
    g_autoptr(GError) error = nullptr;
    int log_fd =
        open(sessiond->log_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    sessiond->pid = spawn_process(sessiond, argv, log_fd, &error);
    close(log_fd);
    if (!sessiond->pid)
        return log_error("cannot run %s: %s. " INSTALL_HINT, argv[0], error->message);

    /* --sig-parent makes the daemon send SIGUSR1 when it accepts commands. */
    uint64_t deadline_ns = clock_get_ns() + START_TIMEOUT_NS;
    while (!has_exited(sessiond->pid) && clock_get_ns() < deadline_ns)
        if (wait_for_signal() == SIGUSR1)
            return true;
    g_autofree char *errors = read_daemon_errors(sessiond);
    return log_error("cannot start the LTTng session daemon, %s.%s", argv[0], errors);
}

static bool create_session(struct sessiond *sessiond, const char *trace_directory,
                           const char *destination, uint64_t retention_size)
{
    struct buffer_sizes sizes = retention_size ? buffer_sizes_get_for_retention(retention_size)
                                               : buffer_sizes_get_default();
    g_autofree char *subbuffer_size = g_strdup_printf("%" PRIu64, sizes.subbuffer_size);
    g_autofree char *subbuffer_count = g_strdup_printf("%u", sizes.subbuffer_count);
    sessiond->trace_directory = g_strdup(trace_directory);
    return run_control(sessiond, START_TIMEOUT_NS,
                       (const char *[]){"create", destination, subbuffer_size, subbuffer_count,
                                        retention_size ? "keep-last" : "keep-all", nullptr});
}

bool sessiond_start_session(struct sessiond *sessiond, const char *trace_directory,
                            uint64_t retention_size)
{
    if (create_session(sessiond, trace_directory, trace_directory, retention_size))
        return true;
    g_autofree char *errors = read_daemon_errors(sessiond);
    return log_error("cannot create the LTTng session: %s.%s", sessiond->control_error, errors);
}

bool sessiond_start_relayed_session(struct sessiond *sessiond, const char *trace_directory,
                                    const char *url)
{
    return create_session(sessiond, trace_directory, url, 0);
}

bool sessiond_flush_session(struct sessiond *sessiond)
{
    bool is_stopped = run_control(sessiond, STOP_TIMEOUT_NS, (const char *[]){"stop", nullptr});
    return run_control(sessiond, START_TIMEOUT_NS, (const char *[]){"start", nullptr}) &&
           is_stopped;
}

void sessiond_send_sigcont(const struct sessiond *sessiond)
{
    if (sessiond->pid > 0)
        kill(-sessiond->pid, SIGCONT);
}

enum sessiond_result sessiond_stop_session(struct sessiond *sessiond)
{
    /* The trace is complete once the session has stopped. Destroying it would add 0.5 s. */
    bool is_stopped = !has_exited(sessiond->pid) &&
                      run_control(sessiond, STOP_TIMEOUT_NS, (const char *[]){"stop", nullptr});
    g_autofree char *errors = read_daemon_errors(sessiond);
    /* The daemons never call setlocale(), so their strerror(EMFILE) is not translated. */
    if (strstr(errors, strerrordesc_np(EMFILE)))
        return SESSIOND_TOO_MANY_OPEN_FILES;
    return is_stopped && !sessiond->has_rejected_operation && !*errors ? SESSIOND_OK
                                                                       : SESSIOND_FAILED;
}

void sessiond_kill(struct sessiond *sessiond)
{
    /*
     * The daemons' files are all in the run directory, so they need no orderly shutdown. The caller
     * is a child subreaper, so it also inherits the consumer daemon.
     */
    if (sessiond->pid > 0) {
        kill(-sessiond->pid, SIGKILL);
        while (waitpid(-sessiond->pid, nullptr, 0) > 0 || errno == EINTR)
            continue;
    }
    g_strfreev(sessiond->environment);
    g_free(sessiond->log_path);
    g_free(sessiond->trace_directory);
    g_free(sessiond->control_error);
    *sessiond = (struct sessiond){};
}
