/* Finds the causes of a trace's failed calls, and API misuse and waste, and prints the findings. */
#pragma once

#include <stdio.h>

#include "tools/check/findings/findings.h"

struct check_result {
    struct read_result *read_result;
    struct finding_set *findings;
    const GPtrArray *sorted_findings; /* of struct finding */
    uint64_t call_count;              /* the calls that the filter accepted */
    uint64_t error_count;             /* the findings that are errors */
};

/*
 * Logs an error and returns false if a trace cannot be read. Call check_result_clear() in either
 * case.
 */
bool check_traces(char *const *directories, const struct call_filter *filter,
                  struct check_result *result);
void check_result_clear(struct check_result *result);

void check_print_text(const struct check_result *result, FILE *out);
void check_print_json(const struct check_result *result, FILE *out);
