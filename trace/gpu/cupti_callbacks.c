/* Handles CUPTI callbacks, and keeps each thread's current call. Also implements xt_threads.h. */
#include "trace/gpu/cupti_callbacks.h"

#include <stdatomic.h>
#include <string.h>

#include "trace/base/attributes.h"
#include "trace/base/string_prefix.h"
#include "trace/gpu/graph_callbacks.h"
#include "trace/gpu/launch_queue.h"
#include "trace/gpu/xt_threads.h"
#include "trace/ipc/process_state.h"
#include "trace/ipc/retention_state.h"

enum { MAX_CALLBACK_IDS = 2048 };

/* Callbacks from DRIVER_API_GRAPH_INSTANTIATE on stay enabled while recording is paused. */
enum driver_api_kind {
    DRIVER_API_IGNORED,
    DRIVER_API_KERNEL_LAUNCH,
    DRIVER_API_MEMCPY_OR_MEMSET,
    DRIVER_API_GRAPH_LAUNCH,
    DRIVER_API_GRAPH_INSTANTIATE,
    DRIVER_API_GRAPH_UPDATE
};

static THREAD_LOCAL struct {
    uint64_t id; /* 0 outside a call that is being timed */
    uint32_t launch_count;
    uint32_t node_count;
    uint32_t node_count_before_launch;
    uint32_t initial_drop_count;
    uint32_t initial_toggle_count;
    bool may_have_workers;
} current_call;

static uint8_t api_kinds[MAX_CALLBACK_IDS];
static atomic_bool are_launch_callbacks_enabled;
static _Atomic uint32_t toggle_count;

static void push_call_entry(enum launch_queue_entry_kind kind, uint64_t value)
{
    launch_queue_push(
        (struct launch_queue_entry){.kind = kind, .call_id = current_call.id, .value = value});
}

static void on_launch(const CUpti_CallbackData *launch)
{
    /* Push at API entry: otherwise the activity record could reach the correlator first. */
    if (launch->callbackSite == CUPTI_API_ENTER) {
        current_call.node_count_before_launch = current_call.node_count;
        push_call_entry(QUEUE_LAUNCH, launch->correlationId);
    } else if (current_call.node_count != current_call.node_count_before_launch ||
               *(const CUresult *)launch->functionReturnValue != CUDA_SUCCESS) {
        push_call_entry(QUEUE_LAUNCH_CANCELED, launch->correlationId);
    } else {
        current_call.launch_count++;
    }
}

static void add_recent_kernel(enum driver_api_kind kind, const CUpti_CallbackData *launch)
{
    if (launch->callbackSite != CUPTI_API_ENTER || kind == DRIVER_API_MEMCPY_OR_MEMSET)
        return;
    const char *name = kind == DRIVER_API_GRAPH_LAUNCH ? "[a CUDA graph]" : launch->symbolName;
    recent_kernels_add(&own_process_state->recent_kernels, name ? name : "[unnamed]",
                       current_call.id);
}

static void on_driver_call(enum driver_api_kind kind, const CUpti_CallbackData *data)
{
    if (current_retention_state)
        add_recent_kernel(kind, data);
    if (current_call.id && kind != DRIVER_API_GRAPH_LAUNCH)
        on_launch(data);
}

static void on_callback(void *, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        current_call.node_count += graph_callbacks_handle_node(
            id, ((const CUpti_ResourceData *)data)->resourceDescriptor, current_call.id);
    else if (api_kinds[id] == DRIVER_API_GRAPH_INSTANTIATE)
        graph_callbacks_handle_instantiation(data);
    else if (api_kinds[id] == DRIVER_API_GRAPH_UPDATE)
        graph_callbacks_handle_update(data);
    else
        on_driver_call(api_kinds[id], data);
}

static bool is_graph_update(const char *name)
{
    return starts_with(name, "cuGraphExecUpdate") ||
           strcmp(name, "cuGraphExecChildGraphNodeSetParams") == 0 ||
           starts_with(name, "cuGraphExecNodeSetParams");
}

