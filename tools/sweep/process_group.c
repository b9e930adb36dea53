/* Controls processes with sigtimedwait() and PR_SET_CHILD_SUBREAPER. */
#include "tools/sweep/process_group.h"

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trace/base/clock.h"

static sigset_t blocked_signals;
static int termination_signal;

void process_group_block_signals(void)
{
    static const int ignorable_signals[] = {SIGINT, SIGHUP, SIGQUIT};
    sigemptyset(&blocked_signals);
    sigaddset(&blocked_signals, SIGTERM);
    sigaddset(&blocked_signals, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(ignorable_signals); i++) {
        /* A signal that is ignored, as under nohup, stays ignored. */
        struct sigaction action;
        if (sigaction(ignorable_signals[i], nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&blocked_signals, ignorable_signals[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &blocked_signals, nullptr);
}

pid_t process_group_fork(void)
{
    fflush(nullptr);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (getppid() != parent)
            raise(SIGTERM);
    }
    return child;
}

bool process_group_wait(uint64_t deadline_ns)
{
    uint64_t now_ns = clock_get_ns();
    uint64_t timeout_ns =
        deadline_ns > now_ns ? MIN(deadline_ns - now_ns, 3600 * NS_PER_SECOND) : 0;
    struct timespec timeout = clock_ns_to_timespec(timeout_ns);
    int signal_number = sigtimedwait(&blocked_signals, nullptr, &timeout);
    if (signal_number > 0 && signal_number != SIGCHLD)
        termination_signal = signal_number;
    return !termination_signal;
}

int process_group_get_termination_signal(void)
{
    return termination_signal;
}

/* There is no race: a child's pid cannot be reused until this process reaps it. */
static void kill_children(void)
{
    g_autoptr(GDir) proc_directory = g_dir_open("/proc", 0, nullptr);
    for (const char *pid; proc_directory && (pid = g_dir_read_name(proc_directory));) {
        g_autofree char *path = g_build_filename("/proc", pid, "stat", nullptr);
        g_autofree char *stat_text = nullptr;
        const char *name_end =
            g_ascii_isdigit(*pid) && g_file_get_contents(path, &stat_text, nullptr, nullptr)
                ? strrchr(stat_text, ')')
                : nullptr;
        if (name_end && strtol(name_end + strlen(") S "), nullptr, 10) == getpid())
            kill((pid_t)strtol(pid, nullptr, 10), SIGKILL);
    }
}

void process_group_kill_descendants(void)
{
    /* This process adopts the children of each killed child, so repeat until none is left. */
    for (pid_t reaped_pid; (reaped_pid = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
        if (reaped_pid == 0) {
            kill_children();
            process_group_wait(clock_get_ns() + 20 * NS_PER_MS);
        }
    }
}
