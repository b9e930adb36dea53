/* A GEMM on three n-by-n matrices in one allocation of device memory. */
#pragma once

#include <cuda_runtime_api.h>

#include "tests/clients/common/gemm.h"

static inline float *allocate_square_matrices(int n)
{
    float *memory = nullptr;
    REQUIRE_OK(cudaMalloc((void **)&memory, 3 * sizeof(float) * n * n));
    REQUIRE_OK(cudaMemset(memory, 0x3c, 3 * sizeof(float) * n * n));
    REQUIRE_OK(cudaDeviceSynchronize());
    return memory;
}

static inline cudaStream_t create_handle_stream(cublasHandle_t handle)
{
    cudaStream_t stream = nullptr;
    REQUIRE_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    REQUIRE_OK(cublasSetStream(handle, stream));
    return stream;
}

static inline void multiply_square_matrices(cublasHandle_t handle, float *memory, int n)
{
    const float one = 1;
    const float zero = 0;
    size_t size = (size_t)n * n;
    REQUIRE_OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, memory, n,
                           memory + size, n, &zero, memory + 2 * size, n));
}
