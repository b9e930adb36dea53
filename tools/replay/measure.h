/* Runs a replay plan in the worker process, and times the calls by recording that process. */
#pragma once

#include "tools/replay/plan.h"
#include "tools/replay/work_queue.h"

struct measure_options {
    enum cache_state cache_state;
    unsigned repeat_count; /* 0 for the default */
    bool uses_standin;
};

enum { EXIT_CALL_FAILED = 1 };

/* Stores the results in plan->entries. Returns 0, or an exit status if there are no results. */
int measure_plan(struct replay_plan *plan, const struct measure_options *options);
/*
 * Returns the number of timed runs: repeat_count, unless that is 0. The default depends only on the
 * trace, so that two replays make the same calls.
 */
unsigned measure_get_run_count(const struct plan_entry *entry, unsigned repeat_count);
