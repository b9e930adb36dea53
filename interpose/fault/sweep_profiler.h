/* Under a sweep, fills the process's sweep profile: its call sites, and what follows a fault. */
#pragma once

#include "inject/injector.h"
#include "trace/cuda/real_api.h"

/* Passed from sweep_profiler_begin_call to sweep_profiler_end_call. */
struct profiled_call {
    struct site_profile *site; /* nullptr if the profile is full or missing */
    uint64_t call_number;      /* at that site, starting at 1 */
};

extern enum sweep_mode { SWEEP_MODE_OFF, SWEEP_MODE_PROFILE, SWEEP_MODE_CONTROL } sweep_mode;

/* Sets sweep_mode. Call once, when the other settings are read. */
void sweep_profiler_read_mode(void);
/* Call after process_state_open. Only the first call in a process has an effect. */
void sweep_profiler_open(void);
void sweep_profiler_begin_call(struct profiled_call *profiled, const struct call *call,
                               const struct fault_decision *decision);
void sweep_profiler_end_call(const struct profiled_call *profiled, struct call *call,
                             const struct fault_decision *decision,
                             const struct real_api *real_api);

static inline bool sweep_profiler_is_enabled(void)
{
    return sweep_mode != SWEEP_MODE_OFF;
}

static inline bool sweep_profiler_is_control_run(void)
{
    return sweep_mode == SWEEP_MODE_CONTROL;
}
