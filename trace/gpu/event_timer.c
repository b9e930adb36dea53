/* Each context's pool of CUDA event pairs. */
#include "trace/gpu/event_timer.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "trace/base/attributes.h"
#include "trace/base/clock.h"
#include "trace/events/warnings.h"
#include "trace/gpu/contexts.h"
#include "trace/gpu/time_event.h"

/* Several times the depth of the driver's launch queue for one stream. */
enum { MAX_EVENT_PAIRS = 4096 };

struct event_pair {
    STAILQ_ENTRY(event_pair) link;
    CUevent start;
    CUevent end;
    uint64_t call_id;
    uint64_t stream;
    uint64_t start_ns; /* when `start` was enqueued; later, an estimate of when it completed */
};

/* Protected by the context's lock. */
struct event_pool {
    uint64_t context_id;
    size_t created_count;
    size_t pending_count;
    STAILQ_HEAD(, event_pair) pending;
    STAILQ_HEAD(, event_pair) unused;
    struct event_pair *last_read; /* not reused yet: the next pair's start is measured from it */
    struct event_pair pairs[MAX_EVENT_PAIRS];
};

static THREAD_LOCAL struct {
    struct cuda_context *context;
    struct event_pair *pair;
} current_call;

static struct event_pool *get_pool(struct cuda_context *context)
{
    struct event_pool *pool = context->event_pool;
    if (pool && pool->context_id == context->id)
        return pool;
    if (!pool && !(pool = malloc(sizeof *pool)))
        return nullptr;
    pool->context_id = context->id;
    pool->created_count = pool->pending_count = 0;
    pool->last_read = nullptr;
    STAILQ_INIT(&pool->pending);
    STAILQ_INIT(&pool->unused);
    context->event_pool = pool;
    return pool;
}

/* The caller holds context->lock. Returns nullptr if the pool is exhausted or on failure. */
static struct event_pair *acquire_pair(struct cuda_context *context)
{
    struct event_pool *pool = get_pool(context);
    struct event_pair *pair = pool ? STAILQ_FIRST(&pool->unused) : nullptr;
    if (pair) {
        STAILQ_REMOVE_HEAD(&pool->unused, link);
        return pair;
    }
    if (!pool || pool->created_count == MAX_EVENT_PAIRS)
        return nullptr;
    const struct cuda_driver *driver = context->driver;
    pair = &pool->pairs[pool->created_count];
    CUstreamCaptureMode mode = driver_relax_capture_mode(driver);
    bool is_created = driver->cuEventCreate(&pair->start, CU_EVENT_DEFAULT) == CUDA_SUCCESS &&
                      driver->cuEventCreate(&pair->end, CU_EVENT_DEFAULT) == CUDA_SUCCESS;
    driver_restore_capture_mode(driver, mode);
    pool->created_count += is_created;
    return is_created ? pair : nullptr;
}

static void release_pair(struct cuda_context *context, struct event_pair *pair, bool is_queued)
{
    pthread_mutex_lock(&context->lock);
    struct event_pool *pool = context->event_pool;
    if (is_queued)
        STAILQ_INSERT_TAIL(&pool->pending, pair, link);
    else
        STAILQ_INSERT_HEAD(&pool->unused, pair, link);
    pool->pending_count += is_queued;
    pthread_mutex_unlock(&context->lock);
}

void event_timer_begin_call(const struct call *call)
{
    /* cublasXt uses internal streams, which events on the caller's stream would not time. */
    struct cuda_context *context =
        api_uses_gpu(call->function) && !call->function->is_xt ? contexts_get_current() : nullptr;
    if (!context)
        return;
    if (driver_may_be_capturing(context->driver, call->stream)) {
        trace_warning_report(UNTIMED_GRAPH_REPLAYS_WARNING);
        return;
    }
    pthread_mutex_lock(&context->lock);
    struct event_pair *pair = acquire_pair(context);
    pthread_mutex_unlock(&context->lock);
    if (!pair)
        return;
    pair->call_id = call->id;
    pair->stream = call->stream;
    pair->start_ns = clock_get_ns();
    if (context->driver->cuEventRecord(pair->start, (CUstream)pair->stream) != CUDA_SUCCESS) {
        release_pair(context, pair, false);
        return;
    }
    current_call.context = context;
    current_call.pair = pair;
}

