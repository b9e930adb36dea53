/* Accumulates the durations of one distinct call, in the trace or in the replay. */
#pragma once

#include "tools/common/histogram.h"
#include "tools/read/reader.h"

enum timing_source {
    TIMING_SOURCE_NONE,
    TIMING_SOURCE_KERNELS,
    TIMING_SOURCE_EVENTS,
    TIMING_SOURCE_STANDIN,
    TIMING_SOURCE_WALL_CLOCK
};

struct call_timing {
    struct histogram exact_ns;
    struct histogram approximate_ns; /* used only if exact_ns is empty */
    enum timing_source approximate_source;
    const struct kernel_list *kernels;
};

void call_timing_add_call(struct call_timing *timing, const struct traced_call *traced);
void call_timing_add_gpu_run(struct call_timing *timing, const struct gpu_run *run);
enum timing_source call_timing_get_source(const struct call_timing *timing);
/* Returns 0 if there is no sample. */
uint64_t call_timing_get_median_ns(const struct call_timing *timing);
void call_timing_clear(struct call_timing *timing);
