/* The CUDA driver API functions of the fake driver. */
#undef NDEBUG
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/doubles/gpu/device_model.h"
#include "trace/base/clock.h"

#undef cuEventElapsedTime
enum { MAX_EVENTS = 1 << 14 };

struct CUctx_st {
    int unused;
};
struct CUevent_st {
    int device;
    uint64_t generation;
    uint64_t completion_ns;
};
struct CUfunc_st {
    uint64_t generation;
};

static struct CUctx_st contexts[FAKE_DEVICE_COUNT];
static struct CUfunc_st functions[FAKE_DEVICE_COUNT];
static struct CUfunc_st store_kernel;
static struct CUfunc_st scan_kernel;
static uint64_t scan_found;
static struct CUevent_st events[MAX_EVENTS];
static _Atomic int event_count;
static alignas(16) int32_t device_memory[FAKE_MEMORY_INT_COUNT];
static thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static void simulate_capture_unsafe_call(void)
{
    if (capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED)
        device_model_invalidate_capture();
}

static uint64_t get_completion_ns(CUevent event)
{
    assert(event->generation == context_generations[event->device]);
    return event->completion_ns;
}

int32_t *fake_get_device_memory(void)
{
    return device_memory;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_JIT_COMPILER_NOT_FOUND ? "CUDA_ERROR_JIT_COMPILER_NOT_FOUND" : "?";
    *pStr = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : *pStr;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = FAKE_DEVICE_COUNT;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, len, "Fake GPU");
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active)
{
    *flags = 0;
    *active = 1;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    *pctx = &contexts[dev];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    return cuDevicePrimaryCtxRetain(pctx, current_device);
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    *device = current_device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId)
{
    *ctxId = context_generations[ctx - contexts] * FAKE_DEVICE_COUNT + (ctx - contexts);
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode previous_mode = capture_mode;
    capture_mode = *mode;
    *mode = previous_mode;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus)
{
    *captureStatus = device_model_is_capturing(hStream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                        : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode hNode, CUgraphNodeType *type)
{
    *type = (CUgraphNodeType)((const struct fake_node *)hNode)->operation.kind;
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    int index = event_count++;
    assert(index < MAX_EVENTS);
    events[index] = (struct CUevent_st){current_device, context_generations[current_device], 0};
    *phEvent = &events[index];
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    get_completion_ns(hEvent);
    if (hEvent->device != current_device)
        return CUDA_ERROR_INVALID_HANDLE;
    if (device_model_is_capturing(hStream))
        device_model_invalidate_capture();
    hEvent->completion_ns = device_model_get_idle_time_ns(hStream);
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent hEvent)
{
    simulate_capture_unsafe_call();
    return get_completion_ns(hEvent) <= clock_get_ns() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    *pMilliseconds =
        (float)((double)(int64_t)(get_completion_ns(hEnd) - get_completion_ns(hStart)) / NS_PER_MS);
    return cuEventQuery(hEnd);
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr ptr)
{
    *(CUdeviceptr *)data = ptr;
    return ptr - (uintptr_t)device_memory < sizeof device_memory ? CUDA_SUCCESS
                                                                 : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr)
{
    bool is_device_memory = ptr - (uintptr_t)device_memory < sizeof device_memory;
    for (unsigned i = 0; i < numAttributes; i++) {
        if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)data[i] = is_device_memory ? CU_MEMORYTYPE_DEVICE : 0;
        else
            *(bool *)data[i] = is_device_memory && getenv("FAKE_MEMORY_IS_MANAGED");
    }
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    *pi =
        attrib == CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS && getenv("FAKE_HAS_PAGEABLE_ACCESS");
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    simulate_capture_unsafe_call();
    const char *mebibytes = getenv("FAKE_FREE_MIB");
    *total = (size_t)16 << 30;
    *free = mebibytes ? strtoul(mebibytes, nullptr, 10) << 20 : *total / 2;
    return getenv("FAKE_HAS_STICKY_ERROR") ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags)
{
    simulate_capture_unsafe_call();
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned Flags)
{
    *pdptr = (uintptr_t)p;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    simulate_capture_unsafe_call();
    return getenv("FAKE_DRIVER_HAS_NO_JIT") ? CUDA_ERROR_JIT_COMPILER_NOT_FOUND : CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    functions[current_device].generation = context_generations[current_device];
    *hfunc = &functions[current_device];
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jitOptions,
                           void **jitOptionsValues, unsigned numJitOptions,
                           CUlibraryOption *libraryOptions, void **libraryOptionValues,
                           unsigned numLibraryOptions)
{
    *library = (CUlibrary)code;
    return cuModuleLoadData(nullptr, code);
}

