/* Builds a replay plan: the distinct calls of a trace, with space for the result of each. */
#pragma once

#include "tools/replay/replay_call.h"
#include "tools/replay/timing.h"

struct plan_entry {
    struct replay_call replay_call;
    uint64_t call_count; /* including graph replays */
    int32_t dev_info;    /* the last nonzero value in the trace */
    struct call_timing traced;
    struct call_timing replayed;
    unsigned timed_run_count;
    char *skip_reason;    /* nullptr if the call is to be run */
    char *failure_reason; /* nullptr unless the replayed call failed */
    bool fails_as_traced; /* with the same status or devInfo */
    bool has_default_scalars;
};

struct replay_plan {
    GPtrArray *entries; /* in descending order of total traced time */
    struct read_result *trace_result;
    struct read_result *replay_result; /* nullptr unless this process recorded the worker */
    bool uses_standin;
};

/*
 * Runnable entries after the first top_count are marked as skipped. Logs an error and returns
 * nullptr if the traces cannot be read.
 */
struct replay_plan *replay_plan_new(char *const *directories, const struct call_filter *filter,
                                    unsigned top_count);
void replay_plan_free(struct replay_plan *plan);
