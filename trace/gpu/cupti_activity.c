/* Supplies CUPTI's activity buffers, and passes their records to the correlator. */
#include "trace/gpu/cupti_activity.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "trace/base/clock.h"
#include "trace/cuda/driver.h"
#include "trace/events/warnings.h"
#include "trace/gpu/correlator.h"
#include "trace/gpu/cupti_callbacks.h"
#include "trace/gpu/cupti_loader.h"
#include "trace/gpu/graph_callbacks.h"
#include "trace/ipc/recording_state.h"

enum { BUFFER_SIZE = 1 << 20, MAX_SPARE_BUFFERS = 4 };

static const CUpti_ActivityKind activity_kinds[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET};

static CUpti_SubscriberHandle subscriber;
static size_t enabled_kind_count;
/*
 * Serializes flushes with unsubscribing. Once another client has subscribed, a flush from here
 * would deliver that client's records at a time that it does not expect.
 */
static pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_running;
static atomic_bool is_enabled;
static _Atomic CUptiResult enable_result;
/* Buffers are reused: a new one costs the launching thread a page fault for every 20 kernels. */
static uint8_t *_Atomic spare_buffers[MAX_SPARE_BUFFERS];
static _Atomic size_t outstanding_buffer_count; /* held by CUPTI */

static void on_buffer_requested(uint8_t **buffer, size_t *size, size_t *max_record_count)
{
    *buffer = nullptr;
    for (size_t i = 0; i < MAX_SPARE_BUFFERS && !*buffer; i++)
        *buffer = atomic_exchange(&spare_buffers[i], nullptr);
    *buffer = *buffer ? *buffer : malloc(BUFFER_SIZE);
    *size = *buffer ? BUFFER_SIZE : 0;
    *max_record_count = 0;
    outstanding_buffer_count += *buffer != nullptr;
}

/* Newer record structs only append members, so those of CUDA 12.0 work with every CUPTI. */
#define CONVERT_RECORD(type, record, activity_name)                                                \
    (struct gpu_activity)                                                                          \
    {                                                                                              \
        .start_ns = ((const type *)(record))->start, .end_ns = ((const type *)(record))->end,      \
        .name = (activity_name), .graph_node_id = ((const type *)(record))->graphNodeId,           \
        .correlation_id = ((const type *)(record))->correlationId,                                 \
        .device = (int32_t)((const type *)(record))->deviceId                                      \
    }

static struct gpu_activity convert_record(const CUpti_Activity *record)
{
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return CONVERT_RECORD(CUpti_ActivityKernel9, record,
                              ((const CUpti_ActivityKernel9 *)record)->name);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return CONVERT_RECORD(CUpti_ActivityMemcpy5, record, "[copy]");
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return CONVERT_RECORD(CUpti_ActivityMemcpyPtoP4, record, "[copy]");
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return CONVERT_RECORD(CUpti_ActivityMemset4, record, "[fill]");
    default:
        return (struct gpu_activity){};
    }
}

/* Returns the trace clock minus CUPTI's clock, modulo 2^64. */
static uint64_t measure_clock_offset(void)
{
    uint64_t offset_ns = 0;
    uint64_t shortest_ns = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) { /* one may be preempted */
        uint64_t cupti_ns = 0;
        uint64_t before_ns = clock_get_ns();
        cupti.cuptiGetTimestamp(&cupti_ns);
        uint64_t elapsed_ns = clock_get_ns() - before_ns;
        offset_ns = elapsed_ns < shortest_ns ? before_ns + elapsed_ns / 2 - cupti_ns : offset_ns;
        shortest_ns = elapsed_ns < shortest_ns ? elapsed_ns : shortest_ns;
    }
    return offset_ns;
}

static void on_buffer_completed(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                size_t valid_size)
{
    (void)context, (void)stream, (void)size;
    uint64_t clock_offset_ns = measure_clock_offset();
    correlator_begin_batch();
    CUpti_Activity *record = nullptr;
    while (cupti.cuptiActivityGetNextRecord(buffer, valid_size, &record) == CUPTI_SUCCESS) {
        struct gpu_activity activity = convert_record(record);
        /* No timestamps: the operation had not finished, or CUPTI lacked device memory for them. */
        if (activity.start_ns > 0 && activity.end_ns >= activity.start_ns)
            correlator_add_activity(&activity, clock_offset_ns);
        else
            correlator_add_untimed_activity(&activity);
    }
    correlator_end_batch();
    outstanding_buffer_count--;
    for (size_t i = 0; i < MAX_SPARE_BUFFERS && buffer; i++)
        buffer = atomic_exchange(&spare_buffers[i], buffer);
    free(buffer);
}

static void disable_activity_kinds(void)
{
    while (enabled_kind_count > 0)
        cupti.cuptiActivityDisable(activity_kinds[--enabled_kind_count]);
}

