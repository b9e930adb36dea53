/* Scenarios of API misuse and waste, for a real GPU. Most also run on the stand-in. */
#include <cusolverDn.h>

#include "tests/clients/common/matrices.h"

enum { N = 64, MATRIX_ELEMENTS = N * N };
static const float one = 1;

static void handle_creation(void)
{
    cublasHandle_t handle = nullptr;
    PRINT_STATUS(cublasCreate, &handle);
}

static void short_lda(void)
{
    float *a = allocate_square_matrices(N);
    PRINT_STATUS(cublasSgemm, create_cublas_handle(), CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, a,
                 N - 1, a, N, &one, a + MATRIX_ELEMENTS, N);
}

static cusolverDnHandle_t create_solver_handle(void)
{
    cusolverDnHandle_t solver = nullptr;
    REQUIRE_OK(cusolverDnCreate(&solver));
    return solver;
}

static void short_workspace(void)
{
    cusolverDnHandle_t solver = create_solver_handle();
    float *a = allocate_square_matrices(N);
    int lwork = 0;
    REQUIRE_OK(cusolverDnSgeqrf_bufferSize(solver, N, N, a, N, &lwork));
    float *work = nullptr;
    REQUIRE_OK(cudaMalloc((void **)&work, lwork * sizeof *work));
    printf("%d\n", lwork);
    PRINT_STATUS(cusolverDnSgeqrf, solver, N, N, a, N, a + MATRIX_ELEMENTS, work, lwork - 1,
                 (int *)a + MATRIX_ELEMENTS + N);
    REQUIRE_OK(cudaDeviceSynchronize());
}

static void not_positive_definite(void)
{
    float *a = allocate_square_matrices(N);
    REQUIRE_OK(cudaMemset(a, 0, MATRIX_ELEMENTS * sizeof *a));
    REQUIRE_OK(cusolverDnSpotrf(create_solver_handle(), CUBLAS_FILL_MODE_LOWER, N, a, N,
                                allocate_square_matrices(1024), 1 << 20,
                                (int *)a + MATRIX_ELEMENTS));
    REQUIRE_OK(cudaDeviceSynchronize());
}

static void sticky_error(void)
{
    cublasHandle_t handle = create_cublas_handle();
    float *a = allocate_square_matrices(N);
    multiply_square_matrices(handle, a, N);
    cublasSscal(handle, N, &one, (float *)256, 1);
    REQUIRE(cudaDeviceSynchronize() != cudaSuccess);
    float sum = 0;
    PRINT_STATUS(cublasSscal, handle, N, &one, a, 1);
    PRINT_STATUS(cublasSasum, handle, N, a, 1, &sum);
}

static void full_memory(void)
{
    REQUIRE_OK(cudaFree(nullptr));
    void *memory = nullptr;
    for (size_t size = (size_t)1 << 36; size >= 512; size /= 2)
        while (cudaMalloc(&memory, size) == cudaSuccess)
            continue;
    handle_creation();
}

static void scale_with_pointer_mode(cublasPointerMode_t mode, const float *alpha)
{
    cublasHandle_t handle = create_cublas_handle();
    REQUIRE_OK(cublasSetPointerMode(handle, mode));
    PRINT_STATUS(cublasSscal, handle, N, alpha, allocate_square_matrices(N), 1);
    printf("%d\n", cudaDeviceSynchronize());
}

static void host_scalar(void)
{
    scale_with_pointer_mode(CUBLAS_POINTER_MODE_DEVICE, &one);
}

static void device_scalar(void)
{
    scale_with_pointer_mode(CUBLAS_POINTER_MODE_HOST, allocate_square_matrices(1));
}

static void valid_scalars(void)
{
    float *pinned = nullptr;
    float *managed = nullptr;
    REQUIRE_OK(cudaMallocHost((void **)&pinned, sizeof *pinned));
    REQUIRE_OK(cudaMallocManaged((void **)&managed, sizeof *managed, cudaMemAttachGlobal));
    *pinned = *managed = 2;
    for (cublasPointerMode_t mode = 0; mode <= CUBLAS_POINTER_MODE_DEVICE; mode++) {
        scale_with_pointer_mode(mode, pinned);
        scale_with_pointer_mode(mode, managed);
        scale_with_pointer_mode(
            mode, mode == CUBLAS_POINTER_MODE_HOST ? &one : allocate_square_matrices(1));
    }
}

static void wasteful_calls(void)
{
    float *a = allocate_square_matrices(8 * N);
    for (int i = 0; i < 10; i++)
        REQUIRE_OK(cublasDestroy(create_cublas_handle()));
    cublasHandle_t handle = create_cublas_handle();
    for (size_t i = 0; i < 40; i++)
        multiply_square_matrices(handle, a + 3 * i * MATRIX_ELEMENTS, N);
    REQUIRE_OK(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2 * N + 1, N, N, &one, a, CUDA_R_16F,
                            2 * N + 1, a, CUDA_R_16F, N, &one, a + (size_t)8 * MATRIX_ELEMENTS,
                            CUDA_R_16F, 2 * N + 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    REQUIRE_OK(cudaDeviceSynchronize());
}

static void errors_and_waste(void)
{
    short_lda();
    not_positive_definite();
    wasteful_calls();
}

SCENARIO_MAIN(SCENARIO(handle_creation), SCENARIO(short_lda), SCENARIO(short_workspace),
              SCENARIO(not_positive_definite), SCENARIO(sticky_error), SCENARIO(full_memory),
              SCENARIO(host_scalar), SCENARIO(device_scalar), SCENARIO(valid_scalars),
              SCENARIO(wasteful_calls), SCENARIO(errors_and_waste))
