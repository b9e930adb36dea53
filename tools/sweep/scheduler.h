/* Evaluates the fault points in parallel, each in a worker process. */
#pragma once

#include "tools/sweep/fault_points.h"

struct scheduler {
    struct execution_options execution_options;
    const struct execution *baseline;
    const GRegex *expected_message; /* --expect, or nullptr */
    unsigned job_count;             /* the maximum number of concurrent workers */
};

/* Sets the verdict of every point. Returns false on a termination signal or a logged error. */
bool scheduler_run_points(const struct scheduler *scheduler, struct fault_points *points);
