/* The state machine that selects the timing method: CUPTI, CUDA events or none. */
#include "trace/gpu/gpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "trace/base/clock.h"
#include "trace/base/errno_guard.h"
#include "trace/config/settings.h"
#include "trace/cuda/inspect.h"
#include "trace/events/warnings.h"
#include "trace/events/writer.h"
#include "trace/gpu/collector.h"
#include "trace/gpu/cupti_activity.h"
#include "trace/gpu/cupti_callbacks.h"
#include "trace/gpu/cupti_loader.h"
#include "trace/gpu/dev_info.h"
#include "trace/gpu/event_timer.h"
#include "trace/ipc/process_state.h"
#include "trace/ipc/recording_state.h"
#include "trace/loader/dlerror_guard.h"

#define EXIT_TIMEOUT_NS (2 * NS_PER_SECOND)
/* Longer than the collector's PAUSE_TIMEOUT_NS, for which a pause waits for pending results. */
#define STATE_SYNC_TIMEOUT_NS (3 * NS_PER_SECOND)

/* The order matters: the collector runs from STATE_DEV_INFO_ONLY to STATE_TIMING_UNAVAILABLE. */
enum collection_state {
    STATE_NOT_STARTED,
    STATE_IN_TRANSITION,
    STATE_DEV_INFO_ONLY,
    STATE_CUPTI_TIMING,
    STATE_EVENT_TIMING,
    STATE_TIMING_UNAVAILABLE,
    STATE_STOPPED
};

static _Atomic enum collection_state state;
static atomic_bool is_cupti_claimed; /* by another profiler in this process */

/*
 * Times out after 2 s: the thread in transition may need the dynamic loader's lock, which this
 * thread may hold.
 */
static enum collection_state wait_for_stable_state(void)
{
    for (int waited_ms = 0; state == STATE_IN_TRANSITION && waited_ms < 2000; waited_ms++)
        clock_sleep_ns(NS_PER_MS);
    return state;
}

/* If the state is `from`, runs `transition` and stores its result. Otherwise does nothing. */
static void run_transition(enum collection_state from, enum collection_state (*transition)(void))
{
    if (!atomic_compare_exchange_strong(&state, &from, STATE_IN_TRANSITION))
        return;
    PRESERVE_DLERROR();
    enum collection_state new_state = transition();
    atomic_compare_exchange_strong(&state, &(enum collection_state){STATE_IN_TRANSITION},
                                   new_state);
}

static enum collection_state start_collector(void)
{
    const struct cuda_driver *driver = driver_find();
    int device_count = 0;
    if (!driver || driver->cuDeviceGetCount(&device_count) != CUDA_SUCCESS)
        return STATE_NOT_STARTED;
    if (collector_start(driver))
        return STATE_DEV_INFO_ONLY;
    trace_warning_report("GPU time and devInfo are not collected, because the collector thread "
                         "could not be created.");
    return STATE_STOPPED;
}

static enum collection_state select_fallback_state(const char *reason)
{
    if (settings.gpu_time == GPU_TIME_KERNELS) {
        trace_warning_report(
            "Calls have no GPU time, because %s. `--gpu-time auto` gives upper bounds.", reason);
        return STATE_TIMING_UNAVAILABLE;
    }
    trace_warning_report("GPU times are upper bounds from CUDA events, because %s.", reason);
    return STATE_EVENT_TIMING;
}

static enum collection_state start_timing(void)
{
    if (settings.gpu_time == GPU_TIME_EVENTS)
        return STATE_EVENT_TIMING;
    bool is_cupti_in_use =
        is_cupti_claimed || (settings.gpu_time == GPU_TIME_AUTO && cupti_has_external_tool());
    const char *failure_reason = is_cupti_in_use ? CUPTI_IN_USE_REASON : cupti_activity_start();
    return failure_reason ? select_fallback_state(failure_reason) : STATE_CUPTI_TIMING;
}

static enum collection_state release_cupti(void)
{
    return select_fallback_state(cupti_activity_release());
}

static bool is_timing_enabled(void)
{
    return settings.gpu_time != GPU_TIME_OFF && event_is_enabled(builtin_events[EVENT_GPU_TIME]);
}

static bool is_dev_info_enabled(void)
{
    return settings.reads_dev_info && event_is_enabled(builtin_events[EVENT_DEV_INFO]);
}

static bool is_collector_running(void)
{
    enum collection_state current_state = state;
    return current_state >= STATE_DEV_INFO_ONLY && current_state < STATE_STOPPED;
}

static void start_collection(void)
{
    enum collection_state initial_state = wait_for_stable_state();
    if (is_timing_enabled() || is_dev_info_enabled())
        run_transition(STATE_NOT_STARTED, start_collector);
    if (is_timing_enabled() && wait_for_stable_state() == STATE_DEV_INFO_ONLY)
        run_transition(STATE_DEV_INFO_ONLY, start_timing);
    /* Registered after the exit handlers of the driver and CUPTI, so that it runs before them. */
    if (wait_for_stable_state() != initial_state)
        atexit(gpu_stop_collection);
    if (is_cupti_claimed)
        run_transition(STATE_CUPTI_TIMING, release_cupti);
}

