/* The legacy API, used as JCuda's Java bindings use it. Runs on the mock libraries and on a GPU. */
#include <cublas.h>

#include "tests/clients/common/scenario.h"

enum { N = 8, ELEMENT_COUNT = 2 * N * N };

/* Reads the status with cublasGetError, as JCuda's checkResultBLAS does. */
#define PRINT_BLAS_STATUS(function, ...)                                                           \
    (function(__VA_ARGS__), print_call_status(#function, cublasGetError()))

static cuComplex host_buffer[ELEMENT_COUNT];

static void print_host_checksum(void)
{
    float sum = 0;
    for (int i = 0; i < ELEMENT_COUNT; i++)
        sum += (float)(i + 1) * (host_buffer[i].x - 3 * host_buffer[i].y);
    printf("= %a\n", sum);
}

static void run_transfers(cuComplex *a, cuComplex *x, cuComplex *y)
{
    const int size = sizeof(cuComplex);
    cudaStream_t stream = cudaStreamPerThread;
    PRINT_STATUS(cublasSetMatrix, N, N, size, host_buffer, 2 * N, a, N);
    PRINT_STATUS(cublasSetVector, N, size, host_buffer, 3, x, 2);
    PRINT_STATUS(cublasSetMatrixAsync, N, N, size, host_buffer + 1, 2 * N, y, N, stream);
    PRINT_STATUS(cublasSetVectorAsync, N, size, host_buffer + 2, 2, x + 1, 2, stream);
    PRINT_STATUS(cublasGetVectorAsync, N, size, x, 2, host_buffer, 5, stream);
    PRINT_STATUS(cublasGetMatrixAsync, N, N / 2, size, y, N, host_buffer + ELEMENT_COUNT / 2, N + 1,
                 stream);
    PRINT_STATUS(cublasGetVector, N, size, x + 1, 2, host_buffer + 1, 5);
    print_host_checksum();
}

static void run_blas_functions(cuComplex *a, cuComplex *x, cuComplex *y)
{
    const cuComplex alpha = {0.5F, -2};
    const cuComplex beta = {-1, 0.25F};
    PRINT_BLAS_STATUS(cublasCaxpy, N, alpha, x, 2, y, 1);
    PRINT_BLAS_STATUS(cublasCcopy, N, y, 1, x + 1, 2);
    cuComplex dotc = cublasCdotc(N, x, 2, y, 1);
    print_call_status("cublasCdotc", cublasGetError());
    cuComplex dotu = cublasCdotu(N, x, 2, y, 1);
    print_call_status("cublasCdotu", cublasGetError());
    printf("dots %a %a %a %a\n", dotc.x, dotc.y, dotu.x, dotu.y);
    PRINT_BLAS_STATUS(cublasCgbmv, 'n', N, N, 1, 2, alpha, a, N, x, 2, beta, y, 1);
    PRINT_BLAS_STATUS(cublasCgemv, 'C', N, N, alpha, a, N, x, 2, beta, y, 1);
    PRINT_BLAS_STATUS(cublasCgerc, N, N, alpha, x, 2, y, 1, a, N);
    PRINT_BLAS_STATUS(cublasCgeru, N, N, alpha, x, 2, y, 1, a, N);
    PRINT_BLAS_STATUS(cublasCgemm, 'T', 'N', N, N, N, alpha, a, N, a, N, beta, y, N);
}

static void jcuda(void)
{
    for (int i = 0; i < ELEMENT_COUNT; i++)
        host_buffer[i] = make_cuComplex((float)(i % 7) / 4, (float)(i % 5) - 2);
    cuComplex *memory[3] = {nullptr};
    PRINT_STATUS(cublasInit, );
    for (int i = 0; i < 3; i++)
        PRINT_STATUS(cublasAlloc, ELEMENT_COUNT, sizeof(cuComplex), (void **)&memory[i]);
    PRINT_STATUS(cublasSetKernelStream, cudaStreamPerThread);
    run_transfers(memory[0], memory[1], memory[2]);
    run_blas_functions(memory[0], memory[1], memory[2]);
    PRINT_STATUS(cublasGetMatrix, N, N, sizeof(cuComplex), memory[2], N, host_buffer, N + 2);
    print_host_checksum();
    for (int i = 0; i < 3; i++)
        PRINT_STATUS(cublasFree, memory[i]);
    PRINT_STATUS(cublasGetError, );
    PRINT_STATUS(cublasShutdown, );
}

/* Argument: the ldc of each cublasSgemm call. 1 is invalid, and 2 is valid. */
static void error_value(void)
{
    const int ldc = (int)get_integer_argument(0);
    float *matrix = nullptr;
    float values[12] = {};
    REQUIRE_OK(cublasInit());
    REQUIRE_OK(cublasAlloc(12, sizeof(float), (void **)&matrix));

    cublasSgemm('N', 'N', 2, 2, 2, 1, matrix, 2, matrix + 4, 2, 0, matrix + 8, ldc);
    print_call_status("after a failure", cublasGetError());
    print_call_status("read again", cublasGetError());

    cublasSgemm('N', 'N', 2, 2, 2, 1, matrix, 2, matrix + 4, 2, 0, matrix + 8, ldc);
    cublasSscal(4, 2, matrix, 1);
    print_call_status("after a later BLAS call", cublasGetError());

    cublasSgemm('N', 'N', 2, 2, 2, 1, matrix, 2, matrix + 4, 2, 0, matrix + 8, ldc);
    REQUIRE_OK(cublasSetVector(12, sizeof(float), values, 1, matrix, 1));
    REQUIRE_OK(cublasSetKernelStream(nullptr));
    print_call_status("after helpers", cublasGetError());

    cublasSgemm('N', 'N', 2, 2, 2, 1, matrix, 2, matrix + 4, 2, 0, matrix + 8, ldc);
    REQUIRE_OK(cublasFree(matrix));
    REQUIRE_OK(cublasShutdown());
    REQUIRE_OK(cublasInit());
    print_call_status("after a new start", cublasGetError());
}

SCENARIO_MAIN(SCENARIO(jcuda), SCENARIO(error_value))
