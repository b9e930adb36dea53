/* Executed kernels, memcpys and memsets, and their total time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* One executed kernel, memcpy or memset. */
struct gpu_activity {
    uint64_t start_ns;
    uint64_t end_ns;
    const char *name;
    uint64_t graph_node_id; /* 0 outside a graph replay */
    uint32_t correlation_id;
    int32_t device;
};

/* Beyond either limit, the remaining kernels are summed under OVERFLOW_KERNEL_NAME. */
enum { MAX_KERNEL_NAMES = 64, MAX_KERNEL_NAMES_LENGTH = 16 * 1024 };
#define OVERFLOW_KERNEL_NAME "[others]"

struct activity_summary {
    uint64_t busy_ns; /* the union of the intervals: overlapping time counts once */
    uint64_t end_ns;
    /* The distinct names in order of first start, and the summed duration of each. */
    size_t name_count;
    const char *names[MAX_KERNEL_NAMES + 1];
    uint64_t durations_ns[MAX_KERNEL_NAMES + 1];
    /* The same names, separated by semicolons. */
    size_t text_length;
    char text[MAX_KERNEL_NAMES_LENGTH + sizeof ";" OVERFLOW_KERNEL_NAME];
};

/* Sorts the activities by start time, in place, and initializes *summary from them. */
void activity_summarize(struct gpu_activity *activities, size_t count,
                        struct activity_summary *summary);
