/* The CUDA runtime's allocation, memcpy and memset functions. */
#include <string.h>

#include "tools/standin/runtime/runtime.h"

enum { PITCH_ALIGNMENT = 512 };

static cudaError_t allocate_memory(void **output, size_t size, enum allocation_kind kind)
{
    RETURN_IF_ERROR(check_context());
    RETURN_IF_ERROR(require_condition(output, cudaErrorInvalidValue));
    *output = size ? blastrace_allocate(kind, size) : nullptr;
    return require_condition(*output || !size, cudaErrorMemoryAllocation);
}

static cudaError_t release_memory(void *memory, unsigned kinds)
{
    RETURN_IF_ERROR(check_context());
    return require_condition(!memory || blastrace_release(memory, kinds), cudaErrorInvalidValue);
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return allocate_memory(devPtr, size, ALLOCATION_DEVICE);
}

cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream)
{
    RETURN_IF_ERROR(check_stream(hStream));
    return cudaMalloc(devPtr, size);
}

cudaError_t cudaMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height)
{
    RETURN_IF_ERROR(require_condition(pitch, cudaErrorInvalidValue));
    *pitch = get_strided_size(width / PITCH_ALIGNMENT + (width % PITCH_ALIGNMENT > 0),
                              PITCH_ALIGNMENT, PITCH_ALIGNMENT);
    return cudaMalloc(devPtr, get_strided_size(height, *pitch, *pitch));
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags)
{
    RETURN_IF_ERROR(require_condition(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost,
                                      cudaErrorInvalidValue));
    return allocate_memory(devPtr, size, ALLOCATION_MANAGED);
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return allocate_memory(ptr, size, ALLOCATION_PINNED);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags)
{
    unsigned valid_flags = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
    RETURN_IF_ERROR(require_condition(!(flags & ~valid_flags), cudaErrorInvalidValue));
    return cudaMallocHost(pHost, size);
}

cudaError_t cudaFree(void *devPtr)
{
    return release_memory(devPtr, ALLOCATION_DEVICE | ALLOCATION_MANAGED);
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream)
{
    RETURN_IF_ERROR(check_stream(hStream));
    return cudaFree(devPtr);
}

cudaError_t cudaFreeHost(void *ptr)
{
    return release_memory(ptr, ALLOCATION_PINNED);
}

cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned)
{
    RETURN_IF_ERROR(check_context());
    RETURN_IF_ERROR(require_condition(ptr && size, cudaErrorInvalidValue));
    return require_condition(blastrace_register_memory(ptr, size),
                             cudaErrorHostMemoryAlreadyRegistered);
}

cudaError_t cudaHostUnregister(void *ptr)
{
    RETURN_IF_ERROR(check_context());
    return require_condition(blastrace_release(ptr, ALLOCATION_REGISTERED),
                             cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaHostGetDevicePointer(void **pDevice, void *pHost, unsigned flags)
{
    bool is_pinned =
        blastrace_get_allocation_kind(pHost, 1) & (ALLOCATION_PINNED | ALLOCATION_REGISTERED);
    RETURN_IF_ERROR(require_condition(pDevice && is_pinned && !flags, cudaErrorInvalidValue));
    *pDevice = pHost;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr)
{
    RETURN_IF_ERROR(require_condition(attributes, cudaErrorInvalidValue));
    unsigned kind = blastrace_get_allocation_kind(ptr, 1) & ALLOCATION_ANY_MEMORY;
    attributes->type = kind == ALLOCATION_DEVICE    ? cudaMemoryTypeDevice
                       : kind == ALLOCATION_MANAGED ? cudaMemoryTypeManaged
                       : kind                       ? cudaMemoryTypeHost
                                                    : cudaMemoryTypeUnregistered;
    attributes->device = kind ? 0 : cudaInvalidDeviceId;
    attributes->devicePointer = kind ? (void *)ptr : nullptr;
    attributes->hostPointer = kind == ALLOCATION_DEVICE ? nullptr : (void *)ptr;
    return cudaSuccess;
}

static cudaError_t validate_hint(const void *start, size_t size)
{
    RETURN_IF_ERROR(check_context());
    return require_condition(blastrace_get_allocation_kind(start, size) == ALLOCATION_MANAGED,
                             cudaErrorInvalidValue);
}

/* Their other parameters, which have no effect here, differ between CUDA 12 and 13. */
#define DEFINE_HINT(name)                                                                          \
    typeof(validate_hint) hint_##name __asm__(#name) __attribute__((alias("validate_hint")))
DEFINE_HINT(cudaMemAdvise);
DEFINE_HINT(cudaMemPrefetchAsync);

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *devPtr, size_t length, unsigned)
{
    RETURN_IF_ERROR(check_stream(stream));
    return validate_hint(devPtr, length);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    if (free)
        *free = blastrace_get_free_memory();
    if (total)
        *total = blastrace_get_total_memory();
    return check_context();
}

cudaError_t cudaMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                         size_t height, enum cudaMemcpyKind kind)
{
    RETURN_IF_ERROR(check_context());
    RETURN_IF_ERROR(require_condition(kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection));
    RETURN_IF_ERROR(require_condition(height <= 1 || (width <= dpitch && width <= spitch),
                                      cudaErrorInvalidPitchValue));
    bool is_device_to_device = kind == cudaMemcpyDeviceToDevice;
    struct pitched_memory destination = {dst, dpitch,
                                         is_device_to_device || kind == cudaMemcpyHostToDevice};
    struct pitched_memory source = {src, spitch,
                                    is_device_to_device || kind == cudaMemcpyDeviceToHost};
    return require_condition(blastrace_copy_2d(destination, source, width, height),
                             cudaErrorInvalidValue);
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    RETURN_IF_ERROR(check_stream(stream));
    return cudaMemcpy2D(dst, dpitch, src, spitch, width, height, kind);
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    return cudaMemcpy2D(dst, count, src, count, count, 1, kind);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy2DAsync(dst, count, src, count, count, 1, kind, stream);
}

cudaError_t cudaMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream)
{
    RETURN_IF_ERROR(check_stream(stream));
    RETURN_IF_ERROR(
        require_condition((height <= 1 || width <= pitch) &&
                              device_can_access(devPtr, get_strided_size(height, pitch, width)),
                          cudaErrorInvalidValue));
    for (size_t row = 0; width > 0 && row < height; row++)
        memset((char *)devPtr + row * pitch, value, width);
    return cudaSuccess;
}

cudaError_t cudaMemset2D(void *devPtr, size_t pitch, int value, size_t width, size_t height)
{
    return cudaMemset2DAsync(devPtr, pitch, value, width, height, nullptr);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    return cudaMemset2DAsync(devPtr, count, value, count, 1, stream);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    return cudaMemsetAsync(devPtr, value, count, nullptr);
}
