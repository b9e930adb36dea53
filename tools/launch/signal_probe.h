/*
 * A signal does not indicate whether it was sent to one process or to its group. The probe is an
 * idle process in blastrace's group: if it received the signal too, so did the traced command.
 */
#pragma once

#include <sys/types.h>

struct signal_probe {
    pid_t pid;
    int socket;
};

/* The caller must have blocked the signals that it will ask about. */
struct signal_probe signal_probe_start(void);
bool signal_probe_has_received(struct signal_probe *probe, int signal_number);
void signal_probe_stop(struct signal_probe *probe);