enum gpu_work event_timer_end_call(const struct call *call)
{
    struct event_pair *pair = current_call.pair;
    if (!pair)
        return GPU_WORK_UNMEASURED;
    current_call.pair = nullptr;
    bool is_queued = call->status == 0 && !call->injected &&
                     current_call.context->driver->cuEventRecord(
                         pair->end, (CUstream)pair->stream) == CUDA_SUCCESS;
    release_pair(current_call.context, pair, is_queued);
    return is_queued ? GPU_WORK_QUEUED : GPU_WORK_UNMEASURED;
}

static bool get_elapsed_ns(const struct cuda_driver *driver, CUevent start, CUevent end,
                           int64_t *elapsed_ns)
{
    float elapsed_ms = 0;
    bool is_known = driver->cuEventElapsedTime(&elapsed_ms, start, end) == CUDA_SUCCESS;
    *elapsed_ns = (int64_t)((double)elapsed_ms * NS_PER_MS + 0.5);
    return is_known;
}

static void write_time_event(const struct cuda_context *context, struct event_pair *pair)
{
    int64_t elapsed_ns = 0;
    int64_t since_last_ns = 0;
    if (!get_elapsed_ns(context->driver, pair->start, pair->end, &elapsed_ns) || elapsed_ns < 0)
        return;
    /* CUDA events have no absolute time. On a busy GPU, derive the start from the last pair's. */
    const struct event_pair *last = context->event_pool->last_read;
    if (last && get_elapsed_ns(context->driver, last->start, pair->start, &since_last_ns))
        pair->start_ns =
            MAX(pair->start_ns, MIN(last->start_ns + since_last_ns, clock_get_ns() - elapsed_ns));
    struct gpu_activity activity = {pair->start_ns, pair->start_ns + elapsed_ns,
                                    .device = context->device};
    time_event_write(
        &(struct time_event){pair->call_id, pair->stream, 0, GPU_METHOD_EVENTS, &activity, 1, 0});
}

/* The caller holds context->lock. Returns the number of pending pairs. */
static size_t collect_context(struct cuda_context *context, bool should_query_all)
{
    struct event_pool *pool = context->event_pool;
    if (pool->context_id != context->id || pool->pending_count == 0)
        return 0;
    CUstreamCaptureMode mode = driver_relax_capture_mode(context->driver);
    for (size_t remaining_count = pool->pending_count; remaining_count > 0; remaining_count--) {
        struct event_pair *pair = STAILQ_FIRST(&pool->pending);
        STAILQ_REMOVE_HEAD(&pool->pending, link);
        CUresult result = context->driver->cuEventQuery(pair->end);
        if (result == CUDA_ERROR_NOT_READY) {
            /* Move it to the tail, so that one slow stream does not block the others. */
            STAILQ_INSERT_TAIL(&pool->pending, pair, link);
            remaining_count = should_query_all ? remaining_count : 1;
            continue;
        }
        if (result == CUDA_SUCCESS)
            write_time_event(context, pair);
        if (pool->last_read)
            STAILQ_INSERT_HEAD(&pool->unused, pool->last_read, link);
        pool->last_read = pair;
        pool->pending_count--;
    }
    driver_restore_capture_mode(context->driver, mode);
    return pool->pending_count;
}

void event_timer_collect(bool should_query_all)
{
    struct cuda_context *context = contexts_get_current();
    if (!context || !context->event_pool ||
        (should_query_all ? pthread_mutex_lock : pthread_mutex_trylock)(&context->lock) != 0)
        return;
    collect_context(context, should_query_all);
    pthread_mutex_unlock(&context->lock);
}

size_t event_timer_collect_at_exit(void)
{
    size_t pending_count = 0;
    for (struct cuda_context *context = contexts_get_first(); context; context = context->next) {
        if (!context->event_pool || !context_is_alive(context))
            continue;
        /* Do not block: a signal handler may have called exit on the thread that holds the lock. */
        bool is_locked = pthread_mutex_trylock(&context->lock) == 0;
        pending_count += is_locked ? collect_context(context, true) : 1;
        if (is_locked)
            pthread_mutex_unlock(&context->lock);
    }
    return pending_count;
}
