/* Compares two traces, matching calls by function and shape. docs/diff.md describes the method. */
#pragma once

#include "tools/report/aggregate.h"

enum diff_side { DIFF_OLD, DIFF_NEW, DIFF_SIDE_COUNT };

/* The calls of both traces that have the same labels. */
struct diff_row {
    struct report_row sides[DIFF_SIDE_COUNT]; /* both have the labels, even with no calls */
    /* The members below cover only the shapes that are comparable. */
    uint64_t weight; /* the number of timed calls in OLD; 0 if nothing is comparable */
    double weighted_ns[DIFF_SIDE_COUNT]; /* weight times that side's trimmed mean */
    double variance;                     /* of the difference between the two weighted_ns */
    bool is_upper_bound;
};

struct comparison {
    enum group_key grouping;
    const struct aggregate *aggregates[DIFF_SIDE_COUNT];
    bool uses_gpu_time;    /* otherwise host time */
    GPtrArray *rows;       /* struct diff_row by grouping, the largest change first */
    GPtrArray *shape_rows; /* the same by shape, whatever grouping is */
    struct diff_row total;
    uint64_t not_compared_ns[DIFF_SIDE_COUNT]; /* the time in shapes that are not comparable */
};

/* Returns the group_keys to pass to aggregate_new() for both traces. */
unsigned comparison_get_group_keys(enum group_key grouping);
/* old and new must outlive the comparison. */
struct comparison *comparison_new(const struct aggregate *old, const struct aggregate *new,
                                  enum group_key grouping);
void comparison_free(struct comparison *comparison);
/* Returns the time between side's first and last call in which no call or GPU run was active. NaN
 * if it has no calls, or if their GPU work was not timed. */
double comparison_get_outside_ns(const struct comparison *comparison, enum diff_side side);
/* Returns a new array of sentences on the limits of the comparison. */
GPtrArray *comparison_get_warnings(const struct comparison *comparison);

/* These three return NaN if row has no suitable timed calls. */
double diff_row_get_mean_ns(const struct comparison *comparison, const struct diff_row *row,
                            enum diff_side side);
double diff_row_get_change_percent(const struct diff_row *row);
double diff_row_get_noise_percent(const struct diff_row *row);
/* True if the change exceeds the noise. */
bool diff_row_is_significant(const struct diff_row *row);
/* Returns why row is not compared, such as "only in OLD", or nullptr if it is compared. */
const char *diff_row_get_skip_reason(const struct comparison *comparison,
                                     const struct diff_row *row);
/* True if the kernels of both sides are known and differ. */
bool diff_row_has_kernel_change(const struct diff_row *row);
/* Returns a string to free, such as "gemm;reduce or gemm", or nullptr if no kernel is known. */
char *diff_row_format_kernels(const struct diff_row *row, enum diff_side side);
