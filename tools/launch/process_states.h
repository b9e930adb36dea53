/* Reads the state files of a run's processes. */
#pragma once

#include <glib.h>

#include "trace/ipc/process_state.h"
#include "trace/ipc/sweep_profile.h"

/* A process whose final counts or unfinished calls the command must write to the trace. */
struct process_summary {
    struct process_state state;
    struct event_totals totals;
    GArray *unfinished_calls; /* of struct call */
    bool is_running;
};

struct process_states {
    uint64_t process_count;
    uint64_t incompatible_count; /* processes with another build of the preload */
    uint64_t running_count;      /* set by process_states_collect_all */
    struct event_totals totals;
    GPtrArray *summaries;           /* of struct process_summary */
    uint64_t flushed_summary_count; /* written to the trace, and removed from `summaries` */
    /*
     * Treat a call whose event was being written when its process died as unfinished. For a trace
     * in which no count could reveal the loss.
     */
    bool keeps_partial_writes;
    bool has_partial_write;
};

void process_states_init(struct process_states *states);
/* Reads and removes the state files of the processes that have ended. */
void process_states_collect_exited(struct process_states *states, const char *run_directory);
/* Reads and removes all state files, optionally after waiting up to 2 s for processes to end. */
void process_states_collect_all(struct process_states *states, const char *run_directory,
                                bool waits_for_exit);
/*
 * Returns a copy of states that includes the processes not yet collected, and whose summaries are
 * only theirs. Free it with process_states_clear().
 */
struct process_states process_states_copy_with_running(const struct process_states *states,
                                                       const char *run_directory);
/* Whether each live process has handled that recording generation, and optionally is in no call. */
bool process_states_are_synchronized(const char *run_directory, uint32_t generation,
                                     bool requires_idle);
uint64_t process_states_count_unrecorded_calls(const struct process_states *states);
void process_states_clear(struct process_states *states);

/* Visits the uncollected processes that have a sweep profile. The profile is not validated. */
void process_states_visit_sweep_profiles(const char *run_directory,
                                         void (*visit)(const struct process_state *state,
                                                       const struct sweep_profile *profile,
                                                       void *context),
                                         void *context);
