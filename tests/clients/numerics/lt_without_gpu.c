/*
 * A preload that lets the cublasLt scenarios of overflows.c use NVIDIA's descriptors with no GPU.
 */
#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <math.h>
#include <string.h>

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    static alignas(16) char memory[4096];
    static size_t used;
    *devPtr = memory + used;
    used += size;
    return used <= sizeof memory ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    memcpy(dst, src, count);
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void)
{
    return cudaSuccess;
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *lightHandle)
{
    *lightHandle = (cublasLtHandle_t)lightHandle;
    return CUBLAS_STATUS_SUCCESS;
}

/* In each of those scenarios, the second element is the first non-finite one. */
cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void *alpha, const void *A, cublasLtMatrixLayout_t Adesc,
                              const void *B, cublasLtMatrixLayout_t Bdesc, const void *beta,
                              const void *C, cublasLtMatrixLayout_t Cdesc, void *D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspaceSizeInBytes, cudaStream_t stream)
{
    memcpy(D, (float[]){1, INFINITY, 1, 1}, 4 * sizeof(float));
    return CUBLAS_STATUS_SUCCESS;
}