static CUptiResult set_enabled(bool enable)
{
    if (enable == is_enabled)
        return CUPTI_SUCCESS;
    if (!enable)
        is_enabled = false;
    CUptiResult result = cupti_callbacks_enable_launches(subscriber, enable);
    if (!enable)
        disable_activity_kinds();
    while (enable && result == CUPTI_SUCCESS &&
           enabled_kind_count < sizeof activity_kinds / sizeof *activity_kinds &&
           (result = cupti.cuptiActivityEnable(activity_kinds[enabled_kind_count])) ==
               CUPTI_SUCCESS)
        enabled_kind_count++;
    is_enabled = enable && result == CUPTI_SUCCESS;
    return result;
}

static void unsubscribe(void)
{
    disable_activity_kinds();
    if (subscriber)
        cupti.cuptiUnsubscribe(subscriber);
    subscriber = nullptr;
}

static const char *format_cupti_error(CUptiResult result)
{
    static char reason[128];
    const char *name = "an unknown error";
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return CUPTI_IN_USE_REASON;
    cupti.cuptiGetResultString(result, &name);
    snprintf(reason, sizeof reason, "CUPTI returned %s", name);
    return reason;
}

const char *cupti_activity_start(void)
{
    if (!cupti_load())
        return "CUPTI (libcupti) is not found in cuBLAS's installation or on the library path";
    /* A stream capture may be in progress. */
    CUstreamCaptureMode mode = driver_relax_capture_mode(driver_find());
    CUptiResult result = cupti_callbacks_subscribe(&subscriber);
    if (result == CUPTI_SUCCESS)
        result = cupti.cuptiActivityRegisterCallbacks(on_buffer_requested, on_buffer_completed);
    /* Not while paused: kernel records slow every later launch, even after they are disabled. */
    if (result == CUPTI_SUCCESS)
        result = set_enabled(recording_is_active());
    if (result != CUPTI_SUCCESS)
        unsubscribe();
    driver_restore_capture_mode(driver_find(), mode);
    is_running = result == CUPTI_SUCCESS;
    cupti_activity_sync_recording_state(); /* the collector ignored changes until now */
    return result == CUPTI_SUCCESS ? nullptr : format_cupti_error(result);
}

void cupti_activity_sync_recording_state(void)
{
    CUstreamCaptureMode mode = driver_relax_capture_mode(driver_find());
    pthread_mutex_lock(&flush_lock);
    if (is_running && subscriber && enable_result == CUPTI_SUCCESS)
        enable_result = set_enabled(recording_is_active());
    if (enable_result != CUPTI_SUCCESS && graph_callbacks_has_captured_call())
        trace_warning_report(UNTIMED_GRAPH_REPLAYS_WARNING);
    pthread_mutex_unlock(&flush_lock);
    driver_restore_capture_mode(driver_find(), mode);
}

bool cupti_activity_ensure_enabled(void)
{
    if (!is_enabled)
        cupti_activity_sync_recording_state();
    return enable_result == CUPTI_SUCCESS;
}

size_t cupti_activity_collect(bool should_flush)
{
    size_t pending_count = 0;
    pthread_mutex_lock(&flush_lock);
    if (is_running && should_flush && (is_enabled || outstanding_buffer_count > 0))
        cupti.cuptiActivityFlushAll(0);
    if (is_running) {
        bool has_all_records = !is_enabled && outstanding_buffer_count == 0;
        correlator_begin_batch();
        if (has_all_records)
            correlator_drop_pending_replays();
        /*
         * A graph replay is unknown until its first record arrives. Until then, the only sign of it
         * is that CUPTI holds a buffer.
         */
        pending_count = correlator_end_batch() +
                        (graph_callbacks_has_captured_call() ? outstanding_buffer_count : 0);
    }
    pthread_mutex_unlock(&flush_lock);
    return pending_count;
}

void cupti_activity_stop(void)
{
    pthread_mutex_lock(&flush_lock);
    if (atomic_exchange(&is_running, false)) {
        cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        correlator_begin_batch();
        correlator_drop_pending_replays();
        correlator_end_batch();
    }
    pthread_mutex_unlock(&flush_lock);
}

const char *cupti_activity_release(void)
{
    /* Unsubscribe before flushing, or a concurrent launch could leave our buffer in CUPTI. */
    pthread_mutex_lock(&flush_lock);
    unsubscribe();
    pthread_mutex_unlock(&flush_lock);
    cupti_activity_stop();
    if (graph_callbacks_has_captured_call())
        trace_warning_report(UNTIMED_GRAPH_REPLAYS_WARNING);
    return enable_result == CUPTI_SUCCESS ? CUPTI_IN_USE_REASON : format_cupti_error(enable_result);
}