CUresult cuLibraryGetKernel(CUkernel *pKernel, CUlibrary library, const char *name)
{
    *pKernel = (CUkernel)(strcmp(name, "blastrace_store") == 0 ? &store_kernel : &scan_kernel);
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUlibrary library, const char *name)
{
    *dptr = (uintptr_t)&scan_found;
    return strstr((const char *)library, name) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuMemGetAddressRange(CUdeviceptr *pbase, size_t *psize, CUdeviceptr dptr)
{
    *pbase = (uintptr_t)device_memory;
    *psize = sizeof device_memory;
    return dptr - *pbase < *psize ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData)
{
    printf("host function on stream %d\n", (int)(uintptr_t)hStream);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    if (srcDevice - (uintptr_t)device_memory < sizeof device_memory &&
        srcDevice + ByteCount > (uintptr_t)device_memory + sizeof device_memory)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(dstHost, (void *)srcDevice, ByteCount);
    return CUDA_SUCCESS;
}

/* Asserts that blastrace synchronizes only in the modes that are documented to. */
CUresult cuStreamSynchronize(CUstream hStream)
{
    assert(getenv("BLASTRACE_SWEEP") || getenv("BLASTRACE_INJECT") ||
           getenv("BLASTRACE_CHECK_NUMERICS"));
    fake_synchronize_device();
    return CUDA_SUCCESS;
}

static CUresult run_store_kernel(CUstream stream, void **parameters)
{
    char *address = *(char **)parameters[0];
    address = *(uint32_t *)parameters[1] ? *(char **)address : address;
    assert((size_t)(address - (char *)device_memory) < sizeof device_memory);
    fake_enqueue_operation(stream, (struct fake_operation){FAKE_KERNEL, "blastrace_store", 555, 0});
    memcpy(address, parameters[2], *(uint32_t *)parameters[3]);
    return CUDA_SUCCESS;
}

static CUresult run_scan_kernel(CUstream stream, uint64_t **parameters)
{
    enum {
        ADDRESS,
        SIZE,
        MASK,
        LENGTH,
        COLUMNS,
        BATCH_COUNT,
        COLUMN_STRIDE,
        BATCH_STRIDE,
        LAUNCH_ID
    };
    printf("scan kernel on stream %d\n", (int)(uintptr_t)stream);
    fake_enqueue_operation(stream, (struct fake_operation){FAKE_KERNEL, "blastrace_scan", 333, 0});
    for (uint64_t column = 0; column < *parameters[COLUMNS] * *parameters[BATCH_COUNT]; column++) {
        uint64_t address = *parameters[ADDRESS] +
                           column % *parameters[COLUMNS] * *parameters[COLUMN_STRIDE] +
                           column / *parameters[COLUMNS] * *parameters[BATCH_STRIDE];
        for (uint64_t i = 0; i < *parameters[LENGTH]; i++, address += *parameters[SIZE]) {
            uint64_t bits = 0;
            assert(address - (uintptr_t)device_memory < sizeof device_memory);
            memcpy(&bits, (void *)address, *parameters[SIZE]);
            if ((bits & *parameters[MASK]) == *parameters[MASK])
                scan_found = *parameters[LAUNCH_ID];
        }
    }
    return CUDA_SUCCESS;
}

/* Only blastrace's own kernels are launched through this function. They take effect immediately. */
CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    if (f == &store_kernel)
        return run_store_kernel(hStream, kernelParams);
    if (f == &scan_kernel)
        return run_scan_kernel(hStream, (uint64_t **)kernelParams);
    const int32_t *infos = *(int32_t **)kernelParams[0];
    uint32_t count = *(uint32_t *)kernelParams[1];
    assert(f == &functions[current_device] && f->generation == context_generations[current_device]);
    assert(infos >= device_memory && infos + count <= device_memory + FAKE_MEMORY_INT_COUNT);
    fake_enqueue_operation(hStream,
                           (struct fake_operation){FAKE_KERNEL, "blastrace_dev_info", 777, 0});
    uint64_t failed_index = 0;
    while (failed_index < count && infos[failed_index] == 0)
        failed_index++;
    **(_Atomic uint64_t **)kernelParams[2] =
        failed_index < count ? failed_index << 32 | (uint32_t)infos[failed_index] : 0;
    return CUDA_SUCCESS;
}
