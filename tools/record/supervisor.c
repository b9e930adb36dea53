/* Forks the supervisor process, and exchanges its paths and its result over a socket pair. */
#include "tools/record/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/files.h"

enum { POLL_INTERVAL_MS = 250 };

static bool receive_exactly(int socket, void *message, size_t size)
{
    return TEMP_FAILURE_RETRY(recv(socket, message, size, 0)) == (ssize_t)size;
}

/*
 * A reader of the command's pipes must see EOF without waiting for the supervisor. Descriptors with
 * FD_CLOEXEC were not inherited: they belong to blastrace, or to a tool such as ncu that runs it.
 */
static void close_inherited_descriptors(void)
{
    g_autoptr(GDir) open_files = g_dir_open("/proc/self/fd", 0, nullptr);
    for (const char *name; open_files && (name = g_dir_read_name(open_files));) {
        int fd = (int)strtol(name, nullptr, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
}

/* Returns the new descriptor of `socket`. */
static int detach_from_job(int socket)
{
    /* Ctrl-C and signals to the job must not end this process. It exits when the socket closes. */
    sigset_t all_signals;
    sigfillset(&all_signals);
    sigprocmask(SIG_SETMASK, &all_signals, nullptr);
    setsid();
    prctl(PR_SET_NAME, "trace-keeper"); /* so that `pkill blastrace` does not match it */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    close_inherited_descriptors();
    int new_socket = fcntl(socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(socket);
    int null_fd = open("/dev/null", O_RDWR);
    dup2(null_fd, STDIN_FILENO);
    dup2(null_fd, STDOUT_FILENO);
    close(null_fd);
    return new_socket;
}

static void supervise_session(const struct launch_options *options, int socket, pid_t parent_pid)
{
    struct record_session *session = record_session_create(options, parent_pid);
    if (!session)
        return;
    struct session_paths paths;
    record_session_get_paths(session, &paths);
    send(socket, &paths, sizeof paths, MSG_NOSIGNAL);
    struct pollfd poll_fds[] = {{socket, POLLIN, 0},
                                {record_session_get_request_fd(session), POLLIN, 0}};
    while (poll(poll_fds, G_N_ELEMENTS(poll_fds), POLL_INTERVAL_MS) < 0 || !poll_fds[0].revents)
        record_session_poll(session);

    bool has_started = true; /* if the parent was killed, and sends nothing */
    receive_exactly(socket, &has_started, sizeof has_started);
    bool is_success = record_session_finish(session, has_started);
    send(socket, &is_success, sizeof is_success, MSG_NOSIGNAL);
    /* The parent may still read a temporary trace, until it closes the socket. */
    receive_exactly(socket, &has_started, sizeof has_started);
    record_session_destroy(session);
}

bool supervisor_start(struct supervisor *supervisor, const struct launch_options *options)
{
    int sockets[2];
    pid_t parent_pid = getpid();
    *supervisor = (struct supervisor){};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0 ||
        (supervisor->pid = fork()) < 0)
        return log_error("cannot start a process: %s.", g_strerror(errno));
    if (supervisor->pid == 0) {
        close(sockets[0]);
        supervise_session(options, detach_from_job(sockets[1]), parent_pid);
        _exit(0);
    }
    close(sockets[1]);
    supervisor->socket = sockets[0];
    if (receive_exactly(supervisor->socket, &supervisor->paths, sizeof supervisor->paths))
        return true;
    /* The supervisor has printed the reason, unless it crashed. */
    siginfo_t exit_info = {};
    if (waitid(P_PID, supervisor->pid, &exit_info, WEXITED | WNOWAIT) == 0 &&
        exit_info.si_status != 0)
        log_message("supervisor process trace-keeper (pid %d) died during startup.",
                    supervisor->pid);
    supervisor_stop(supervisor);
    return false;
}

bool supervisor_finish_session(struct supervisor *supervisor, bool has_started)
{
    bool is_success = false;
    send(supervisor->socket, &has_started, sizeof has_started, MSG_NOSIGNAL);
    if (!receive_exactly(supervisor->socket, &is_success, sizeof is_success))
        log_message(
            "supervisor process trace-keeper (pid %d) was killed; the trace may be incomplete.",
            supervisor->pid);
    return is_success;
}

void supervisor_stop(struct supervisor *supervisor)
{
    close(supervisor->socket);
    int status = 0;
    if (waitpid(supervisor->pid, &status, 0) != supervisor->pid || !WIFSIGNALED(status))
        return;
    /* Its daemon has died with it, but its directories remain. */
    directory_remove_recursive(supervisor->paths.run_directory);
    directory_remove_recursive(supervisor->paths.temp_trace_parent);
}
