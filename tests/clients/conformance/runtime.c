/* Cases for the CUDA runtime: memory, memcpy, memset, streams, events, devices and errors. */
#include <stdint.h>
#include <string.h>

#include "tests/clients/conformance/runner.h"

/* cuda_profiler_api.h is in a separate package, which may not be installed. */
cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);

enum { BUFFER_SIZE = 64 };

static const size_t OVERSIZED_BYTES = (size_t)1 << 50;
static const char ALPHABET[BUFFER_SIZE] = "abcdefghijklmnopqrstuvwxyz";

static enum cudaMemoryType get_memory_type(const void *address)
{
    struct cudaPointerAttributes attributes = {};
    EXPECT(cudaPointerGetAttributes(&attributes, address), cudaSuccess);
    return attributes.type;
}

static void test_device_memory(void)
{
    char *device = nullptr;
    void *allocation = &device;
    size_t pitch = 0;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    EXPECT(cudaMalloc((void **)&device, BUFFER_SIZE), cudaSuccess);
    EXPECT((uintptr_t)device % 256, 0);
    EXPECT(get_memory_type(device + 1), cudaMemoryTypeDevice);
    EXPECT(get_memory_type(ALPHABET), cudaMemoryTypeUnregistered);
    EXPECT(cudaFree(device + 1), cudaErrorInvalidValue);
    EXPECT(cudaFreeHost(device), cudaErrorInvalidValue);
    EXPECT(cudaFree(device), cudaSuccess);
    EXPECT(cudaFree(device), cudaErrorInvalidValue);
    EXPECT(cudaFree(&pitch), cudaErrorInvalidValue);
    EXPECT(cudaFree(nullptr), cudaSuccess);
    EXPECT(cudaMalloc(&allocation, 0), cudaSuccess);
    EXPECT(allocation, 0);
    EXPECT(cudaMalloc(nullptr, BUFFER_SIZE), cudaErrorInvalidValue);
    EXPECT(cudaMalloc(&allocation, OVERSIZED_BYTES), cudaErrorMemoryAllocation);
    EXPECT(cudaMallocPitch((void **)&device, &pitch, 10, 3), cudaSuccess);
    EXPECT(pitch, 512);
    EXPECT(cudaFree(device), cudaSuccess);
    EXPECT(cudaMallocAsync((void **)&device, BUFFER_SIZE, nullptr), cudaSuccess);
    EXPECT(get_memory_type(device), cudaMemoryTypeDevice);
    EXPECT(cudaFreeAsync(device, nullptr), cudaSuccess);
    EXPECT(cudaMemGetInfo(&free_bytes, &total_bytes), cudaSuccess);
    EXPECT(free_bytes > 0 && free_bytes <= total_bytes, true);
}

static void test_host_memory(void)
{
    static alignas(4096) char pageable[4096];
    void *memory = nullptr;
    void *mapped = nullptr;
    EXPECT(cudaMallocHost(&memory, BUFFER_SIZE), cudaSuccess);
    EXPECT(get_memory_type(memory), cudaMemoryTypeHost);
    EXPECT(cudaFreeHost(memory), cudaSuccess);
    EXPECT(cudaHostAlloc(&memory, BUFFER_SIZE, cudaHostAllocMapped), cudaSuccess);
    EXPECT(cudaHostGetDevicePointer(&mapped, memory, 0), cudaSuccess);
    EXPECT(mapped == memory, true);
    EXPECT(cudaFreeHost(memory), cudaSuccess);
    EXPECT(cudaFreeHost(pageable), cudaErrorInvalidValue);
    EXPECT(cudaHostGetDevicePointer(&mapped, pageable, 0), cudaErrorInvalidValue);
    EXPECT(cudaHostRegister(pageable, sizeof pageable, 0), cudaSuccess);
    EXPECT(get_memory_type(pageable), cudaMemoryTypeHost);
    EXPECT(cudaHostRegister(pageable, sizeof pageable, 0), cudaErrorHostMemoryAlreadyRegistered);
    EXPECT(cudaHostUnregister(pageable), cudaSuccess);
    EXPECT(cudaHostUnregister(pageable), cudaErrorHostMemoryNotRegistered);
    EXPECT(cudaMallocManaged(&memory, BUFFER_SIZE, 99), cudaErrorInvalidValue);
    EXPECT(cudaMallocManaged(&memory, BUFFER_SIZE, cudaMemAttachGlobal), cudaSuccess);
    EXPECT(get_memory_type(memory), cudaMemoryTypeManaged);
#if CUDART_VERSION >= 13000
    struct cudaMemLocation location = {.type = cudaMemLocationTypeDevice};
    EXPECT(cudaMemPrefetchAsync(memory, BUFFER_SIZE, location, 0, nullptr), cudaSuccess);
#else
    int location = 0;
    EXPECT(cudaMemPrefetchAsync(memory, BUFFER_SIZE, location, nullptr), cudaSuccess);
#endif
    EXPECT(cudaMemAdvise(memory, BUFFER_SIZE, cudaMemAdviseSetReadMostly, location), cudaSuccess);
    EXPECT(cudaStreamAttachMemAsync(nullptr, memory, 0, cudaMemAttachGlobal), cudaSuccess);
    EXPECT(cudaFree(memory), cudaSuccess);
}

