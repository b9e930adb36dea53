/*
 * Cases for handles, their settings and transfers, and cases that a routine table cannot express.
 */
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <math.h>
#include <string.h>

#include "tests/clients/conformance/runner.h"

enum { BUFFER_SIZE = 1024 };

static const int INVALID_ENUM_VALUE = 99;

static void *allocate_device_buffer(void)
{
    void *device = nullptr;
    EXPECT(cudaMalloc(&device, BUFFER_SIZE), cudaSuccess);
    EXPECT(cudaMemset(device, 0, BUFFER_SIZE), cudaSuccess);
    return device;
}

/* Checks that `get` returns default_value, and returns new_value after `set`. */
#define EXPECT_ROUND_TRIP(get, set, handle, type, default_value, new_value)                        \
    do {                                                                                           \
        type value = new_value;                                                                    \
        EXPECT(get(handle, &value), 0);                                                            \
        EXPECT(value == (default_value), true);                                                    \
        EXPECT(set(handle, new_value), 0);                                                         \
        EXPECT(get(handle, &value), 0);                                                            \
        EXPECT(value == (new_value), true);                                                        \
    } while (0)

/* Like EXPECT_ROUND_TRIP, and checks that both functions reject a null handle. */
#define EXPECT_SETTING(get, set, handle, type, default_value, new_value)                           \
    do {                                                                                           \
        type ignored = new_value;                                                                  \
        EXPECT_ROUND_TRIP(get, set, handle, type, default_value, new_value);                       \
        EXPECT(get(nullptr, &ignored), CUBLAS_STATUS_NOT_INITIALIZED);                             \
        EXPECT(set(nullptr, new_value), CUBLAS_STATUS_NOT_INITIALIZED);                            \
    } while (0)

