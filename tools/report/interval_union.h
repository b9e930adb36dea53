/* Measures the union of time intervals, which may overlap and arrive only roughly in order. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct interval_union {
    GArray *pending; /* intervals that are not yet in covered_ns */
    int64_t first_start_ns;
    int64_t merged_until_ns; /* a late interval is clipped to start here */
    uint64_t covered_ns;
};

struct interval_union interval_union_new(void);
void interval_union_add(struct interval_union *intervals, int64_t start_ns, int64_t end_ns);

struct interval_coverage {
    uint64_t elapsed_ns; /* from the first start to the last end */
    uint64_t covered_ns;
};

/* Frees the memory of intervals. */
struct interval_coverage interval_union_finish(struct interval_union *intervals);