static void test_memcpy_and_memset(void)
{
    char *device = nullptr;
    char readback[BUFFER_SIZE] = "";
    EXPECT(cudaMalloc((void **)&device, BUFFER_SIZE), cudaSuccess);
    EXPECT(cudaMemcpy(device, ALPHABET, BUFFER_SIZE, cudaMemcpyHostToDevice), cudaSuccess);
    EXPECT(cudaMemcpyAsync(device, device + 4, 2, cudaMemcpyDeviceToDevice, nullptr), cudaSuccess);
    EXPECT(cudaMemset(device + 2, '-', 1), cudaSuccess);
    EXPECT(cudaMemsetAsync(device + 3, '+', 1, nullptr), cudaSuccess);
    EXPECT(cudaMemset2D(device + 8, 4, '.', 1, 2), cudaSuccess);
    EXPECT(cudaMemset2DAsync(device + 9, 4, ':', 1, 2, nullptr), cudaSuccess);
    EXPECT(cudaMemcpy(readback, device, BUFFER_SIZE, cudaMemcpyDefault), cudaSuccess);
    EXPECT(strcmp(readback, "ef-+efgh.:kl.:opqrstuvwxyz"), 0);
    EXPECT(cudaMemcpy2DAsync(device, 4, ALPHABET, 8, 2, 3, cudaMemcpyHostToDevice, nullptr),
           cudaSuccess);
    EXPECT(cudaMemcpy2D(readback, 2, device, 4, 2, 3, cudaMemcpyDeviceToHost), cudaSuccess);
    EXPECT(memcmp(readback, "abijqr", 6), 0);
    EXPECT(cudaMemcpy(readback, ALPHABET, 3, cudaMemcpyHostToHost), cudaSuccess);
    EXPECT(readback[2], 'c');
    EXPECT(cudaMemcpy(device, device + 8, 1, cudaMemcpyHostToDevice), cudaSuccess);

    EXPECT(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice), cudaSuccess);
    EXPECT(cudaMemcpy(nullptr, ALPHABET, 1, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    EXPECT(cudaMemcpy(readback, ALPHABET, 1, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    EXPECT(cudaMemcpy(readback, ALPHABET, 1, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    EXPECT(cudaMemcpy(device + 1, ALPHABET, BUFFER_SIZE, cudaMemcpyHostToDevice),
           cudaErrorInvalidValue);
    EXPECT(cudaMemcpy(device, ALPHABET, 1, 99), cudaErrorInvalidMemcpyDirection);
    EXPECT(cudaMemcpy2D(device, 2, ALPHABET, 8, 4, 2, cudaMemcpyDefault),
           cudaErrorInvalidPitchValue);
    EXPECT(cudaMemset(readback, 0, 1), cudaErrorInvalidValue);
    EXPECT(cudaMemset(device, 0, BUFFER_SIZE + 1), cudaErrorInvalidValue);
    EXPECT(cudaMemcpy(device, nullptr, 1, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    EXPECT(cudaFree(device), cudaSuccess);
}

static void count_call(void *call_count)
{
    ++*(int *)call_count;
}

static void count_callback(cudaStream_t stream, cudaError_t status, void *call_count)
{
    *(int *)call_count += stream && status == cudaSuccess;
}

static void test_streams(void)
{
    cudaStream_t streams[3] = {nullptr};
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusActive;
    unsigned flags = 0;
    int lowest = 1;
    int highest = 1;
    int priority = 1;
    int call_count = 0;
    EXPECT(cudaDeviceGetStreamPriorityRange(&lowest, &highest), cudaSuccess);
    EXPECT(cudaStreamCreate(&streams[0]), cudaSuccess);
    EXPECT(cudaStreamCreateWithFlags(&streams[1], 99), cudaErrorInvalidValue);
    EXPECT(cudaStreamCreateWithFlags(&streams[1], cudaStreamNonBlocking), cudaSuccess);
    EXPECT(cudaStreamCreateWithPriority(&streams[2], 0, -99), cudaSuccess);
    EXPECT(cudaStreamGetFlags(streams[1], &flags), cudaSuccess);
    EXPECT(flags, cudaStreamNonBlocking);
    EXPECT(cudaStreamGetPriority(streams[2], &priority), cudaSuccess);
    EXPECT(priority, highest);
    EXPECT(cudaStreamIsCapturing(streams[0], &capture), cudaSuccess);
    EXPECT(capture, cudaStreamCaptureStatusNone);
    EXPECT(cudaLaunchHostFunc(streams[0], count_call, &call_count), cudaSuccess);
    EXPECT(cudaStreamAddCallback(streams[0], count_callback, &call_count, 0), cudaSuccess);
    EXPECT(cudaStreamSynchronize(streams[0]), cudaSuccess);
    EXPECT(call_count, 2);
    EXPECT(cudaStreamQuery(streams[0]), cudaSuccess);
    EXPECT(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
    for (int i = 0; i < 3; i++)
        EXPECT(cudaStreamDestroy(streams[i]), cudaSuccess);
    EXPECT(cudaStreamDestroy(nullptr), cudaErrorInvalidResourceHandle);
}

static void test_events(void)
{
    cudaEvent_t start = nullptr;
    cudaEvent_t end = nullptr;
    cudaEvent_t untimed = nullptr;
    float milliseconds = -1;
    EXPECT(cudaEventCreate(&start), cudaSuccess);
    EXPECT(cudaEventCreate(&end), cudaSuccess);
    EXPECT(cudaEventCreateWithFlags(&untimed, 99), cudaErrorInvalidValue);
    EXPECT(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming), cudaSuccess);
    EXPECT(cudaEventQuery(start), cudaSuccess);
    EXPECT(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorInvalidResourceHandle);
    EXPECT(cudaEventRecord(start, nullptr), cudaSuccess);
    EXPECT(cudaEventRecord(untimed, nullptr), cudaSuccess);
    EXPECT(cudaStreamWaitEvent(nullptr, start, 0), cudaSuccess);
    EXPECT(cudaEventRecordWithFlags(end, nullptr, 0), cudaSuccess);
    EXPECT(cudaEventSynchronize(end), cudaSuccess);
    EXPECT(cudaEventElapsedTime(&milliseconds, start, end), cudaSuccess);
    EXPECT(milliseconds >= 0, true);
    EXPECT(cudaEventElapsedTime(&milliseconds, start, untimed), cudaErrorInvalidResourceHandle);
    EXPECT(cudaEventRecord(nullptr, nullptr), cudaErrorInvalidResourceHandle);
    EXPECT(cudaEventDestroy(start) + cudaEventDestroy(end) + cudaEventDestroy(untimed), 0);
}

static void test_devices(void)
{
    struct cudaDeviceProp properties = {};
    unsigned flags = 0;
    int count = 0;
    int value = -1;
    EXPECT(cudaGetDeviceCount(&count), cudaSuccess);
    EXPECT(cudaSetDevice(count), cudaErrorInvalidDevice);
    EXPECT(cudaSetDevice(0), cudaSuccess);
    EXPECT(cudaGetDevice(&value), cudaSuccess);
    EXPECT(value, 0);
    EXPECT(cudaGetDeviceProperties(&properties, count), cudaErrorInvalidDevice);
    EXPECT(cudaGetDeviceProperties(&properties, 0), cudaSuccess);
    EXPECT(properties.warpSize, 32);
    EXPECT(cudaDeviceGetAttribute(&value, cudaDevAttrComputeCapabilityMajor, 0), cudaSuccess);
    EXPECT(value, properties.major);
    EXPECT(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, count), cudaErrorInvalidDevice);
    EXPECT(cudaSetDeviceFlags(cudaDeviceScheduleYield), cudaSuccess);
    EXPECT(cudaGetDeviceFlags(&flags), cudaSuccess);
    EXPECT(flags & cudaDeviceScheduleMask, cudaDeviceScheduleYield);
    EXPECT(cudaSetDeviceFlags(cudaDeviceScheduleAuto), cudaSuccess);
    EXPECT(cudaRuntimeGetVersion(&value), cudaSuccess);
    EXPECT(value / 1000, CUDART_VERSION / 1000);
    EXPECT(cudaProfilerStart() + cudaProfilerStop(), cudaSuccess);
    EXPECT(cudaDriverGetVersion(&value), cudaSuccess);
    EXPECT(value / 1000 >= CUDART_VERSION / 1000, true);
}

static void test_error_state(void)
{
    EXPECT(cudaSetDevice(-1), cudaErrorInvalidDevice);
    EXPECT(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT(cudaPeekAtLastError(), cudaErrorInvalidDevice);
    EXPECT(cudaGetLastError(), cudaErrorInvalidDevice);
    EXPECT(cudaGetLastError(), cudaSuccess);
    EXPECT(strcmp(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation"), 0);
    EXPECT(strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"), 0);
}

void run_runtime_cases(void)
{
    RUN_CASE("runtime", test_device_memory);
    RUN_CASE("runtime", test_host_memory);
    RUN_CASE("runtime", test_memcpy_and_memset);
    RUN_CASE("runtime", test_streams);
    RUN_CASE("runtime", test_events);
    RUN_CASE("runtime", test_devices);
    RUN_CASE("runtime", test_error_state);
}
