/* The values that the reader delivers, and the visitor that receives them. */
#pragma once

#include "tools/read/process_table.h"
#include "tools/read/string_pool.h"

/* One execution of a call's work on the GPU. Timestamps have the origin of traced_call.time_ns. */
struct gpu_run {
    bool is_known;
    bool is_upper_bound;    /* timed with CUDA events instead of CUPTI */
    uint32_t replay_number; /* of a graph replay, from 1; 0 outside a graph */
    uint64_t duration_ns;   /* excludes idle time, so it is at most end_ns - start_ns */
    int64_t report_time_ns; /* the timestamp of the blastrace:gpu_time event */
    int64_t start_ns;
    int64_t end_ns;
    int32_t device;
    uint64_t stream;
    const struct kernel_list *kernels; /* nullptr if unknown */
    const uint64_t *kernel_ns; /* one per kernel; valid only during the visitor's callback */
};

/* A call's operation count and memory traffic. Each is 0 if unknown. */
struct call_cost {
    double flops;
    double bytes;
};

struct traced_call {
    const struct traced_process *process;
    struct traced_site *site;
    const char *range; /* the innermost NVTX range, interned; or nullptr */
    int64_t time_ns;   /* when the call returned, relative to the trace's first event */
    struct gpu_run gpu;
    bool has_dev_info;
    int32_t dev_info;
    int64_t dev_info_index; /* the batch index of the first non-zero devInfo */
    /* on_call() may set these two. The reader preserves them for the later callbacks. */
    void *user_data;
    struct call_cost cost;
    /* Must be last: a stored copy allocates only the values that the function has. */
    struct call call;
};

struct traced_range {
    const struct traced_process *process;
    int32_t tid; /* the thread that began the range */
    const char *name;
    int64_t begin_ns;
    int64_t end_ns;
    bool has_ended; /* if false, `end_ns` is when the reader stopped tracking it */
    bool is_nested; /* if false, it partially overlaps another range */
};

/* Every callback is optional. The asynchronous fields of a call are its GPU time and its devInfo.
 */
struct trace_visitor {
    /*
     * Defers on_call() until the call's asynchronous fields have arrived or the reader's buffer is
     * full. With either setting, they may come with the call or through a later callback.
     */
    bool waits_for_async_fields;
    /* Also receives each graph replay, as a copy of the captured call with `gpu.replay_number`. */
    void (*on_call)(struct traced_call *call, void *context);
    void (*on_gpu_run)(const struct traced_call *call, const struct gpu_run *run, void *context);
    void (*on_dev_info)(const struct traced_call *call, void *context);
    /* Receives the calls that were counted but not recorded, after all events. */
    void (*on_counted_calls)(const struct traced_process *process,
                             const struct api_function *function, uint64_t call_count,
                             bool is_excluded, void *context);
    void *context;
    /* Replaces on_gpu_run(). The reader need not store calls, so several times as many can wait. */
    void (*on_detached_gpu_run)(void *user_data, struct call_cost cost, const struct gpu_run *run,
                                void *context);
    void (*on_range)(const struct traced_range *range, void *context);
    /* Receives a call's diagnostic events immediately, so before a deferred on_call(). */
    void (*on_diagnostic)(const struct traced_process *process, uint64_t call_id,
                          enum builtin_event kind, const union value *values, void *context);
    /* Polled periodically. If it returns true, the read fails without an error message. */
    bool (*should_cancel)(void *context);
    /* Lets the reader take recordings in batches, each in timestamp order, to bound its memory. */
    bool allows_batched_read;
};

static inline bool traced_call_has_returned(const struct traced_call *call)
{
    return call->call.status != STATUS_NEVER_RETURNED;
}

static inline bool traced_call_has_failed(const struct traced_call *call)
{
    return call->call.status != 0 || (call->has_dev_info && call->dev_info != 0);
}

static inline bool traced_call_has_stream(const struct traced_call *call)
{
    return api_uses_gpu(call->call.function) && !call->call.function->is_xt;
}

static inline const char *gpu_run_get_method_name(const struct gpu_run *run)
{
    return run->is_upper_bound ? "events" : "kernels";
}
