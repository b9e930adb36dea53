/* Valid uses of cuBLAS and cuSOLVER, to run on the mock libraries. */
#include <cublasLt.h>
#include <cusolverDn.h>
#include <errno.h>

#include "tests/clients/common/gemm.h"
#include "tests/doubles/mock.h"

#define INVALID_POINTER ((float *)16)

/* Argument: COUNT. Makes that many GEMM calls, and prints the status of each. */
static void gemms(void)
{
    cublasHandle_t handle = create_cublas_handle();
    for (long i = 0; i < get_integer_argument(0); i++)
        printf("%d\n", gemm(handle, 64, 16));
    REQUIRE_OK(cublasDestroy(handle));
}

static void mixed(void)
{
    const float one = 1;
    cublasHandle_t handle = create_cublas_handle();
    REQUIRE_OK(cublasSetStream(handle, (cudaStream_t)0x5000));
    for (int i = 0; i < 3; i++)
        gemm(handle, 64, 16);
    gemm(handle, 128, 16);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 64, 1, 1, &one, nullptr, 64, nullptr, 1, &one,
                nullptr, 63);
    cublasSaxpy_64(handle, INT64_C(5000000000), &one, nullptr, 1, nullptr, 1);
    for (int i = 0; i < 5; i++)
        cublasLtMatmulDescDestroy(nullptr);
    REQUIRE_OK(cublasDestroy(handle));
}

static void scalars(void)
{
    cublasHandle_t handle = create_cublas_handle();
    const cuComplex complex = {0.5F, -2};
    const float tenth = 0.1F;
    const uint16_t half_three = 0x4200;
    const cuDoubleComplex double_complex = {3, 4};
    float result = 0;
    REQUIRE_OK(cublasCscal(handle, 4, &complex, nullptr, 1));
    REQUIRE_OK(cublasSscal(handle, 4, &tenth, nullptr, 1));
    REQUIRE_OK(
        cublasScalEx(handle, 4, &half_three, CUDA_R_16F, nullptr, CUDA_R_16F, 1, CUDA_R_32F));
    REQUIRE_OK(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &double_complex, nullptr,
                            CUDA_C_64F, 1, nullptr, CUDA_C_64F, 1, &double_complex, nullptr,
                            CUDA_C_64F, 1, CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT));
    REQUIRE_OK(cublasSdot(handle, 4, nullptr, 1, nullptr, 1, &result));
    REQUIRE_OK(cublasDestroy(handle));
}

/* Passes pointers that the real library would not dereference, so blastrace must not either. */
static void invalid_scalar_pointers(void)
{
    cublasHandle_t handle = create_cublas_handle();
    REQUIRE_OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 0, 1, 1, INVALID_POINTER, nullptr, 1,
                           nullptr, 1, INVALID_POINTER, nullptr, 1));
    REQUIRE_OK(cublasSscal(handle, 4, INVALID_POINTER, nullptr, 0));
    REQUIRE(cublasSgemm(nullptr, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, INVALID_POINTER, nullptr, 1,
                        nullptr, 1, INVALID_POINTER, nullptr, 1));
    REQUIRE_OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    REQUIRE_OK(cublasSscal(handle, 4, INVALID_POINTER, nullptr, 1));
    REQUIRE_OK(cublasSdot(handle, 4, nullptr, 1, nullptr, 1, INVALID_POINTER));
    REQUIRE_OK(cublasDestroy(handle));
}

static void nested(void)
{
    cusolverDnHandle_t solver = nullptr;
    REQUIRE_OK(cusolverDnCreate(&solver));
    REQUIRE_OK(cusolverDnSetStream(solver, (cudaStream_t)0x6000));
    PRINT_STATUS(cusolverDnSpotrf, solver, CUBLAS_FILL_MODE_LOWER, 8, nullptr, 8, nullptr, 0,
                 nullptr);
    cublasHandle_t handle = create_cublas_handle();
    PRINT_STATUS(gemm, handle, 64, 16);
    REQUIRE_OK(cublasDestroy(handle));
    REQUIRE_OK(cusolverDnDestroy(solver));
}

/* Reads one value of m per line of stdin, makes a GEMM call with it, and prints the status. */
static void on_request(void)
{
    cublasHandle_t handle = create_cublas_handle();
    puts("ready");
    for (char line[32]; fgets(line, sizeof line, stdin);)
        printf("%d\n", gemm(handle, (int)strtol(line, nullptr, 10), 16));
    REQUIRE_OK(cublasDestroy(handle));
}

static void preserves_errno(void)
{
    errno = EDOM;
    cublasHandle_t handle = create_cublas_handle();
    gemm(handle, 64, 16);
    REQUIRE(errno == EDOM);
    cublasSdot(handle, 4, nullptr, 1, nullptr, 1, &(float){});
    REQUIRE(errno == MOCK_ERRNO);
    REQUIRE_OK(cublasDestroy(handle));
}

SCENARIO_MAIN(SCENARIO(gemms), SCENARIO(mixed), SCENARIO(scalars),
              SCENARIO(invalid_scalar_pointers), SCENARIO(nested), SCENARIO(on_request),
              SCENARIO(preserves_errno))
