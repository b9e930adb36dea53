/* The mock cuBLAS: handles, streams, the pointer mode, Sdot and Sgemm. */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/doubles/gpu/fake_gpu.h"
#include "tests/doubles/mock.h"

struct cublasContext {
    cudaStream_t stream;
    cublasPointerMode_t mode;
};

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    *handle = calloc(1, sizeof **handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value)
{
    *value = type == MAJOR_VERSION ? MOCK_RELEASE : (int)type;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t streamId)
{
    handle->stream = streamId;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t *streamId)
{
    *streamId = handle->stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode)
{
    handle->mode = mode;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t *mode)
{
    *mode = handle->mode;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSdot_v2(cublasHandle_t handle, int n, const float *x, int incx, const float *y,
                             int incy, float *result)
{
    if (handle->mode == CUBLAS_POINTER_MODE_HOST)
        *result = MOCK_DOT_RESULT;
    errno = MOCK_ERRNO;
    return CUBLAS_STATUS_SUCCESS;
}

static void enqueue_gemm(cudaStream_t stream, uint64_t duration_ns, bool overlaps)
{
    /* Like the real cuBLAS, which allocates during a capture unless it was given a workspace. */
    fake_enqueue_operation(stream, (struct fake_operation){FAKE_ALLOCATION, "allocate", 0, 0});
    if (overlaps)
        fake_enqueue_operation(stream, (struct fake_operation){FAKE_MEMSET, nullptr, 100, 0});
    fake_enqueue_operation(stream, (struct fake_operation){FAKE_KERNEL, "gemm", duration_ns, 0});
    if (overlaps) {
        fake_enqueue_operation(
            stream, (struct fake_operation){FAKE_KERNEL, "reduce", duration_ns, duration_ns / 2});
        fake_enqueue_operation(stream, (struct fake_operation){FAKE_MEMCPY, nullptr, 20, 0});
    }
}

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t transa,
                              cublasOperation_t transb, int m, int n, int k, const float *alpha,
                              const float *A, int lda, const float *B, int ldb, const float *beta,
                              float *C, int ldc)
{
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    if (ldc < m)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (k == MOCK_K_ALLOC_FAILS)
        return CUBLAS_STATUS_ALLOC_FAILED;
    if (k == MOCK_K_CRASHES)
        raise(SIGSEGV);
    if (k == MOCK_K_HANGS) {
        puts("hanging");
        fflush(stdout);
        for (;;)
            pause();
    }
    if (fake_enqueue_operation && m > 0)
        enqueue_gemm(handle->stream, m * UINT64_C(1000), k == MOCK_K_OVERLAPS);
    return CUBLAS_STATUS_SUCCESS;
}

/* Like the real function, it calls cublasLt. */
cublasStatus_t cublasGetVersion_v2(cublasHandle_t handle, int *version)
{
    *version = (int)cublasLtGetVersion();
    return CUBLAS_STATUS_SUCCESS;
}
