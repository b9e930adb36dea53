/* Records one call: the steps before and after the real function, for each call mode. */
#include "trace/recorder.h"

#include "trace/base/clock.h"
#include "trace/base/errno_guard.h"
#include "trace/cuda/inspect.h"
#include "trace/events/accounting.h"
#include "trace/events/diagnostics.h"
#include "trace/events/module_cache.h"
#include "trace/events/nvtx_ranges.h"
#include "trace/events/process_info.h"
#include "trace/events/snapshot_trigger.h"
#include "trace/events/state_dump.h"
#include "trace/events/warnings.h"
#include "trace/events/writer.h"
#include "trace/gpu/gpu.h"
#include "trace/recorder_setup.h"

/* Keeps the prologues of the two dispatch functions short for the modes that do little. */
#define NOINLINE [[gnu::noinline]]

static struct thread_slot *init_call(struct call *call)
{
    struct thread_slot *slot = process_state_get_slot();
    call->pid = own_process_state->pid;
    call->tid = slot->tid;
    call->id = call->start_ns = call->host_ns = 0;
    call->gpu_work = GPU_WORK_UNMEASURED;
    return slot;
}

/* For when the handles were created while recording was paused, or --only excluded them. */
static void detect_gpus_once(const struct call *call)
{
    static atomic_bool has_tried;
    if (has_tried || !api_uses_gpu(call->function))
        return;
    has_tried = true;
    if (process_info_add_gpus())
        state_dump_request();
}

static struct thread_slot *init_timed_call(struct call *call)
{
    struct thread_slot *slot = init_call(call);
    call->id = thread_slot_allocate_call_id(slot);
    detect_gpus_once(call);
    return slot;
}

/* Copies the call to the process state file, so that the command can write it after a crash. */
static void publish_in_flight(struct thread_slot *slot, const struct call *call)
{
    if (!accounting.is_supervised)
        return;
    call_serialize(&slot->current, call);
    atomic_store_explicit(&slot->is_in_call, true, memory_order_release);
}

static void clear_in_flight(struct thread_slot *slot, bool has_event)
{
    atomic_store_explicit(&slot->is_writing, has_event, memory_order_relaxed);
    atomic_store_explicit(&slot->is_in_call, false, memory_order_release);
}

NOINLINE static void begin_top_level_call(struct call *call, struct real_api *real_api)
{
    struct thread_slot *slot = init_timed_call(call);
    nvtx_ranges_flush(); /* now, in case the call never returns */
    if (!accounting_is_finalized())
        diagnostics_before_call(call, real_api);
    gpu_begin_call(call, false);
    publish_in_flight(slot, call);
    slot->current.call.start_ns = call->start_ns = clock_get_ns();
}

NOINLINE static void begin_nested_call(struct call *call)
{
    init_timed_call(call);
    nvtx_ranges_flush();
    call->start_ns = clock_get_ns();
}

NOINLINE static void begin_captured_call(struct call *call)
{
    struct thread_slot *slot = init_timed_call(call);
    gpu_begin_call(call, true);
    publish_in_flight(slot, call);
    slot->current.call.start_ns = call->start_ns = clock_get_ns();
}

void recorder_begin_call(struct call *call, enum call_mode mode, struct real_api *real_api)
{
    switch (mode) {
    case CALL_FORWARD:
    case CALL_COUNT:
        break;
    case CALL_RECORD:
        begin_top_level_call(call, real_api);
        break;
    case CALL_RECORD_IF_FAILED:
        publish_in_flight(init_call(call), call);
        break;
    case CALL_RECORD_NESTED:
        begin_nested_call(call);
        break;
    case CALL_RECORD_NESTED_IF_FAILED:
        init_call(call);
        break;
    case CALL_RECORD_CAPTURE:
        begin_captured_call(call);
        break;
    }
}

void recorder_stop_host_timer(struct call *call)
{
    uint64_t elapsed_ns = clock_get_ns() - call->start_ns;
    call->host_ns = elapsed_ns ? elapsed_ns : 1; /* 0 means "not measured" */
}

void recorder_stop_gpu_timer(struct call *call, enum call_mode mode)
{
    if (call_mode_owns_gpu_work(mode))
        gpu_end_call(call);
}

