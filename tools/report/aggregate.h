/* Reads traces and sums their calls into groups, from which reports and diffs build rows. */
#pragma once

#include "tools/report/failures.h"
#include "tools/report/interval_union.h"
#include "tools/report/row.h"

enum time_source { TIME_SOURCE_GPU, TIME_SOURCE_HOST, TIME_SOURCE_COUNT };

/* The calls of one shape within a group. Far smaller than a struct report_row, because each of a
 * thousand ranks can have many shapes. */
struct shape_total {
    struct report_row *group;
    const char *shape;   /* interned, or nullptr */
    uint64_t call_count; /* includes graph replays and excludes the captured calls */
    uint64_t time_ns[TIME_SOURCE_COUNT];
};

struct aggregate {
    /* Set only by aggregate_new_for_report(). */
    enum group_key grouping;
    /* One struct report_row per combination of labels, not split by kernel. */
    GPtrArray *groups;
    /* The same calls split by kernel. Empty without GROUP_BY_KERNEL. */
    GPtrArray *kernel_groups;
    /* struct shape_total. Empty without AGGREGATE_SHAPE_TOTALS. */
    GPtrArray *shape_totals;
    /* shape_totals reached its limit, so later shapes were summed with shape == nullptr. */
    bool has_shape_overflow;
    /* struct failure_group */
    GPtrArray *failures;
    /* Function name -> the number of calls that --only excluded. */
    GHashTable *excluded_counts;
    /* Excludes nested calls. */
    struct report_row total;
    /* The union of all host calls and GPU runs. Zero without AGGREGATE_FOR_DIFF. */
    struct interval_coverage coverage;
    struct read_result *read_result;
};

/* Flags that may be combined with the GROUP_BIT() values in aggregate_new()'s group_keys. */
#define AGGREGATE_FOR_DIFF GROUP_BIT(GROUP_KEY_COUNT) /* fills coverage and each host_times */
#define AGGREGATE_SHAPE_TOTALS GROUP_BIT(GROUP_KEY_COUNT + 1)

/* Groups by function and by group_keys. Logs an error and returns nullptr on failure. */
struct aggregate *aggregate_new(char *const *directories, const struct call_filter *filter,
                                unsigned group_keys);
/* Calls aggregate_new() with the group_keys that `report --by grouping` needs. */
struct aggregate *aggregate_new_for_report(char *const *directories,
                                           const struct call_filter *filter,
                                           enum group_key grouping);
/* Accepts nullptr. */
void aggregate_free(struct aggregate *aggregate);

/* Returns kernel_groups if group_keys includes GROUP_BY_KERNEL, and groups otherwise. */
const GPtrArray *aggregate_get_groups(const struct aggregate *aggregate, unsigned group_keys);
/* Returns rows_group_by() of those groups. aggregate_new() must have been given group_keys. */
GPtrArray *aggregate_get_rows(const struct aggregate *aggregate, unsigned group_keys);
/* Appends a sentence to lines if --only excluded any calls. */
void aggregate_describe_excluded(const struct aggregate *aggregate, GPtrArray *lines);
