/* Another tool's preload, which wraps cublasSgemm_v2 with dlsym(RTLD_NEXT). */
#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdio.h>

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t transa,
                              cublasOperation_t transb, int m, int n, int k, const float *alpha,
                              const float *A, int lda, const float *B, int ldb, const float *beta,
                              float *C, int ldc)
{
    typeof(cublasSgemm_v2) *real = dlsym(RTLD_NEXT, "cublasSgemm_v2");
    printf("wrapped %d\n", m);
    return real(handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc);
}