/* Reads what only a finished call has, and writes the events that the call's event refers to. */
static void prepare_call_event(struct call *call, struct thread_slot *slot,
                               struct real_api *real_api)
{
    if (call->id == 0)
        call->id = thread_slot_allocate_call_id(slot);
    if (call->status == 0)
        inspect_host_values(call, real_api);
    state_dump_write_if_due(call->host_ns ? call->start_ns + call->host_ns : clock_get_ns());
    module_cache_lookup(call->site); /* writes the module event if the state dump invalidated it */
    nvtx_ranges_flush();
}

/* Lets a graph replay be read in any recording interval, and after the call's event is evicted. */
static void write_capture_event(const struct call *call)
{
    recorder_declare_capture_event(call->function);
    events_write_capture(call);
}

NOINLINE static void end_top_level_call(struct call *call, struct real_api *real_api)
{
    struct thread_slot *slot = process_state_get_slot();
    clear_in_flight(slot, true);
    if (call->status == 0 && api_initializes_cuda(call->function)) {
        if (process_info_add_gpus())
            state_dump_request();
        gpu_start_collection(call);
    }
    prepare_call_event(call, slot, real_api);
    if (!accounting_is_finalized())
        diagnostics_after_call(call, real_api);

    enum event_result result = accounting_write_call(slot, call);
    atomic_store_explicit(&slot->is_writing, false, memory_order_relaxed);
    accounting_settle_call(slot, call, result);

    if (current_retention_state && call->gpu_work == GPU_WORK_CAPTURED)
        write_capture_event(call);
    if (current_retention_state && call->status != 0)
        snapshot_trigger_on_failure(call, real_api);
    gpu_collect_after_call(call, real_api);
}

NOINLINE static void end_nested_call(struct call *call, struct real_api *real_api)
{
    struct thread_slot *slot = process_state_get_slot();
    prepare_call_event(call, slot, real_api);
    accounting_settle_call(slot, call, accounting_write_call(slot, call));
}

NOINLINE static void end_captured_call(struct call *call, struct real_api *real_api)
{
    clear_in_flight(process_state_get_slot(), false);
    if (call->status != 0)
        return;
    if (call->gpu_work != GPU_WORK_CAPTURED) {
        if (inspect_has_work(call))
            trace_warning_report("A CUDA graph was captured while recording was paused and could "
                                 "not be tracked, so its graph replays are missing.");
        return;
    }
    inspect_host_values(call, real_api);
    DISABLE_CANCELLATION();
    /* The supervisor holds the lock while the LTTng session is stopped, and takes no events. */
    if (!recording_state_lock(current_recording_state,
                              RECORDING_LOCK_TIMEOUT_SECONDS * NS_PER_SECOND)) {
        trace_warning_report("Calls that were captured into a CUDA graph while recording was "
                             "paused were dropped, because another process held the recording lock "
                             "for over %d seconds. Their graph replays are incomplete.",
                             RECORDING_LOCK_TIMEOUT_SECONDS);
        return;
    }
    state_dump_write_if_due(clock_get_ns());
    module_cache_lookup(call->site);
    write_capture_event(call);
    recording_state_unlock(current_recording_state);
}

void recorder_end_call(struct call *call, enum call_mode mode, struct real_api *real_api)
{
    switch (mode) {
    case CALL_FORWARD:
        break;
    case CALL_COUNT:
        accounting_count_call(call->function);
        break;
    case CALL_RECORD:
        end_top_level_call(call, real_api);
        break;
    case CALL_RECORD_IF_FAILED:
        if (call->status != 0) {
            end_top_level_call(call, real_api);
        } else {
            clear_in_flight(process_state_get_slot(), false);
            accounting_count_call(call->function);
        }
        break;
    case CALL_RECORD_NESTED:
        end_nested_call(call, real_api);
        break;
    case CALL_RECORD_NESTED_IF_FAILED:
        if (call->status != 0)
            end_nested_call(call, real_api);
        break;
    case CALL_RECORD_CAPTURE:
        end_captured_call(call, real_api);
        break;
    }
}