static void test_blas_handle(void)
{
    cublasHandle_t handle = nullptr;
    char *device = allocate_device_buffer();
    int version = 0;
    EXPECT(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
    EXPECT_SETTING(cublasGetStream, cublasSetStream, handle, cudaStream_t, nullptr,
                   cudaStreamPerThread);
    EXPECT_SETTING(cublasGetPointerMode, cublasSetPointerMode, handle, cublasPointerMode_t,
                   CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE);
    EXPECT_SETTING(cublasGetAtomicsMode, cublasSetAtomicsMode, handle, cublasAtomicsMode_t,
                   CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED);
    EXPECT_SETTING(cublasGetMathMode, cublasSetMathMode, handle, cublasMath_t, CUBLAS_DEFAULT_MATH,
                   CUBLAS_TF32_TENSOR_OP_MATH);
    EXPECT_SETTING(cublasGetSmCountTarget, cublasSetSmCountTarget, handle, int, 0, 1);
    EXPECT(cublasSetPointerMode(handle, INVALID_ENUM_VALUE), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT(cublasSetAtomicsMode(handle, INVALID_ENUM_VALUE), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT(cublasSetMathMode(handle, INVALID_ENUM_VALUE), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT(cublasSetSmCountTarget(handle, -1), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT(cublasGetStream(handle, nullptr), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT(cublasGetPointerMode(handle, nullptr), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT(cublasSetWorkspace(handle, device, BUFFER_SIZE), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasSetWorkspace(handle, device + 4, BUFFER_SIZE - 4), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasGetVersion(handle, &version), CUBLAS_STATUS_SUCCESS);
    EXPECT(version / 10000, CUBLAS_VER_MAJOR);
    EXPECT(cublasGetProperty(MAJOR_VERSION, &version), CUBLAS_STATUS_SUCCESS);
    EXPECT(version, CUBLAS_VER_MAJOR);
    EXPECT(cublasGetProperty(INVALID_ENUM_VALUE, &version), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT(cublasGetCudartVersion() / 1000, CUDART_VERSION / 1000);
    EXPECT(strcmp(cublasGetStatusName(3), "CUBLAS_STATUS_ALLOC_FAILED"), 0);
    EXPECT(strlen(cublasGetStatusString(3)) > 0, true);
    EXPECT(cublasDestroy(handle), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasDestroy(nullptr), CUBLAS_STATUS_NOT_INITIALIZED);
}

static void test_solver_handle(void)
{
    cusolverDnHandle_t handle = nullptr;
    cusolverDnParams_t params = nullptr;
    int version = 0;
    EXPECT(cusolverDnCreate(&handle), CUSOLVER_STATUS_SUCCESS);
    /* NVIDIA's GetStream and SetStream crash on a null handle. */
    EXPECT_ROUND_TRIP(cusolverDnGetStream, cusolverDnSetStream, handle, cudaStream_t, nullptr,
                      cudaStreamPerThread);
#if CUSOLVER_VERSION >= 11500
    EXPECT_SETTING(cusolverDnGetDeterministicMode, cusolverDnSetDeterministicMode, handle,
                   cusolverDeterministicMode_t, CUSOLVER_DETERMINISTIC_RESULTS,
                   CUSOLVER_ALLOW_NON_DETERMINISTIC_RESULTS);
#endif
    EXPECT(cusolverDnDestroy(handle), CUSOLVER_STATUS_SUCCESS);
    EXPECT(cusolverDnCreateParams(&params), CUSOLVER_STATUS_SUCCESS);
    EXPECT(cusolverDnSetAdvOptions(params, CUSOLVERDN_GETRF, CUSOLVER_ALG_1), 0);
    EXPECT(cusolverDnDestroyParams(params), CUSOLVER_STATUS_SUCCESS);
    EXPECT(cusolverGetVersion(&version), CUSOLVER_STATUS_SUCCESS);
    EXPECT(version / 1000, CUSOLVER_VER_MAJOR);
    EXPECT(cusolverGetProperty(MAJOR_VERSION, &version), CUSOLVER_STATUS_SUCCESS);
    EXPECT(version, CUSOLVER_VER_MAJOR);
}

/* The variadic arguments are those of a call that factorizes the 2x2 matrix at `a`. */
#define DEFINE_JACOBI_TEST(Name, name, ...)                                                        \
    static void test_##name##_settings(void)                                                       \
    {                                                                                              \
        name##Info_t settings = nullptr;                                                           \
        double *a = allocate_device_buffer();                                                      \
        double *work = nullptr;                                                                    \
        double residual = -1;                                                                      \
        int lwork = 0;                                                                             \
        int sweeps = -1;                                                                           \
        cudaMemcpy(a, (double[]){2, 1, 1, 3}, 4 * sizeof *a, cudaMemcpyHostToDevice);              \
        EXPECT(cusolverDnCreate##Name##Info(&settings), 0);                                        \
        EXPECT(cusolverDnX##name##SetTolerance(settings, 1e-9), 0);                                \
        EXPECT(cusolverDnX##name##SetMaxSweeps(settings, 20), 0);                                  \
        EXPECT(cusolverDnX##name##SetSortEig(settings, 1), 0);                                     \
        EXPECT(cusolverDnD##name##_bufferSize(solver_handle, __VA_ARGS__, &lwork, settings), 0);   \
        EXPECT(cudaMalloc((void **)&work, lwork * sizeof *work), cudaSuccess);                     \
        EXPECT(                                                                                    \
            cusolverDnD##name(solver_handle, __VA_ARGS__, work, lwork, (int *)(a + 32), settings), \
            0);                                                                                    \
        EXPECT(cusolverDnX##name##GetResidual(solver_handle, settings, &residual), 0);             \
        EXPECT(residual >= 0 && residual < 1e-8, true);                                            \
        EXPECT(cusolverDnX##name##GetSweeps(solver_handle, settings, &sweeps), 0);                 \
        EXPECT(sweeps >= 0 && sweeps <= 20, true);                                                 \
        EXPECT(cusolverDnDestroy##Name##Info(settings), 0);                                        \
    }

DEFINE_JACOBI_TEST(Syevj, syevj, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, 2, a, 2, a + 8)
DEFINE_JACOBI_TEST(Gesvdj, gesvdj, CUSOLVER_EIG_MODE_VECTOR, 0, 2, 2, a, 2, a + 8, a + 16, 2,
                   a + 24, 2)

#define CALL_SYNC(function, ...) function(__VA_ARGS__)
#define CALL_ASYNC(function, ...) function(__VA_ARGS__, nullptr)
#define DEFINE_TRANSFER_TESTS(suffix, call)                                                        \
    static void test_transfers##suffix(void)                                                       \
    {                                                                                              \
        const char *text = "aabbccddeeffgghh";                                                     \
        char *device = allocate_device_buffer();                                                   \
        char readback[] = "............";                                                          \
        EXPECT(call(cublasSetVector##suffix, 3, 2, text, 2, device, 3), 0);                        \
        EXPECT(call(cublasGetVector##suffix, 3, 2, device, 3, readback, 1), 0);                    \
        cudaDeviceSynchronize();                                                                   \
        EXPECT(strcmp(readback, "aaccee......"), 0);                                               \
        EXPECT(call(cublasSetMatrix##suffix, 2, 2, 2, text, 4, device, 5), 0);                     \
        EXPECT(call(cublasGetMatrix##suffix, 2, 2, 2, device, 5, readback, 3), 0);                 \
        cudaDeviceSynchronize();                                                                   \
        EXPECT(strcmp(readback, "aabbeeeeff.."), 0);                                               \
        EXPECT(call(cublasSetVector##suffix, 0, 2, nullptr, 1, nullptr, 1), 0);                    \
        EXPECT(call(cublasSetMatrix##suffix, 0, 2, 2, nullptr, 1, nullptr, 1), 0);                 \
    }                                                                                              \
                                                                                                   \
    static void test_invalid_transfers##suffix(void)                                               \
    {                                                                                              \
        const char *text = "aabbccddeeffgghh";                                                     \
        char *device = allocate_device_buffer();                                                   \
        char readback[] = "............";                                                          \
        EXPECT(call(cublasSetVector##suffix, -1, 2, text, 1, device, 1), 11);                      \
        EXPECT(call(cublasSetVector##suffix, 3, 0, text, 1, device, 1), 7);                        \
        EXPECT(call(cublasSetVector##suffix, 3, 2, text, 0, device, 1), 7);                        \
        EXPECT(call(cublasGetVector##suffix, 3, 2, device, 1, readback, -1), 7);                   \
        EXPECT(call(cublasSetVector##suffix, 3, 2, text, 1, nullptr, 1), 11);                      \
        EXPECT(call(cublasGetVector##suffix, 3, 2, text, 1, readback, 1), 11);                     \
        EXPECT(call(cublasSetMatrix##suffix, -1, 2, 2, text, 2, device, 2), 7);                    \
        EXPECT(call(cublasGetMatrix##suffix, 2, -1, 2, device, 2, readback, 2), 7);                \
        EXPECT(call(cublasSetMatrix##suffix, 2, 2, 2, text, 0, device, 2), 7);                     \
        EXPECT(call(cublasSetMatrix##suffix, 2, 2, 2, text, 1, device, 2), 11);                    \
        EXPECT(call(cublasGetMatrix##suffix, 2, 2, 2, device + BUFFER_SIZE - 4, 2, readback, 2),   \
               11);                                                                                \
    }

DEFINE_TRANSFER_TESTS(, CALL_SYNC)
DEFINE_TRANSFER_TESTS(_64, CALL_SYNC)
DEFINE_TRANSFER_TESTS(Async, CALL_ASYNC)
DEFINE_TRANSFER_TESTS(Async_64, CALL_ASYNC)

static void expect_floats(const float *device, const float *expected, size_t count)
{
    float actual[8];
    EXPECT(cudaMemcpy(actual, device, count * sizeof *actual, cudaMemcpyDeviceToHost), cudaSuccess);
    for (size_t i = 0; i < count; i++)
        EXPECT(actual[i], (long)expected[i]);
}

static float *upload_one_to_eight(void)
{
    float *device = allocate_device_buffer();
    cublasSetVector(8, sizeof *device, (float[]){1, 2, 3, 4, 5, 6, 7, 8}, 1, device, 1);
    return device;
}

static void test_aliased_operands(void)
{
    const float zero = 0;
    const float one = 1;
    const float two = 2;
    const cublasOperation_t n = CUBLAS_OP_N;
    float *a = upload_one_to_eight();
    EXPECT(cublasSgeam(blas_handle, n, n, 2, 2, &two, a, 2, &one, a + 4, 2, a, 2), 0);
    expect_floats(a, (float[]){7, 10, 13, 16}, 4);
    EXPECT(cublasSgeam(blas_handle, CUBLAS_OP_T, n, 2, 2, &two, a, 2, &one, a + 4, 2, a, 2), 7);
    EXPECT(cublasSgeam(blas_handle, n, n, 2, 2, &zero, nullptr, 2, &one, a + 4, 2, a, 2), 0);
    expect_floats(a, (float[]){5, 6, 7, 8}, 4);
    EXPECT(cublasSgemm(blas_handle, n, n, 2, 2, 2, &zero, nullptr, 2, nullptr, 2, &two, a, 2), 0);
    expect_floats(a, (float[]){10, 12, 14, 16}, 4);
    a = upload_one_to_eight();
    EXPECT(cublasStrmm(blas_handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, n,
                       CUBLAS_DIAG_NON_UNIT, 2, 2, &one, a, 2, a + 4, 2, a + 4, 2),
           0);
    expect_floats(a + 4, (float[]){5, 34, 7, 46}, 4);
    EXPECT(cublasSdgmm(blas_handle, CUBLAS_SIDE_LEFT, 2, 2, a + 4, 2, a + 1, 0, a + 4, 2), 0);
    expect_floats(a + 4, (float[]){10, 68, 14, 92}, 4);
    EXPECT(cublasSaxpy(blas_handle, 2, &one, a + 2, 0, a, 1), 0);
    expect_floats(a, (float[]){4, 5}, 2);
    EXPECT(cublasSetPointerMode(blas_handle, CUBLAS_POINTER_MODE_DEVICE), 0);
    EXPECT(cublasSasum(blas_handle, 2, a, 1, a), 0);
    EXPECT(cublasSetPointerMode(blas_handle, CUBLAS_POINTER_MODE_HOST), 0);
    expect_floats(a, (float[]){9, 5}, 2);
}

#if CUBLAS_VERSION >= 120500
/* Group 0 is two 1x1 GEMMs, and group 1 is one GEMM with k = 2. All operands are in `values`. */
#define DEFINE_GROUPED_TEST(name, real, integer, ...)                                              \
    static void test_grouped_##name(void)                                                          \
    {                                                                                              \
        real values[] = {1, 2, 3, 4, 5, 6, 7, 8};                                                  \
        typeof(&values[0]) a = allocate_device_buffer();                                           \
        void *device_pointers = allocate_device_buffer();                                          \
        const void *pointers[] = {a, a + 1, a, a + 2, a + 3, a + 2, a + 5, a + 6, a + 7};          \
        const cublasOperation_t op[] = {CUBLAS_OP_N, CUBLAS_OP_N};                                 \
        const real alpha[] = {1, 2};                                                               \
        const real beta[] = {0, 1};                                                                \
        const integer one[] = {1, 1};                                                              \
        const integer k[] = {1, 2};                                                                \
        integer sizes[] = {2, 1};                                                                  \
        void *b = (void **)device_pointers + 3;                                                    \
        void *c = (void **)device_pointers + 6;                                                    \
        cudaMemcpy(a, values, sizeof values, cudaMemcpyHostToDevice);                              \
        cudaMemcpy(device_pointers, pointers, sizeof pointers, cudaMemcpyHostToDevice);            \
        EXPECT(cublas##name(blas_handle, op, op, one, one, k, alpha, __VA_ARGS__), 0);             \
        cudaMemcpy(values, a, sizeof values, cudaMemcpyDeviceToHost);                              \
        EXPECT(values[5] == 1 * 3 && values[6] == 2 * 4 && values[7] == 2 * (3 + 2 * 4) + 8,       \
               true);                                                                              \
        sizes[1] = -1;                                                                             \
        EXPECT(cublas##name(blas_handle, op, op, one, one, k, alpha, __VA_ARGS__), 7);             \
    }

#define UNTYPED_ARGUMENTS device_pointers, one, b, k, beta, c, one, 2, sizes
#define TYPED_ARGUMENTS                                                                            \
    device_pointers, CUDA_R_32F, one, b, CUDA_R_32F, k, beta, c, CUDA_R_32F, one, 2, sizes,        \
        CUBLAS_COMPUTE_32F
#define FOR_EACH_GROUPED_GEMM(X)                                                                   \
    X(SgemmGroupedBatched, float, int, UNTYPED_ARGUMENTS)                                          \
    X(SgemmGroupedBatched_64, float, int64_t, UNTYPED_ARGUMENTS)                                   \
    X(DgemmGroupedBatched, double, int, UNTYPED_ARGUMENTS)                                         \
    X(DgemmGroupedBatched_64, double, int64_t, UNTYPED_ARGUMENTS)                                  \
    X(GemmGroupedBatchedEx, float, int, TYPED_ARGUMENTS)                                           \
    X(GemmGroupedBatchedEx_64, float, int64_t, TYPED_ARGUMENTS)
FOR_EACH_GROUPED_GEMM(DEFINE_GROUPED_TEST)
#else
#define FOR_EACH_GROUPED_GEMM(X)
#endif

static int call_gemm_ex(cudaDataType a, cudaDataType b, cudaDataType c, cublasComputeType_t compute)
{
    const double zeros[2] = {};
    char *device = allocate_device_buffer();
    return cublasGemmEx(blas_handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, zeros, device, a, 4, device,
                        b, 4, zeros, device + BUFFER_SIZE / 2, c, 4, compute, CUBLAS_GEMM_DEFAULT);
}

static void test_mixed_types(void)
{
    const int unsupported = CUBLAS_STATUS_NOT_SUPPORTED;
    EXPECT(call_gemm_ex(CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32), 0);
    EXPECT(call_gemm_ex(CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F_PEDANTIC), 0);
    EXPECT(call_gemm_ex(CUDA_R_16F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F), unsupported);
    EXPECT(call_gemm_ex(CUDA_R_32F, CUDA_R_32F, CUDA_R_16F, CUBLAS_COMPUTE_32F), unsupported);
    EXPECT(call_gemm_ex(CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_32F), unsupported);
    EXPECT(call_gemm_ex(CUDA_R_16BF, CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_16F), unsupported);
}

/* Checks the status of `call`, and the devInfo that it writes to `info`. */
#define EXPECT_INFO(call, status, expected_info)                                                   \
    do {                                                                                           \
        int actual = 0;                                                                            \
        EXPECT(cudaMemcpy(info, &(int){77}, sizeof actual, cudaMemcpyHostToDevice), cudaSuccess);  \
        EXPECT(call, status);                                                                      \
        EXPECT(cudaMemcpy(&actual, info, sizeof actual, cudaMemcpyDeviceToHost), cudaSuccess);     \
        expect_integer("info after " #call, actual, expected_info);                                \
    } while (0)

static void test_solver_edge_cases(void)
{
    enum { WORKSPACE_LENGTH = 1 << 22, INVALID = CUSOLVER_STATUS_INVALID_VALUE };
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    float *a = upload_one_to_eight();
    float *s = a + 8;
    float *work = nullptr;
    int *info = allocate_device_buffer();
    EXPECT(cudaMalloc((void **)&work, WORKSPACE_LENGTH * sizeof *work), cudaSuccess);
    EXPECT_INFO(cusolverDnSgesvd(solver_handle, 'N', 'N', 2, 3, a, 2, s, nullptr, 2, nullptr, 3,
                                 work, WORKSPACE_LENGTH, nullptr, info),
                INVALID, 0);
    EXPECT_INFO(cusolverDnSgesvd(solver_handle, 'N', 'N', 2, 2, a, 2, s, nullptr, 1, nullptr, 1,
                                 work, WORKSPACE_LENGTH, nullptr, info),
                0, 0);
    EXPECT_INFO(cusolverDnSgesvd(solver_handle, 'O', 'O', 2, 2, a, 2, s, nullptr, 2, nullptr, 2,
                                 work, WORKSPACE_LENGTH, nullptr, info),
                INVALID, -2);
    EXPECT_INFO(cusolverDnSgebrd(solver_handle, 2, 3, a, 2, s, s + 8, s + 16, s + 24, work,
                                 WORKSPACE_LENGTH, info),
                CUSOLVER_STATUS_NOT_SUPPORTED, 0);
    EXPECT_INFO(cusolverDnSorgqr(solver_handle, 2, 3, 1, a, 2, s, work, WORKSPACE_LENGTH, info),
                INVALID, -2);
    EXPECT_INFO(cusolverDnSormqr(solver_handle, CUBLAS_SIDE_LEFT, CUBLAS_OP_C, 2, 2, 1, a, 2, s,
                                 s + 8, 2, work, WORKSPACE_LENGTH, info),
                INVALID, -2);
    EXPECT_INFO(cusolverDnSsyevd(solver_handle, 0, lower, 2, a, 2, s, work, 1, info), 0, 0);
    cublasSetVector(4, sizeof *a, (float[]){1, NAN, 0, 1}, 1, a, 1);
    EXPECT_INFO(cusolverDnSpotrf(solver_handle, lower, 2, a, 2, work, WORKSPACE_LENGTH, info), 0,
                2);
    EXPECT_INFO(cusolverDnSsyevd(solver_handle, 0, lower, 2, a, 2, s, work, WORKSPACE_LENGTH, info),
                0, 1);
}

/* Each call is rejected before any array is read. */
static void test_batched_size_limits(void)
{
    enum { TOO_LARGE = 33, WORKSPACE_LENGTH = 1 << 22, INVALID = CUSOLVER_STATUS_INVALID_VALUE };
    float **pointer_array = allocate_device_buffer();
    float *a = nullptr;
    int *info = allocate_device_buffer();
    int host_info = 77;
    gesvdjInfo_t settings = nullptr;
    EXPECT(cudaMalloc((void **)&a, WORKSPACE_LENGTH * sizeof *a), cudaSuccess);
    EXPECT(cudaMemcpy(pointer_array, &a, sizeof a, cudaMemcpyHostToDevice), cudaSuccess);
    EXPECT(cusolverDnCreateGesvdjInfo(&settings), 0);
    EXPECT(cublasSmatinvBatched(blas_handle, TOO_LARGE, (const float **)pointer_array, TOO_LARGE,
                                pointer_array, TOO_LARGE, info, 1),
           CUBLAS_STATUS_INVALID_VALUE);
    EXPECT(cublasSgelsBatched(blas_handle, CUBLAS_OP_N, 2, 3, 1, pointer_array, 3, pointer_array, 3,
                              &host_info, info, 1),
           CUBLAS_STATUS_NOT_SUPPORTED);
    EXPECT(host_info, 0);
    EXPECT_INFO(cusolverDnSpotrsBatched(solver_handle, CUBLAS_FILL_MODE_LOWER, 2, 2, pointer_array,
                                        2, pointer_array, 2, info, 1),
                INVALID, 3);
    EXPECT_INFO(cusolverDnSgesvdjBatched(solver_handle, 0, TOO_LARGE, 2, a, TOO_LARGE, a, a,
                                         TOO_LARGE, a, 2, a, WORKSPACE_LENGTH, info, settings, 1),
                INVALID, -2);
    EXPECT(cusolverDnDestroyGesvdjInfo(settings), 0);
}

void run_helper_cases(void)
{
    RUN_CASE("helpers", test_blas_handle);
    RUN_CASE("helpers", test_solver_handle);
    RUN_CASE("helpers", test_syevj_settings);
    RUN_CASE("helpers", test_gesvdj_settings);
    RUN_CASE("helpers", test_transfers);
    RUN_CASE("helpers", test_transfers_64);
    RUN_CASE("helpers", test_transfersAsync);
    RUN_CASE("helpers", test_transfersAsync_64);
    /*
     * These run later: a valid cublasSetMatrixAsync returns the error of an earlier failed
     * transfer.
     */
    RUN_CASE("helpers", test_invalid_transfers);
    RUN_CASE("helpers", test_invalid_transfers_64);
    RUN_CASE("helpers", test_invalid_transfersAsync);
    RUN_CASE("helpers", test_invalid_transfersAsync_64);
    RUN_CASE("helpers", test_aliased_operands);
    RUN_CASE("helpers", test_mixed_types);
#define RUN_GROUPED_CASE(name, ...) RUN_CASE("helpers", test_grouped_##name);
    FOR_EACH_GROUPED_GEMM(RUN_GROUPED_CASE)
    RUN_CASE("helpers", test_solver_edge_cases);
    RUN_CASE("helpers", test_batched_size_limits);
}

/* Returns an address that the GPU cannot access. On some systems it can access pageable memory. */
static float *get_illegal_address(void)
{
    static float on_host[8];
    int has_pageable_access = 0;
    cudaDeviceGetAttribute(&has_pageable_access, cudaDevAttrPageableMemoryAccess, 0);
    return has_pageable_access ? (float *)BUFFER_SIZE : on_host;
}

/* The kernel runs asynchronously, so the faulting call succeeds and later calls fail. */
static void test_asynchronous_fault(void)
{
    float two = 2;
    float *device = upload_one_to_eight();
    int *info = allocate_device_buffer();
    cublasHandle_t new_handle = nullptr;
    void *allocation = nullptr;
    EXPECT(cublasSscal(blas_handle, 8, &two, get_illegal_address(), 1), CUBLAS_STATUS_SUCCESS);
    EXPECT(cudaStreamSynchronize(nullptr), cudaErrorIllegalAddress);
    EXPECT(cudaGetLastError(), cudaErrorIllegalAddress);
    EXPECT(cudaMalloc(&allocation, BUFFER_SIZE), cudaErrorIllegalAddress);
    EXPECT(cudaMemcpy(&two, device, sizeof two, cudaMemcpyDeviceToHost), cudaErrorIllegalAddress);
    EXPECT(cublasSscal(blas_handle, 8, &two, device, 1), CUBLAS_STATUS_EXECUTION_FAILED);
    EXPECT(cublasGetVector(1, sizeof two, device, 1, &two, 1), CUBLAS_STATUS_MAPPING_ERROR);
    EXPECT(cusolverDnSpotrs(solver_handle, CUBLAS_FILL_MODE_LOWER, 2, 1, device, 2, device + 4, 2,
                            info),
           CUSOLVER_STATUS_EXECUTION_FAILED);
    EXPECT(cublasCreate(&new_handle), CUBLAS_STATUS_NOT_INITIALIZED);
    EXPECT(cudaFree(device), cudaErrorIllegalAddress);
}

/* A call that blocks for a host result fails when it copies that result. */
#define DEFINE_BLOCKING_FAULT_TEST(name, type, ...)                                                \
    static void test_blocking_fault_##name(void)                                                   \
    {                                                                                              \
        type result = 0;                                                                           \
        EXPECT(cublas##name(blas_handle, 8, get_illegal_address(), 1, ##__VA_ARGS__, &result),     \
               CUBLAS_STATUS_MAPPING_ERROR);                                                       \
    }

DEFINE_BLOCKING_FAULT_TEST(Snrm2, float)
DEFINE_BLOCKING_FAULT_TEST(Sasum, float)
DEFINE_BLOCKING_FAULT_TEST(Isamax, int)
DEFINE_BLOCKING_FAULT_TEST(Sdot, float, upload_one_to_eight(), 1)

#define RUN_FAULT_CASE(body) run_case("addresses", #body, body, true)

void run_illegal_address_cases(void)
{
    RUN_FAULT_CASE(test_asynchronous_fault);
    RUN_FAULT_CASE(test_blocking_fault_Snrm2);
    RUN_FAULT_CASE(test_blocking_fault_Sasum);
    RUN_FAULT_CASE(test_blocking_fault_Isamax);
    RUN_FAULT_CASE(test_blocking_fault_Sdot);
}
