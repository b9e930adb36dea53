/* Sums the time of a set of GPU activities, in total and by kernel name. */
#include "trace/gpu/activity.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static void add_kernel_time(struct activity_summary *summary, const char *name,
                            uint64_t duration_ns)
{
    size_t i = 0;
    while (i < summary->name_count && summary->names[i] != name &&
           strcmp(summary->names[i], name) != 0)
        i++;
    if (i == summary->name_count && i > 0 &&
        strcmp(summary->names[i - 1], OVERFLOW_KERNEL_NAME) == 0) {
        i--;
    } else if (i == summary->name_count) {
        if (i == MAX_KERNEL_NAMES ||
            summary->text_length + strlen(name) + 1 > MAX_KERNEL_NAMES_LENGTH)
            name = OVERFLOW_KERNEL_NAME;
        char *end = stpcpy(stpcpy(summary->text + summary->text_length, i ? ";" : ""), name);
        summary->text_length = end - summary->text;
        summary->names[i] = name;
        summary->durations_ns[i] = 0;
        summary->name_count++;
    }
    summary->durations_ns[i] += duration_ns;
}

static int compare_start_times(const void *left, const void *right)
{
    uint64_t left_ns = ((const struct gpu_activity *)left)->start_ns;
    uint64_t right_ns = ((const struct gpu_activity *)right)->start_ns;
    return (left_ns > right_ns) - (left_ns < right_ns);
}

void activity_summarize(struct gpu_activity *activities, size_t count,
                        struct activity_summary *summary)
{
    /* Field by field, to avoid clearing 17 KiB of arrays for each call. */
    summary->busy_ns = summary->end_ns = 0;
    summary->name_count = summary->text_length = 0;
    summary->text[0] = '\0';
    qsort(activities, count, sizeof *activities, compare_start_times);
    for (size_t i = 0; i < count; i++) {
        const struct gpu_activity *activity = &activities[i];
        if (activity->end_ns > summary->end_ns)
            summary->busy_ns += activity->end_ns - MAX(activity->start_ns, summary->end_ns);
        summary->end_ns = MAX(summary->end_ns, activity->end_ns);
        if (activity->name)
            add_kernel_time(summary, activity->name, activity->end_ns - activity->start_ns);
    }
}
