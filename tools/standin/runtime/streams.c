/* Streams and events. Work runs synchronously, so streams are idle and events are complete. */
#include <time.h>

#include "tools/standin/runtime/runtime.h"

enum { HIGHEST_PRIORITY = -5 };

struct CUstream_st {
    unsigned flags;
    int priority;
};

struct CUevent_st {
    unsigned flags;
    double milliseconds; /* 0 until it is recorded */
};

static bool is_built_in(cudaStream_t stream)
{
    return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

cudaError_t check_stream(cudaStream_t stream)
{
    RETURN_IF_ERROR(require_condition(!blastrace_has_sticky_error(), cudaErrorIllegalAddress));
    return require_condition(is_built_in(stream) ||
                                 blastrace_get_allocation_kind(stream, 1) == ALLOCATION_STREAM,
                             cudaErrorInvalidResourceHandle);
}

static cudaError_t check_event(cudaEvent_t event)
{
    RETURN_IF_ERROR(check_context());
    return require_condition(blastrace_get_allocation_kind(event, 1) == ALLOCATION_EVENT,
                             cudaErrorInvalidResourceHandle);
}

static cudaError_t destroy_object(void *object, enum allocation_kind kind)
{
    RETURN_IF_ERROR(check_context());
    return require_condition(blastrace_release(object, kind), cudaErrorInvalidResourceHandle);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority)
{
    RETURN_IF_ERROR(check_context());
    RETURN_IF_ERROR(
        require_condition(pStream && flags <= cudaStreamNonBlocking, cudaErrorInvalidValue));
    *pStream = blastrace_allocate(ALLOCATION_STREAM, sizeof **pStream);
    RETURN_IF_ERROR(require_condition(*pStream, cudaErrorMemoryAllocation));
    priority = priority < HIGHEST_PRIORITY ? HIGHEST_PRIORITY : priority;
    **pStream = (struct CUstream_st){flags, priority > 0 ? 0 : priority};
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    return cudaStreamCreateWithPriority(pStream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream)
{
    return cudaStreamCreateWithFlags(pStream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return destroy_object(stream, ALLOCATION_STREAM);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    if (leastPriority)
        *leastPriority = 0;
    if (greatestPriority)
        *greatestPriority = HIGHEST_PRIORITY;
    return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t hStream, unsigned *flags)
{
    RETURN_IF_ERROR(check_stream(hStream));
    return store_int((int *)flags, is_built_in(hStream) ? 0 : (int)hStream->flags);
}

cudaError_t cudaStreamGetPriority(cudaStream_t hStream, int *priority)
{
    RETURN_IF_ERROR(check_stream(hStream));
    return store_int(priority, is_built_in(hStream) ? 0 : hStream->priority);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *pCaptureStatus)
{
    RETURN_IF_ERROR(check_stream(stream));
    return store_int((int *)pCaptureStatus, cudaStreamCaptureStatusNone);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return check_stream(stream);
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return check_stream(stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    RETURN_IF_ERROR(check_stream(stream));
    RETURN_IF_ERROR(require_condition(flags <= cudaEventWaitExternal, cudaErrorInvalidValue));
    return check_event(event);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData)
{
    RETURN_IF_ERROR(check_stream(stream));
    RETURN_IF_ERROR(require_condition(fn, cudaErrorInvalidValue));
    fn(userData);
    return cudaSuccess;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                  void *userData, unsigned flags)
{
    RETURN_IF_ERROR(check_stream(stream));
    RETURN_IF_ERROR(require_condition(callback && !flags, cudaErrorInvalidValue));
    callback(stream, cudaSuccess, userData);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    unsigned valid_flags = cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess;
    RETURN_IF_ERROR(check_context());
    RETURN_IF_ERROR(require_condition(event && !(flags & ~valid_flags), cudaErrorInvalidValue));
    *event = blastrace_allocate(ALLOCATION_EVENT, sizeof **event);
    RETURN_IF_ERROR(require_condition(*event, cudaErrorMemoryAllocation));
    (*event)->flags = flags;
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return destroy_object(event, ALLOCATION_EVENT);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    struct timespec now;
    RETURN_IF_ERROR(cudaStreamWaitEvent(stream, event, flags));
    clock_gettime(CLOCK_MONOTONIC, &now);
    event->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return check_event(event);
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return check_event(event);
}

static cudaError_t check_event_has_time(cudaEvent_t event)
{
    RETURN_IF_ERROR(check_event(event));
    return require_condition(event->milliseconds > 0 && !(event->flags & cudaEventDisableTiming),
                             cudaErrorInvalidResourceHandle);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    RETURN_IF_ERROR(require_condition(ms, cudaErrorInvalidValue));
    RETURN_IF_ERROR(check_event_has_time(start));
    RETURN_IF_ERROR(check_event_has_time(end));
    *ms = (float)(end->milliseconds - start->milliseconds);
    return cudaSuccess;
}
