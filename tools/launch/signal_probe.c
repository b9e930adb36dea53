/* A helper process that reports whether it has received a signal. */
#include "tools/launch/signal_probe.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trace/base/clock.h"

/* Schedulers signal a job's processes one by one, so the probe's signal may come later. */
#define DELIVERY_TIMEOUT_NS (20 * NS_PER_MS)

[[noreturn]] static void answer_queries(int socket)
{
    /* `pkill blastrace` must not match the probe, or its signal would not be forwarded. */
    prctl(PR_SET_NAME, "signal-probe");
    dup2(socket, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    for (int signal_number = 0;
         read(STDIN_FILENO, &signal_number, sizeof signal_number) == sizeof signal_number;) {
        sigset_t signal_set;
        sigemptyset(&signal_set);
        sigaddset(&signal_set, signal_number);
        bool has_received =
            sigtimedwait(&signal_set, nullptr, &(struct timespec){0, DELIVERY_TIMEOUT_NS}) ==
            signal_number;
        send(STDIN_FILENO, &has_received, sizeof has_received, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct signal_probe signal_probe_start(void)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return (struct signal_probe){-1, -1};
    pid_t pid = fork();
    if (pid == 0)
        answer_queries(sockets[1]);
    close(sockets[1]);
    return (struct signal_probe){pid, sockets[0]};
}

bool signal_probe_has_received(struct signal_probe *probe, int signal_number)
{
    bool has_received = false;
    return send(probe->socket, &signal_number, sizeof signal_number, MSG_NOSIGNAL) > 0 &&
           recv(probe->socket, &has_received, sizeof has_received, 0) > 0 && has_received;
}

void signal_probe_stop(struct signal_probe *probe)
{
    close(probe->socket);
    if (probe->pid > 0) {
        kill(probe->pid, SIGKILL);
        waitpid(probe->pid, nullptr, 0);
    }
}
