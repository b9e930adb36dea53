/*
 * The section and strings that NVIDIA's static libraries leave in a stripped program. With none of
 * the macros below, a program that only resembles such a one.
 */
#include "tests/clients/linkage/common.h"

__attribute__((used, section(".nv_fatbin"))) static const char gpu_code[8] = {1};

__attribute__((used)) static const char marker_strings[][32] = {
#if defined CUBLAS
    "CUBLAS_LOGINFO_DBG", "CUBLAS_LOGDEST_DBG", " cuBLAS (v"
#elif defined CUBLASLT
    "CUBLASLT_LOG_LEVEL", "CUBLASLT_LOG_MASK", "CUBLASLT_LOG_FILE"
#elif defined CUSOLVER
    "CUSOLVERDN_LOG_LEVEL", "CUSOLVERDN_LOG_MASK", "CUSOLVERDN_LOG_FILE"
#else /* a framework that can enable NVIDIA's logging, and loads cuBLAS through stubs */
    "CUBLAS_LOGINFO_DBG", "CUBLAS_LOGDEST_DBG", "CUBLASLT_LOG_LEVEL"
#endif
};

__attribute__((visibility("hidden"))) int cublasCreate_v2(void)
{
    return 0;
}

int get_version(void)
{
    return cublasCreate_v2();
}
