/* The mock legacy cuBLAS. tests/gpu/test_legacy.py checks its error rules on the real library. */
#include <cublas.h>

#include "tests/doubles/spy.h"

cublasStatus cublasGetError(void)
{
    cublasStatus error = spy_legacy_error;
    spy_legacy_error = 0;
    return error;
}

void cublasSgemm(char transa, char transb, int m, int n, int k, float alpha, const float *A,
                 int lda, const float *B, int ldb, float beta, float *C, int ldc)
{
    spy_legacy_error = ldc < m ? CUBLAS_STATUS_INVALID_VALUE : 0;
}

cublasStatus cublasShutdown(void)
{
    spy_legacy_error = 0;
    return CUBLAS_STATUS_SUCCESS;
}