void gpu_start_collection(const struct call *call)
{
    if (state <= STATE_DEV_INFO_ONLY)
        start_collection();
    if (call->function->library == LIBRARY_CUSOLVER && is_dev_info_enabled() &&
        is_collector_running())
        dev_info_prepare_context();
}

/* For when the handle's creation was not traced: a late session start, or --only. */
static void start_collection_late(const struct call *call)
{
    static atomic_bool has_tried_timing;
    static atomic_bool has_tried_dev_info;
    bool needs_timing = !has_tried_timing && is_timing_enabled();
    bool needs_dev_info =
        !has_tried_dev_info && dev_info_is_output_of(call->function) && is_dev_info_enabled();
    if (!needs_timing && !needs_dev_info)
        return;
    start_collection();
    has_tried_timing |= needs_timing;
    has_tried_dev_info |= needs_dev_info;
}

void gpu_begin_call(const struct call *call, bool is_capture_only)
{
    if (state <= STATE_DEV_INFO_ONLY && api_uses_gpu(call->function))
        start_collection_late(call);
    /* Load the kernel first, so that any synchronization does not wait for this call's work. */
    if (dev_info_is_output_of(call->function) && is_dev_info_enabled() && is_collector_running())
        dev_info_prepare_context();
    if (state == STATE_CUPTI_TIMING && !is_capture_only && !cupti_activity_ensure_enabled())
        run_transition(STATE_CUPTI_TIMING, release_cupti);
    enum collection_state current_state = state;
    if (current_state == STATE_CUPTI_TIMING)
        cupti_callbacks_begin_call(call);
    else if (current_state == STATE_EVENT_TIMING)
        event_timer_begin_call(call);
}

void gpu_end_call(struct call *call)
{
    enum collection_state current_state = state;
    call->gpu_work = cupti_callbacks_end_call(call, current_state == STATE_CUPTI_TIMING);
    if (current_state == STATE_EVENT_TIMING)
        call->gpu_work = event_timer_end_call(call);
}

void gpu_collect_after_call(const struct call *call, const struct real_api *real)
{
    const struct api_function *function = call->function;
    bool has_dev_info =
        dev_info_is_output_of(function) && call->status == 0 && is_dev_info_enabled();
    if (has_dev_info && real->standin_is_device_memory)
        dev_info_read_from_standin(call, real);
    else if (has_dev_info && is_collector_running())
        dev_info_enqueue_read(call);
    /* Collect everything at a cleanup call: the context and its events are often destroyed next. */
    if (state == STATE_EVENT_TIMING && (api_uses_gpu(function) || api_is_cleanup(function)))
        event_timer_collect(api_is_cleanup(function));
}

/*
 * Each failed lookup takes the dynamic loader's lock. A program that uses the driver has loaded it
 * by the time it has a handle, so a few attempts are enough.
 */
static const struct cuda_driver *find_driver_with_retry_limit(void)
{
    enum { MAX_FAILED_LOOKUPS = 16 };
    static atomic_int failed_lookup_count;
    const struct cuda_driver *driver =
        failed_lookup_count < MAX_FAILED_LOOKUPS ? driver_find() : nullptr;
    if (!driver && failed_lookup_count < MAX_FAILED_LOOKUPS)
        failed_lookup_count++;
    return driver;
}

bool gpu_is_captured_call(const struct call *call, const struct real_api *real)
{
    if (!api_uses_gpu(call->function) || call->function->is_xt || real->standin_is_device_memory ||
        settings.gpu_time == GPU_TIME_OFF)
        return false;
    if (state == STATE_EVENT_TIMING)
        event_timer_collect(false); /* the last calls before the pause */
    const struct cuda_driver *driver = find_driver_with_retry_limit();
    return driver && driver_is_capture_active(driver, inspect_stream(call, real));
}

void gpu_prepare_for_capture(void)
{
    PRESERVE_ERRNO();
    DISABLE_CANCELLATION();
    if (state <= STATE_DEV_INFO_ONLY && is_timing_enabled() && own_process_state->pid == getpid())
        start_collection();
}

void gpu_wait_for_recording_state(void)
{
    uint64_t deadline_ns = clock_get_ns() + STATE_SYNC_TIMEOUT_NS;
    while (is_collector_running() &&
           !process_state_is_synchronized(own_process_state, current_recording_state->generation) &&
           clock_get_ns() < deadline_ns)
        clock_sleep_ns(NS_PER_MS);
}

void gpu_release_cupti(void)
{
    is_cupti_claimed = true;
    wait_for_stable_state();
    run_transition(STATE_CUPTI_TIMING, release_cupti);
    wait_for_stable_state();
}

void gpu_stop_collection(void)
{
    enum collection_state previous_state = atomic_exchange(&state, STATE_STOPPED);
    if (previous_state < STATE_DEV_INFO_ONLY || previous_state == STATE_STOPPED)
        return;
    uint64_t deadline_ns = clock_get_ns() + EXIT_TIMEOUT_NS;
    while (previous_state == STATE_EVENT_TIMING && event_timer_collect_at_exit() > 0 &&
           clock_get_ns() < deadline_ns)
        clock_sleep_ns(NS_PER_MS);
    collector_stop(deadline_ns);
}

void gpu_disable_after_fork(void)
{
    if (state != STATE_NOT_STARTED)
        state = STATE_STOPPED;
}
