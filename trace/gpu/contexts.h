/* The list of CUDA contexts in which calls were traced, and the resources that we own in each. */
#pragma once

#include <pthread.h>

#include "trace/cuda/driver.h"

struct cuda_context {
    struct cuda_context *next;
    const struct cuda_driver *driver;
    CUcontext handle;
    /*
     * From cuCtxGetId. After cudaDeviceReset the same handle has a new id, and the events, modules
     * and host registrations of the old context are gone.
     */
    _Atomic uint64_t id;
    _Atomic CUdevice device;
    pthread_mutex_t lock;
    struct event_pool *_Atomic event_pool;
    struct dev_info_buffer *_Atomic dev_info_buffer;
};

/* Returns the calling thread's current context, or nullptr if it has none or on failure. */
struct cuda_context *contexts_get_current(void);
/* Returns the head of the list. Entries are never removed, so traversal needs no lock. */
struct cuda_context *contexts_get_first(void);
/*
 * Returns false if the context was destroyed or reset, or if that cannot be queried safely: when it
 * is neither current nor a primary context.
 */
bool context_is_alive(const struct cuda_context *context);
