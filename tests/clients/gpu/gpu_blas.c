/* cuBLAS and cublasXt calls on a real GPU. */
#include <cublasXt.h>
#include <cuda_runtime_api.h>
#include <pthread.h>

#include "tests/clients/common/matrices.h"

enum { MAX_SIZE = 8192 };

/* Prints the duration of a large GEMM in nanoseconds, measured with CUDA events. */
static void one_large_gemm(void)
{
    cublasHandle_t handle = create_cublas_handle();
    float *memory = allocate_square_matrices(MAX_SIZE);
    cudaEvent_t events[2];
    REQUIRE_OK(cudaEventCreate(&events[0]));
    REQUIRE_OK(cudaEventCreate(&events[1]));
    multiply_square_matrices(handle, memory, MAX_SIZE);
    REQUIRE_OK(cudaEventRecord(events[0], nullptr));
    multiply_square_matrices(handle, memory, MAX_SIZE);
    REQUIRE_OK(cudaEventRecord(events[1], nullptr));
    REQUIRE_OK(cudaDeviceSynchronize());
    float ms = 0;
    REQUIRE_OK(cudaEventElapsedTime(&ms, events[0], events[1]));
    printf("%.0f\n", ms * 1e6);
}

static void exits_while_busy(void)
{
    cublasHandle_t handle = create_cublas_handle();
    float *memory = allocate_square_matrices(MAX_SIZE);
    for (int i = 0; i < 10; i++)
        multiply_square_matrices(handle, memory, MAX_SIZE);
}

static void *multiply_on_own_stream(void *size)
{
    int n = *(int *)size;
    cublasHandle_t handle = create_cublas_handle();
    float *memory = allocate_square_matrices(n);
    if (n % 512 == 0)
        REQUIRE_OK(cublasSetStream(handle, cudaStreamPerThread));
    else
        create_handle_stream(handle);
    for (int i = 0; i < 200; i++)
        multiply_square_matrices(handle, memory, n);
    REQUIRE_OK(cudaDeviceSynchronize());
    REQUIRE_OK(cublasDestroy(handle));
    return nullptr;
}

static void threads(void)
{
    static int sizes[] = {64, 128, 256, 512, 768, 1024};
    pthread_t thread_ids[6];
    for (int i = 0; i < 6; i++)
        REQUIRE_OK(pthread_create(&thread_ids[i], nullptr, multiply_on_own_stream, &sizes[i]));
    for (int i = 0; i < 6; i++)
        REQUIRE_OK(pthread_join(thread_ids[i], nullptr));
}

static void xt(void)
{
    enum { SIZE = 4096 };
    const float one = 1;
    const size_t count = (size_t)SIZE * SIZE;
    float *host = calloc(3 * count, sizeof *host);
    cublasXtHandle_t handle = nullptr;
    REQUIRE_OK(cublasXtCreate(&handle));
    REQUIRE_OK(cublasXtDeviceSelect(handle, 1, (int[]){0}));
    for (int i = 0; i < 2; i++)
        REQUIRE_OK(cublasXtSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIZE, SIZE, SIZE, &one, host,
                                 SIZE, host + count, SIZE, &one, host + 2 * count, SIZE));
    REQUIRE_OK(cublasXtDestroy(handle));
    free(host);
}

static void device_scalars(void)
{
    cublasHandle_t handle = create_cublas_handle();
    float *memory = allocate_square_matrices(64);
    REQUIRE_OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    REQUIRE_OK(cublasSscal(handle, 64, memory, memory + 64, 1));
    REQUIRE_OK(cublasSdot(handle, 64, memory, 1, memory, 1, memory + 128));
    REQUIRE_OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    REQUIRE_OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 0, 1, 1, (float *)16, memory, 1,
                           memory, 1, (float *)16, memory, 1));
    REQUIRE_OK(cudaDeviceSynchronize());
}

SCENARIO_MAIN(SCENARIO(one_large_gemm), SCENARIO(exits_while_busy), SCENARIO(threads), SCENARIO(xt),
              SCENARIO(device_scalars))
