/* Prints a sweep's results as text, JSON or JUnit XML. */
#pragma once

#include "tools/sweep/fault_points.h"

struct sweep_results {
    const struct fault_points *points;
    const struct execution_options *execution_options;
    unsigned failing_verdict_mask; /* bit N is for enum verdict N */
    const GPtrArray *warnings;
};

/*
 * True if `point` fails the sweep: its verdict is in the mask, and it is neither accepted nor a
 * warning.
 */
bool sweep_results_is_failure(const struct sweep_results *results, const struct fault_point *point);
size_t sweep_results_count_failures(const struct sweep_results *results);
void sweep_results_print_table(const struct sweep_results *results);
void sweep_results_print_json(const struct sweep_results *results);
/* Logs an error and returns false on failure. */
bool sweep_results_write_junit(const struct sweep_results *results, const char *path);
