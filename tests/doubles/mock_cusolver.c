/* The mock cuSOLVER, whose functions make nested cuBLAS calls. */
#include <cusolverDn.h>
#include <stdlib.h>

struct cusolverDnContext {
    cublasHandle_t blas;
};

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle)
{
    *handle = malloc(sizeof **handle);
    cublasCreate(&(*handle)->blas);
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle)
{
    if (!handle)
        return CUSOLVER_STATUS_NOT_INITIALIZED;
    cublasDestroy(handle->blas);
    free(handle);
    return CUSOLVER_STATUS_SUCCESS;
}

/* These two compile to tail calls, so that cuBLAS sees the program's return address. */
cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t streamId)
{
    return handle ? (cusolverStatus_t)cublasSetStream(handle->blas, streamId)
                  : CUSOLVER_STATUS_NOT_INITIALIZED;
}

cusolverStatus_t cusolverDnGetStream(cusolverDnHandle_t handle, cudaStream_t *streamId)
{
    return handle ? (cusolverStatus_t)cublasGetStream(handle->blas, streamId)
                  : CUSOLVER_STATUS_NOT_INITIALIZED;
}

cusolverStatus_t cusolverDnSpotrf(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, float *A,
                                  int lda, float *Workspace, int Lwork, int *devInfo)
{
    const float one = 1;
    for (int i = 0; i < 2; i++)
        if (!handle || cublasSgemm(handle->blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, A, n, A,
                                   n, &one, A, n) != CUBLAS_STATUS_SUCCESS)
            return CUSOLVER_STATUS_INTERNAL_ERROR;
    return CUSOLVER_STATUS_SUCCESS;
}
