/* Merges time intervals, in bounded memory. */
#include "tools/report/interval_union.h"

enum { MAX_PENDING_INTERVALS = 512 * 1024 };

struct time_interval {
    int64_t start_ns;
    int64_t end_ns;
};

struct interval_union interval_union_new(void)
{
    return (struct interval_union){g_array_new(FALSE, FALSE, sizeof(struct time_interval)),
                                   INT64_MAX, INT64_MIN, 0};
}

static int compare_by_start(const void *left, const void *right)
{
    int64_t a = ((const struct time_interval *)left)->start_ns;
    int64_t b = ((const struct time_interval *)right)->start_ns;
    return (a > b) - (a < b);
}

static void merge_earliest(struct interval_union *intervals, guint count)
{
    g_array_sort(intervals->pending, compare_by_start);
    for (guint i = 0; i < count; i++) {
        struct time_interval interval = g_array_index(intervals->pending, struct time_interval, i);
        int64_t start_ns = MAX(interval.start_ns, intervals->merged_until_ns);
        intervals->first_start_ns = MIN(intervals->first_start_ns, interval.start_ns);
        intervals->merged_until_ns = MAX(interval.end_ns, start_ns);
        intervals->covered_ns += (uint64_t)intervals->merged_until_ns - start_ns;
    }
    g_array_remove_range(intervals->pending, 0, count);
}

void interval_union_add(struct interval_union *intervals, int64_t start_ns, int64_t end_ns)
{
    g_array_append_vals(intervals->pending, &(struct time_interval){start_ns, end_ns}, 1);
    if (intervals->pending->len == MAX_PENDING_INTERVALS)
        merge_earliest(intervals, MAX_PENDING_INTERVALS / 2);
}

struct interval_coverage interval_union_finish(struct interval_union *intervals)
{
    struct interval_coverage coverage = {};
    if (intervals->pending->len > 0) {
        merge_earliest(intervals, intervals->pending->len);
        coverage = (struct interval_coverage){(uint64_t)intervals->merged_until_ns -
                                                  intervals->first_start_ns,
                                              intervals->covered_ns};
    }
    g_array_unref(intervals->pending);
    return coverage;
}
