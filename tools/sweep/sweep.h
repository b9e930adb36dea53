/* Runs a sweep: the baseline run without faults, the runs of each fault point, and the report. */
#pragma once

#include "tools/sweep/fault_points.h"

/* A pointer is nullptr if its option was not given. */
struct sweep_options {
    struct execution_options execution; /* a timeout_ns of 0 is derived from the baseline run */
    const struct selector *only;
    enum point_granularity granularity;
    const GRegex *expected_message;
    unsigned failing_verdict_mask; /* bit N is for enum verdict N */
    GHashTable *accepted_entries;
    const char *accept_output_path;
    const char *junit_path;
    unsigned job_count;
    unsigned shard_number; /* from 1 */
    unsigned shard_count;
    bool prints_json;
};

/* Returns the exit status of `blastrace sweep`. It returns in a forked child too: exit with it. */
int sweep_run(const struct sweep_options *options);
