/* A lock-free, insert-only list of CUDA contexts. */
#include "trace/gpu/contexts.h"

#include <stdatomic.h>
#include <stdlib.h>

static struct cuda_context *_Atomic contexts;

static struct cuda_context *find_or_add_context(const struct cuda_driver *driver, CUcontext handle)
{
    for (;;) {
        struct cuda_context *head = contexts;
        for (struct cuda_context *context = head; context; context = context->next)
            if (context->handle == handle)
                return context;
        struct cuda_context *new_context = malloc(sizeof *new_context);
        if (!new_context)
            return nullptr;
        *new_context = (struct cuda_context){head, driver, handle, .id = UINT64_MAX,
                                             .lock = PTHREAD_MUTEX_INITIALIZER};
        if (atomic_compare_exchange_strong(&contexts, &head, new_context))
            return new_context;
        free(new_context);
    }
}

struct cuda_context *contexts_get_current(void)
{
    const struct cuda_driver *driver = driver_find();
    CUcontext handle = nullptr;
    unsigned long long id = 0;
    if (!driver || driver->cuCtxGetCurrent(&handle) != CUDA_SUCCESS || !handle ||
        driver->cuCtxGetId(handle, &id) != CUDA_SUCCESS)
        return nullptr;
    struct cuda_context *context = find_or_add_context(driver, handle);
    if (context && context->id != id) {
        CUdevice device = 0;
        if (driver->cuCtxGetDevice(&device) != CUDA_SUCCESS)
            return nullptr;
        context->device = device;
        context->id = id;
    }
    return context;
}

struct cuda_context *contexts_get_first(void)
{
    return contexts;
}

bool context_is_alive(const struct cuda_context *context)
{
    /* context->handle may dangle, so only handles just returned by the driver are passed to it. */
    const struct cuda_driver *driver = context->driver;
    CUcontext handle = nullptr;
    unsigned flags = 0;
    int is_active = 0;
    unsigned long long id = 0;
    driver->cuCtxGetCurrent(&handle);
    if (handle != context->handle &&
        driver->cuDevicePrimaryCtxGetState(context->device, &flags, &is_active) == CUDA_SUCCESS &&
        is_active && driver->cuDevicePrimaryCtxRetain(&handle, context->device) == CUDA_SUCCESS)
        driver->cuDevicePrimaryCtxRelease_v2(context->device);
    return handle == context->handle && driver->cuCtxGetId(handle, &id) == CUDA_SUCCESS &&
           id == context->id;
}