static enum driver_api_kind classify_driver_api(const char *name)
{
    if (starts_with(name, "cuLaunch") && strstr(name, "Kernel"))
        return DRIVER_API_KERNEL_LAUNCH;
    if (starts_with(name, "cuMemcpy") || starts_with(name, "cuMemset"))
        return DRIVER_API_MEMCPY_OR_MEMSET;
    if (current_retention_state && starts_with(name, "cuGraphLaunch"))
        return DRIVER_API_GRAPH_LAUNCH;
    if (starts_with(name, "cuGraphInstantiate"))
        return DRIVER_API_GRAPH_INSTANTIATE;
    return is_graph_update(name) ? DRIVER_API_GRAPH_UPDATE : DRIVER_API_IGNORED;
}

CUptiResult cupti_callbacks_subscribe(CUpti_SubscriberHandle *subscriber)
{
    /* Match callbacks by name: the loaded CUPTI may have more ids than this build's headers. */
    CUptiResult result = cupti.cuptiSubscribe(subscriber, on_callback, nullptr);
    for (CUpti_CallbackId id = 1; result == CUPTI_SUCCESS && id < MAX_CALLBACK_IDS; id++) {
        const char *name = nullptr;
        if (cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS ||
            !name)
            continue;
        api_kinds[id] = classify_driver_api(name);
        if (api_kinds[id] >= DRIVER_API_GRAPH_INSTANTIATE)
            result = cupti.cuptiEnableCallback(1, *subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    return result == CUPTI_SUCCESS ? graph_callbacks_enable(*subscriber) : result;
}

CUptiResult cupti_callbacks_enable_launches(CUpti_SubscriberHandle subscriber, bool enable)
{
    CUptiResult result = CUPTI_SUCCESS;
    are_launch_callbacks_enabled = false;
    toggle_count++;
    for (CUpti_CallbackId id = 1; result == CUPTI_SUCCESS && id < MAX_CALLBACK_IDS; id++)
        if (api_kinds[id] != DRIVER_API_IGNORED && api_kinds[id] < DRIVER_API_GRAPH_INSTANTIATE)
            result = cupti.cuptiEnableCallback(enable, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    are_launch_callbacks_enabled = enable && result == CUPTI_SUCCESS;
    return result;
}

void cupti_callbacks_begin_call(const struct call *call)
{
    current_call.id = call->id;
    current_call.launch_count = current_call.node_count = 0;
    current_call.initial_drop_count = launch_queue_drop_count;
    current_call.initial_toggle_count = toggle_count;
    current_call.may_have_workers = call->function->is_xt && api_uses_gpu(call->function);
}

enum gpu_work cupti_callbacks_end_call(const struct call *call, bool is_still_subscribed)
{
    if (!current_call.id)
        return GPU_WORK_UNMEASURED;
    /* Without QUEUE_CALL_END a call gets no GPU time, which is better than a partial one. */
    bool is_complete =
        is_still_subscribed && launch_queue_drop_count == current_call.initial_drop_count;
    /* Graph node callbacks are always enabled; launch callbacks only while recording is active. */
    is_complete &= current_call.node_count || (are_launch_callbacks_enabled &&
                                               toggle_count == current_call.initial_toggle_count);
    if (current_call.launch_count && is_complete)
        push_call_entry(QUEUE_CALL_END, call->stream);
    if (current_call.node_count)
        graph_callbacks_end_call(current_call.id, call->stream, is_complete);
    current_call.id = 0;
    if (!is_complete)
        return GPU_WORK_UNMEASURED;
    if (current_call.node_count)
        return GPU_WORK_CAPTURED;
    return current_call.launch_count ? GPU_WORK_QUEUED : GPU_WORK_NONE;
}

uint64_t xt_threads_get_call_id(void)
{
    return current_call.may_have_workers ? current_call.id : 0;
}

void xt_threads_count_worker(void)
{
    current_call.launch_count++;
}

void xt_threads_set_call_id(uint64_t call_id)
{
    current_call.id = call_id;
    current_call.may_have_workers = true;
}
