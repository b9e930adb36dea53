/* Keeps exact durations apart from upper bounds and stand-in times. */
#include "tools/replay/timing.h"

void call_timing_add_gpu_run(struct call_timing *timing, const struct gpu_run *run)
{
    histogram_add(run->is_upper_bound ? &timing->approximate_ns : &timing->exact_ns,
                  run->duration_ns);
    if (run->is_upper_bound)
        timing->approximate_source = TIMING_SOURCE_EVENTS;
    if (run->kernels)
        timing->kernels = run->kernels;
}

void call_timing_add_call(struct call_timing *timing, const struct traced_call *traced)
{
    if (traced->gpu.is_known) {
        call_timing_add_gpu_run(timing, &traced->gpu);
    } else if (traced->process->uses_standin && traced->call.status == 0 &&
               traced->call.host_ns > 0) {
        histogram_add(&timing->approximate_ns, traced->call.host_ns);
        timing->approximate_source = TIMING_SOURCE_STANDIN;
    }
}

enum timing_source call_timing_get_source(const struct call_timing *timing)
{
    return timing->exact_ns.sample_count > 0 ? TIMING_SOURCE_KERNELS : timing->approximate_source;
}

uint64_t call_timing_get_median_ns(const struct call_timing *timing)
{
    const struct histogram *durations =
        timing->exact_ns.sample_count > 0 ? &timing->exact_ns : &timing->approximate_ns;
    return durations->sample_count > 0 ? histogram_get_percentile(durations, 50) : 0;
}

void call_timing_clear(struct call_timing *timing)
{
    histogram_clear(&timing->exact_ns);
    histogram_clear(&timing->approximate_ns);
    *timing = (struct call_timing){};
}
