/* The totals and warnings of one read of one or more traces. */
#pragma once

#include "tools/read/non_finite.h"

struct read_result {
    uint64_t call_count; /* includes the calls that the filter rejected */
    uint64_t lost_event_count;
    int64_t end_ns; /* the time of the last event */
    bool uses_standin;
    GPtrArray *processes;             /* struct traced_process, owned by `recordings` */
    GPtrArray *warnings;              /* strings: the reasons why the results are incomplete */
    GPtrArray *interval_descriptions; /* strings: the part of its run that a recording covers */
    GPtrArray *recordings;            /* struct recording */
    struct non_finite_output non_finite[ORIGIN_COUNT];
};

/* `free_recording` is called for each element of `recordings`. */
struct read_result *read_result_new(GDestroyNotify free_recording);
/* Accepts nullptr. */
void read_result_free(struct read_result *result);
/* Sanitizes the formatted text and appends it to `warnings`, unless it is already there. */
void read_result_add_warning(struct read_result *result, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
