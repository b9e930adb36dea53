/* Forks a sweep's processes, waits for them, and kills all their descendants. */
#pragma once

#include <signal.h>
#include <stdint.h>

/* Blocks SIGCHLD and the termination signals, so that only process_group_wait() receives them. */
void process_group_block_signals(void);
/* As fork(). The child is a subreaper, and receives SIGTERM when its parent exits. */
pid_t process_group_fork(void);
/*
 * Waits for SIGCHLD, a termination signal or deadline_ns. Returns false if a termination signal has
 * ever been received.
 */
bool process_group_wait(uint64_t deadline_ns);
/* Returns 0 if none has been received. */
int process_group_get_termination_signal(void);
/*
 * Kills and reaps all descendants. Call it only in a child of process_group_fork(), which has no
 * inherited children.
 */
void process_group_kill_descendants(void);
