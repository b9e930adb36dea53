/* Starts the traced command, forwards signals to it, and waits for its exit status. */
#include "tools/launch/child_process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/launch/signal_probe.h"

static int report_exec_error(const char *program, int error)
{
    bool is_missing = error == ENOENT || error == ENOTDIR;
    log_message("%s: %s.", program,
                is_missing && !strchr(program, '/') ? "command not found" : g_strerror(error));
    return is_missing ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

static int get_exec_error(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(file.st_mode) ? EISDIR : 0;
}

int child_process_check_executable(const char *program)
{
    int error = strchr(program, '/') ? get_exec_error(program) : ENOENT;
    const char *path = g_getenv("PATH");
    g_auto(GStrv) directories = g_strsplit(path ? path : "/bin:/usr/bin", ":", -1);
    for (char **directory = directories; *program && !strchr(program, '/') && *directory && error;
         directory++) {
        g_autofree char *candidate =
            g_build_filename(**directory ? *directory : ".", program, nullptr);
        if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
            error = get_exec_error(candidate);
    }
    return error ? report_exec_error(program, error) : 0;
}

void child_process_init(struct child_process *child)
{
    /* While SIGCHLD is ignored, waitpid returns no status. */
    *child = (struct child_process){};
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->inherited_sigchld);
}

static void forward_signal(pid_t child, int signal_number, struct signal_probe *probe)
{
    if (!signal_probe_has_received(probe, signal_number))
        kill(child, signal_number);
    /*
     * A signal to the process group, such as Ctrl-C, has reached the child unless it created its
     * own group, as `timeout` does. Without blastrace the child would lead this group, and would
     * have received it.
     */
    else if (getpgid(child) == child && getsid(child) == getsid(0) && getpgrp() == getpid())
        kill(-child, signal_number);
}

static int wait_and_forward_signals(pid_t child, const sigset_t *signals,
                                    struct signal_probe *probe)
{
    for (;;) {
        int status = 0;
        if (waitpid(child, &status, WNOHANG) == child)
            return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        int signal_number = sigwaitinfo(signals, nullptr);
        if (signal_number > 0 && signal_number != SIGCHLD)
            forward_signal(child, signal_number, probe);
    }
}

int child_process_run(struct child_process *child, char **command, char **environment)
{
    /* Job control acts on the process group, and must stop blastrace too. */
    static const int job_control_signals[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t signals;
    sigset_t inherited_mask;
    sigfillset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(job_control_signals); i++)
        sigdelset(&signals, job_control_signals[i]);
    sigprocmask(SIG_BLOCK, &signals, &inherited_mask);
    struct signal_probe probe = signal_probe_start();

    int error_pipe[2];
    pid_t parent_pid = getpid();
    pid_t pid = pipe2(error_pipe, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be forwarded */
        sigaction(SIGCHLD, &child->inherited_sigchld, nullptr);
        sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
        if (getppid() == parent_pid)
            execvpe(command[0], command, environment);
        (void)!write(error_pipe[1], &errno, sizeof errno);
        _exit(EXIT_CANNOT_EXECUTE);
    }

    int status = EXIT_INTERNAL_ERROR;
    if (pid < 0) {
        log_message("cannot start a process: %s.", g_strerror(errno));
    } else {
        int error = 0;
        close(error_pipe[1]);
        child->has_started = read(error_pipe[0], &error, sizeof error) == 0;
        close(error_pipe[0]);
        status = wait_and_forward_signals(pid, &signals, &probe);
        status = child->has_started ? status : report_exec_error(command[0], error);
    }
    signal_probe_stop(&probe);
    /* The signal that ended the command may still be pending here, and must not end blastrace. */
    while (sigtimedwait(&signals, nullptr, &(struct timespec){}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    return status;
}
