/* A grouped gemm is one batched gemm for each group. */
#include "tools/standin/handle.h"
#include "tools/standin/routines/elements.h"

#if CUBLAS_VERSION >= 120500

#define LEADING_PARAMETERS(integer, scalar)                                                        \
    cublasHandle_t handle, const cublasOperation_t transa[], const cublasOperation_t transb[],     \
        const integer m[], const integer n[], const integer k[], const scalar *alpha

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DEFINE_GROUPED_GEMM_EX(suffix, integer)                                                    \
    cublasStatus_t cublasGemmGroupedBatchedEx##suffix(                                             \
        LEADING_PARAMETERS(integer, void), const void *const A[], cudaDataType Atype,              \
        const integer lda[], const void *const B[], cudaDataType Btype, const integer ldb[],       \
        const void *beta, void *const C[], cudaDataType Ctype, const integer ldc[],                \
        integer group_count, const integer sizes[], cublasComputeType_t compute)                   \
    {                                                                                              \
        cublasStatus_t status = check_groups(handle, group_count, sizes, compute);                 \
        size_t scalar_size = get_element_size(get_compute_type(Ctype));                            \
        for (integer i = 0, first = 0; !status && i < group_count; first += sizes[i++])            \
            status = cublasGemmBatchedEx##suffix(                                                  \
                handle, transa[i], transb[i], m[i], n[i], k[i],                                    \
                (const char *)alpha + i * scalar_size, A + first, Atype, lda[i], B + first, Btype, \
                ldb[i], (const char *)beta + i * scalar_size, C + first, Ctype, ldc[i], sizes[i],  \
                compute, CUBLAS_GEMM_DEFAULT);                                                     \
        return status;                                                                             \
    }

#define DEFINE_GROUPED_GEMM(suffix, integer, P, real, bits)                                        \
    cublasStatus_t cublas##P##gemmGroupedBatched##suffix(                                          \
        LEADING_PARAMETERS(integer, real), const real *const A[], const integer lda[],             \
        const real *const B[], const integer ldb[], const real beta[], real *const C[],            \
        const integer ldc[], integer group_count, const integer sizes[])                           \
    {                                                                                              \
        return cublasGemmGroupedBatchedEx##suffix(                                                 \
            handle, transa, transb, m, n, k, alpha, (const void *const *)A, CUDA_R_##bits, lda,    \
            (const void *const *)B, CUDA_R_##bits, ldb, beta, (void *const *)C, CUDA_R_##bits,     \
            ldc, group_count, sizes, CUBLAS_COMPUTE_##bits);                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_GROUPED_GEMMS(suffix, integer)                                                      \
    DEFINE_GROUPED_GEMM_EX(suffix, integer)                                                        \
    DEFINE_GROUPED_GEMM(suffix, integer, S, float, 32F)                                            \
    DEFINE_GROUPED_GEMM(suffix, integer, D, double, 64F)

static cublasStatus_t check_groups(cublasHandle_t handle, int64_t count, const void *sizes,
                                   cublasComputeType_t compute)
{
    if (!is_handle(handle))
        return CUBLAS_STATUS_NOT_INITIALIZED;
    if (count < 0 || (count > 0 && !sizes))
        return CUBLAS_STATUS_INVALID_VALUE;
    bool is_on_host = ((struct standin_handle *)handle)->pointer_mode == CUBLAS_POINTER_MODE_HOST;
    bool is_half = compute == CUBLAS_COMPUTE_16F || compute == CUBLAS_COMPUTE_16F_PEDANTIC;
    return is_on_host && !is_half ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

DEFINE_GROUPED_GEMMS(, int)
DEFINE_GROUPED_GEMMS(_64, int64_t)

#endif
