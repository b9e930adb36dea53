/* A fake CUPTI on top of the fake driver. Like the real one, it allows one subscriber. */
#undef NDEBUG
#include <assert.h>
#include <cupti.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/doubles/gpu/fake_gpu.h"
#include "trace/base/clock.h"

/* CUPTI's clock differs from the trace clock. */
#define CLOCK_OFFSET_NS (1000000 * NS_PER_SECOND)
enum { MAX_CALLBACK_IDS = 64, MAX_RECORDS = 1 << 17 };

union activity {
    CUpti_Activity any;
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityMemcpy5 memcpy_record;
    CUpti_ActivityMemset4 memset_record;
};

static const char *const api_names[] = FAKE_API_NAMES;
enum { API_COUNT = sizeof api_names / sizeof *api_names };
static const CUpti_ActivityKind activity_kinds[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET};

static _Atomic CUpti_CallbackFunc subscriber_callback;
static _Atomic bool enabled_callbacks[CUPTI_CB_DOMAIN_RESOURCE + 1][MAX_CALLBACK_IDS];
static _Atomic bool enabled_kinds[CUPTI_ACTIVITY_KIND_COUNT];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc complete_buffer;
static struct fake_record records[MAX_RECORDS];
static size_t record_count;
/* Like the real CUPTI, it holds a buffer while any operation is incomplete. */
static uint8_t *held_buffer;

static void invoke_callback(CUpti_CallbackDomain domain, int id, const void *data)
{
    CUpti_CallbackFunc function = subscriber_callback;
    if (function && enabled_callbacks[domain][id])
        function(nullptr, domain, id, data);
}

static void on_api(const char *name, const char *kernel, bool has_returned, uint32_t correlation)
{
    CUresult result = CUDA_SUCCESS;
    CUpti_CallbackData data = {.callbackSite = has_returned ? CUPTI_API_EXIT : CUPTI_API_ENTER,
                               .functionReturnValue = &result,
                               .symbolName = kernel,
                               .correlationId = correlation};
    for (int i = 0; i < API_COUNT; i++)
        if (strcmp(name, api_names[i]) == 0)
            invoke_callback(CUPTI_CB_DOMAIN_DRIVER_API, i + 1, &data);
}

static void on_node(int id, const struct fake_node *node, const struct fake_node *original)
{
    /* Like the real CUPTI, it reports the type of every node, even an allocation, as kernel. */
    CUpti_GraphData graph = {.node = (CUgraphNode)node, .originalNode = (CUgraphNode)original};
    invoke_callback(CUPTI_CB_DOMAIN_RESOURCE, id,
                    &(CUpti_ResourceData){.resourceDescriptor = &graph});
}

static void on_record(const struct fake_record *record)
{
    pthread_mutex_lock(&lock);
    assert(record_count < MAX_RECORDS);
    if (enabled_kinds[activity_kinds[record->operation.kind]])
        records[record_count++] = *record;
    if (record_count > 0 && !held_buffer)
        request_buffer(&held_buffer, &(size_t){}, &(size_t){});
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void attach_to_driver(void)
{
    static const struct fake_listener listener = {on_api, on_node, on_record};
    fake_listener = &listener;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    if (getenv("FAKE_CUPTI_IS_TOO_OLD"))
        return CUPTI_ERROR_INVALID_DEVICE;
    if (subscriber_callback)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    *subscriber = (CUpti_SubscriberHandle)&subscriber_callback;
    subscriber_callback = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    subscriber_callback = nullptr;
    for (int id = 0; id < MAX_CALLBACK_IDS; id++)
        enabled_callbacks[CUPTI_CB_DOMAIN_DRIVER_API][id] =
            enabled_callbacks[CUPTI_CB_DOMAIN_RESOURCE][id] = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    if (cbid == FAKE_NODE_UPDATED && getenv("FAKE_CUPTI_HAS_NO_UPDATE_CALLBACK"))
        return CUPTI_ERROR_INVALID_PARAMETER;
    enabled_callbacks[domain][cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    *name = cbid - 1 < API_COUNT ? api_names[cbid - 1] : nullptr;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    *str = result == CUPTI_ERROR_INVALID_DEVICE ? "CUPTI_ERROR_INVALID_DEVICE" : "?";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *nodeId)
{
    *nodeId = ((const struct fake_node *)node)->id;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    *timestamp = clock_get_ns() + CLOCK_OFFSET_NS;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    pthread_mutex_lock(&lock);
    request_buffer = funcBufferRequested;
    complete_buffer = funcBufferCompleted;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    if (getenv("FAKE_CUPTI_FAILS_ACTIVITY_ENABLE"))
        return CUPTI_ERROR_INVALID_DEVICE;
    if (getenv("FAKE_CUPTI_LOGS_ACTIVITY_ENABLE") && kind == activity_kinds[FAKE_KERNEL])
        fputs("CUPTI records kernels\n", stderr);
    enabled_kinds[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    enabled_kinds[kind] = false;
    return CUPTI_SUCCESS;
}

#define SET_COMMON_FIELDS(activity)                                                                \
    ((activity).start = start, (activity).end = end,                                               \
     (activity).graphNodeId = record->graph_node_id,                                               \
     (activity).correlationId = record->correlation_id, (activity).deviceId = record->device)

static union activity make_activity(const struct fake_record *record, bool has_finished)
{
    union activity activity = {.kernel = {.kind = activity_kinds[record->operation.kind]}};
    uint64_t start = has_finished ? record->start_ns + CLOCK_OFFSET_NS : 0;
    uint64_t end = has_finished ? start + record->operation.duration_ns : 0;
    if (record->operation.kind == FAKE_KERNEL)
        SET_COMMON_FIELDS(activity.kernel), activity.kernel.name = record->operation.name;
    else if (record->operation.kind == FAKE_MEMCPY)
        SET_COMMON_FIELDS(activity.memcpy_record);
    else
        SET_COMMON_FIELDS(activity.memset_record);
    return activity;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    /* Small buffers, so that one call's records are often split among several. */
    enum { MAX_RECORDS_PER_BUFFER = 5 };
    pthread_mutex_lock(&lock);
    size_t kept_count = 0;
    for (size_t next = 0; next < record_count;) {
        uint8_t *buffer = nullptr;
        size_t size = 0;
        size_t max_record_count = 0;
        size_t used_count = 0;
        request_buffer(&buffer, &size, &max_record_count);
        for (; next < record_count && used_count < MAX_RECORDS_PER_BUFFER; next++) {
            bool has_finished =
                records[next].start_ns + records[next].operation.duration_ns <= clock_get_ns();
            if (has_finished || flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
                ((union activity *)buffer)[used_count++] =
                    make_activity(&records[next], has_finished);
            else
                records[kept_count++] = records[next];
        }
        complete_buffer(nullptr, 0, buffer, size, used_count * sizeof(union activity));
    }
    record_count = kept_count;
    if (kept_count == 0 && held_buffer) {
        complete_buffer(nullptr, 0, held_buffer, 0, 0);
        held_buffer = nullptr;
    }
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(union activity) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
