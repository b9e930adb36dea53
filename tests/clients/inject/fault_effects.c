/* Prints the device memory that its calls write, on a GPU or with the stand-in. */
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include "tests/clients/common/gemm.h"
#include "trace/base/clock.h"

/* Each result starts at the second element, between guard elements that must not change. */
enum { COUNT = 8 };

static const float one = 1;

static float *create_ones(void)
{
    float host[COUNT] = {1, 1, 1, 1, 1, 1, 1, 1};
    float *memory = nullptr;
    REQUIRE_OK(cudaMalloc((void **)&memory, sizeof host));
    REQUIRE_OK(cudaMemcpy(memory, host, sizeof host, cudaMemcpyHostToDevice));
    REQUIRE_OK(cudaDeviceSynchronize());
    return memory;
}

static void print_device_vector(const float *memory)
{
    float host[COUNT];
    REQUIRE_OK(cudaDeviceSynchronize());
    REQUIRE_OK(cudaMemcpy(host, memory, sizeof host, cudaMemcpyDeviceToHost));
    for (int i = 0; i < COUNT; i++)
        printf("%g%c", host[i], i + 1 < COUNT ? ' ' : '\n');
}

static void run_gemm(cublasHandle_t handle, const float *input, float *memory)
{
    REQUIRE_OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, input, 2, input, 2,
                           &one, memory + 1, 3));
}

static void matrix(void)
{
    float *memory = create_ones();
    run_gemm(create_cublas_handle(), create_ones(), memory);
    print_device_vector(memory);
}

static void pointer_array(void)
{
    float *memory = create_ones();
    float *input = create_ones();
    float **pointers = (float **)create_ones();
    REQUIRE_OK(cudaMemcpy(pointers, (float *[]){input, memory + 1}, 2 * sizeof *pointers,
                          cudaMemcpyHostToDevice));
    const float *const *inputs = (const float *const *)pointers;
    REQUIRE_OK(cublasSgemmBatched(create_cublas_handle(), CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one,
                                  inputs, 2, inputs, 2, &one, pointers + 1, 3, 1));
    print_device_vector(memory);
}

static void scalar(void)
{
    cublasHandle_t handle = create_cublas_handle();
    float *memory = create_ones();
    float result = 0;
    REQUIRE_OK(cublasSasum(handle, 4, memory + 2, 1, &result));
    printf("%g\n", result);
    REQUIRE_OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    REQUIRE_OK(cublasSasum(handle, 4, memory + 2, 1, memory + 1));
    print_device_vector(memory);
}

static void factorization(void)
{
    cusolverDnHandle_t solver = nullptr;
    float *work = nullptr;
    int *dev_info = (int *)create_ones();
    int host[2];
    REQUIRE_OK(cusolverDnCreate(&solver));
    REQUIRE_OK(cudaMalloc((void **)&work, 4096));
    REQUIRE_OK(cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_LOWER, 1, create_ones(), 1, work, 1024,
                                dev_info));
    REQUIRE_OK(cudaMemcpy(host, dev_info, sizeof host, cudaMemcpyDeviceToHost));
    printf("%d %x\n", host[0], host[1]);
}

/* Prints the milliseconds until the call returns, and until its stream is idle. */
static void timed(void)
{
    cublasHandle_t handle = create_cublas_handle();
    float *memory = create_ones();
    float *input = create_ones();
    run_gemm(handle, input, memory);
    uint64_t start_ns = clock_get_ns();
    run_gemm(handle, input, memory);
    printf("%lu\n", (clock_get_ns() - start_ns) / NS_PER_MS);
    REQUIRE_OK(cudaDeviceSynchronize());
    printf("%lu\n", (clock_get_ns() - start_ns) / NS_PER_MS);
}

/* Prints the memory after the capture and after a graph replay. Needs a GPU. */
static void captured(void)
{
    cublasHandle_t handle = create_cublas_handle();
    float *memory = create_ones();
    float *input = create_ones();
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    REQUIRE_OK(cudaStreamCreate(&stream));
    REQUIRE_OK(cublasSetStream(handle, stream));
    REQUIRE_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    run_gemm(handle, input, memory);
    REQUIRE_OK(cudaStreamEndCapture(stream, &graph));
    print_device_vector(memory);
    REQUIRE_OK(cudaGraphInstantiate(&executable, graph, 0));
    uint64_t start_ns = clock_get_ns();
    REQUIRE_OK(cudaGraphLaunch(executable, stream));
    print_device_vector(memory);
    printf("%lu\n", (clock_get_ns() - start_ns) / NS_PER_MS);
}

SCENARIO_MAIN(SCENARIO(matrix), SCENARIO(pointer_array), SCENARIO(scalar), SCENARIO(factorization),
              SCENARIO(timed), SCENARIO(captured))
