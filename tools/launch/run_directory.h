/* The command's side of the run directory: the control block, process states and message log. */
#pragma once

#include "tools/launch/message_log.h"
#include "tools/launch/options.h"
#include "tools/launch/process_states.h"
#include "tools/storage/rank_set.h"
#include "trace/ipc/control_block.h"

struct run_directory {
    const struct launch_options *options;
    char *path;
    struct control_block *control;
    struct process_states states;
    struct message_log log;
};

/* Returns nullptr, after a message, on failure. `options` must outlive the result. */
struct run_directory *run_directory_create(const struct launch_options *options);
/* Collects the states of the processes that have ended, and then the new messages. */
void run_directory_poll(struct run_directory *run);
/* The same for all processes, after the command has ended. See process_states_collect_all. */
void run_directory_collect_all(struct run_directory *run, bool waits_for_exit);
/* Returns the ranks that processes have reported, and this process's own. Clear the result. */
struct rank_set run_directory_get_ranks(const struct run_directory *run);
/*
 * False if the control block's file has been removed or truncated, so that results may be missing.
 */
bool run_directory_is_intact(const struct run_directory *run);
/* Removes the directory. Accepts nullptr. */
void run_directory_destroy(struct run_directory *run);
