/*
 * Runs the traced command with the signals, terminal and exit status that it has without blastrace.
 */
#pragma once

#include <signal.h>

struct child_process {
    struct sigaction inherited_sigchld;
    bool has_started;
};

/*
 * Returns 0 if `program` can be executed. Otherwise prints why, and returns 126 or 127 as a shell
 * does.
 */
int child_process_check_executable(const char *program);
/* Call before any child process is created. */
void child_process_init(struct child_process *child);
/* Returns the exit status, or 128 + N after signal N. */
int child_process_run(struct child_process *child, char **command, char **environment);
