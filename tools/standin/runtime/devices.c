/* Device management. The one device has the attributes of a small GPU with half and bfloat16. */
#include "tools/standin/runtime/runtime.h"

#define ATTRIBUTES(X)                                                                              \
    X(ComputeCapabilityMajor, major, 8)                                                            \
    X(ComputeCapabilityMinor, minor, 0)                                                            \
    X(MultiProcessorCount, multiProcessorCount, 1)                                                 \
    X(WarpSize, warpSize, 32)                                                                      \
    X(MaxThreadsPerBlock, maxThreadsPerBlock, 1024)                                                \
    X(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor, 2048)                              \
    X(MaxSharedMemoryPerBlock, sharedMemPerBlock, 48 << 10)                                        \
    X(L2CacheSize, l2CacheSize, 256 << 10)                                                         \
    X(MaxBlockDimX, maxThreadsDim[0], 1024)                                                        \
    X(MaxBlockDimY, maxThreadsDim[1], 1024)                                                        \
    X(MaxBlockDimZ, maxThreadsDim[2], 64)                                                          \
    X(MaxGridDimX, maxGridSize[0], 0x7fffffff)                                                     \
    X(MaxGridDimY, maxGridSize[1], 0xffff)                                                         \
    X(MaxGridDimZ, maxGridSize[2], 0xffff)                                                         \
    X(CanMapHostMemory, canMapHostMemory, 1)                                                       \
    X(HostRegisterSupported, hostRegisterSupported, 1)                                             \
    X(UnifiedAddressing, unifiedAddressing, 1)                                                     \
    X(ManagedMemory, managedMemory, 1)                                                             \
    X(ConcurrentManagedAccess, concurrentManagedAccess, 1)                                         \
    X(MemoryPoolsSupported, memoryPoolsSupported, 1)

static _Atomic unsigned device_flags;

static cudaError_t check_device(int device)
{
    return require_condition(device == 0, cudaErrorInvalidDevice);
}

cudaError_t get_device_properties(struct cudaDeviceProp *properties, int device)
{
    RETURN_IF_ERROR(require_condition(properties, cudaErrorInvalidValue));
    RETURN_IF_ERROR(check_device(device));
#define PROPERTY(attribute, field, value) .field = (value),
    *properties = (struct cudaDeviceProp){.name = "blastrace CPU stand-in",
                                          .totalGlobalMem = blastrace_get_total_memory(),
                                          ATTRIBUTES(PROPERTY)};
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
#define ATTRIBUTE(attribute, field, value) [cudaDevAttr##attribute] = (value),
    static const int values[cudaDevAttrMax] = {ATTRIBUTES(ATTRIBUTE)};
    RETURN_IF_ERROR(check_device(device));
    RETURN_IF_ERROR(require_condition(attr > 0 && attr < cudaDevAttrMax, cudaErrorInvalidValue));
    return store_int(value, values[attr]);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return store_int(count, 1);
}

cudaError_t cudaGetDevice(int *device)
{
    return store_int(device, 0);
}

cudaError_t cudaSetDevice(int device)
{
    return check_device(device);
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    RETURN_IF_ERROR(require_condition(!(flags & ~cudaDeviceMask), cudaErrorInvalidValue));
    device_flags = flags;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceFlags(unsigned *flags)
{
    return store_int((int *)flags, (int)(device_flags | cudaDeviceMapHost));
}

cudaError_t cudaDeviceSynchronize(void)
{
    return check_context();
}

cudaError_t cudaDeviceReset(void)
{
    blastrace_reset_device();
    device_flags = 0;
    return cudaSuccess;
}

cudaError_t cudaProfilerStart(void)
{
    return check_context();
}

cudaError_t cudaProfilerStop(void)
{
    return check_context();
}
