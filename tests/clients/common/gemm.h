/* The cublasSgemm call of most scenarios. The mock libraries never access its matrices. */
#pragma once

#include <cublas_v2.h>

#include "tests/clients/common/scenario.h"

static inline cublasHandle_t create_cublas_handle(void)
{
    cublasHandle_t handle = nullptr;
    REQUIRE_OK(cublasCreate(&handle));
    return handle;
}

static inline cublasStatus_t gemm(cublasHandle_t handle, int m, int k)
{
    const float alpha = 1.5F;
    const float beta = 0;
    return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, m, 32, k, &alpha, nullptr, m, nullptr, 32,
                       &beta, nullptr, m);
}
