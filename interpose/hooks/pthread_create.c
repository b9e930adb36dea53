/*
 * Attributes the worker threads of cublasXt to the call that creates them. Other threads are
 * unaffected.
 */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "interpose/resolve/next_symbol.h"
#include "trace/events/module_cache.h"
#include "trace/gpu/xt_threads.h"

struct xt_worker_start {
    void *(*start_routine)(void *);
    void *argument;
    uint64_t call_id;
};

static void *run_worker(void *data)
{
    struct xt_worker_start worker = *(struct xt_worker_start *)data;
    free(data);
    xt_threads_set_call_id(worker.call_id);
    return worker.start_routine(worker.argument);
}

static int create_worker(pthread_t *thread, const pthread_attr_t *attributes,
                         void *(*start_routine)(void *), void *argument)
{
    struct xt_worker_start *worker = malloc(sizeof *worker);
    if (!worker)
        return EAGAIN;
    *worker = (struct xt_worker_start){start_routine, argument, xt_threads_get_call_id()};
    int error = NEXT(pthread_create)(thread, attributes, run_worker, worker);
    if (error)
        free(worker);
    else
        xt_threads_count_worker();
    return error;
}

void *select_target_for_pthread_create(const struct hooked_call *call)
{
    /* The driver may also create threads during the call, and those outlive it. */
    bool is_worker = xt_threads_get_call_id() && module_cache_lookup(call->site)->is_nvidia_library;
    return is_worker ? (void *)create_worker : (void *)NEXT(pthread_create);
}
