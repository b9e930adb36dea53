/* Cases for the legacy cuBLAS API's helper functions and cublasGetError. */
#include <cublas.h>

#include "tests/clients/conformance/runner.h"

static void test_allocation(void)
{
    void *device = nullptr;
    int version = 0;
    EXPECT(cublasInit(), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasInit(), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasGetVersion(&version), CUBLAS_STATUS_SUCCESS);
    EXPECT(version / 10000, CUBLAS_VER_MAJOR);
    EXPECT(cublasSetKernelStream(nullptr), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasAlloc(0, 4, &device), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT(cublasAlloc(4, 0, &device), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT(cublasAlloc(1 << 30, 1 << 20, &device), CUBLAS_STATUS_ALLOC_FAILED);
    EXPECT(cublasAlloc(4, 4, &device), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasFree(device), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasFree(device), CUBLAS_STATUS_INTERNAL_ERROR);
    EXPECT(cublasFree(nullptr), CUBLAS_STATUS_SUCCESS);
}

static void call_sgemm(int rows)
{
    cublasSgemm('N', 'N', rows, 0, 0, 1, nullptr, 1, nullptr, 1, 0, nullptr, 1);
}

static void test_get_error(void)
{
    void *device = nullptr;
    EXPECT(cublasInit(), CUBLAS_STATUS_SUCCESS);
    call_sgemm(-1);
    EXPECT(cublasGetError(), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT(cublasGetError(), CUBLAS_STATUS_SUCCESS);
    call_sgemm(-1);
    call_sgemm(0);
    EXPECT(cublasGetError(), CUBLAS_STATUS_SUCCESS);
    call_sgemm(-1);
    EXPECT(cublasAlloc(4, 4, &device), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasFree(device), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasGetError(), CUBLAS_STATUS_INVALID_VALUE);
    call_sgemm(-1);
    EXPECT(cublasShutdown(), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasInit(), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasGetError(), CUBLAS_STATUS_SUCCESS);
}

static void test_calls_without_init(void)
{
    void *device = nullptr;
    EXPECT(cublasShutdown(), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasShutdown(), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasAlloc(4, 4, &device), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasFree(device), CUBLAS_STATUS_SUCCESS);
    call_sgemm(0);
    EXPECT(cublasGetError(), CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasSetKernelStream(nullptr), CUBLAS_STATUS_SUCCESS);
}

void run_legacy_cases(void)
{
    RUN_CASE("legacy", test_allocation);
    RUN_CASE("legacy", test_get_error);
    RUN_CASE("legacy", test_calls_without_init);
}
