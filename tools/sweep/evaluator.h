/* Gives one fault point its verdict, from the runs that a callback performs. */
#pragma once

#include "tools/sweep/fault_points.h"

struct point_evaluator {
    const struct execution *baseline;
    const GRegex *expected_message; /* --expect, or nullptr */
    /* Runs the command under `rules`. Never returns nullptr. The evaluator frees the result. */
    struct execution *(*run_command)(void *run_data, const char *rules, bool is_control);
    void *run_data;
};

/*
 * Sets the verdict, evidence and run_count of `point` and of persistent_point, which is the
 * FAULT_PERSISTENT point of the same call, or nullptr. That one is run only if it could fail a call
 * that `point` did not, and otherwise gets the same verdict.
 */
void evaluator_run_point(const struct point_evaluator *evaluator, struct fault_point *point,
                         struct fault_point *persistent_point);
