/* Makes calls for the replay tests to trace. They are valid on a GPU; the data is irrelevant. */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include "tests/clients/common/scenario.h"

static const float zero = 0, one = 1;

static void *allocate_zeroed(size_t size)
{
    void *memory = nullptr;
    REQUIRE_OK(cudaMalloc(&memory, size));
    REQUIRE_OK(cudaMemset(memory, 0, size));
    return memory;
}

static void run_gemm(cublasHandle_t handle, int m, const float *alpha, const float *beta,
                     int a_offset)
{
    float *a = allocate_zeroed(4096 * sizeof *a);
    float *b = allocate_zeroed(4096 * sizeof *b);
    float *c = allocate_zeroed(4096 * sizeof *c);
    REQUIRE_OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, m, 4, 2, alpha, a + a_offset, m, b, 4,
                           beta, c, m));
    REQUIRE_OK(cudaFree(a) || cudaFree(b) || cudaFree(c));
}

/* Each value of m identifies one state of the handle. */
static void settings(void)
{
    cublasHandle_t handle = nullptr;
    REQUIRE_OK(cublasCreate(&handle));
    for (int i = 0; i < 3; i++)
        run_gemm(handle, 10, &(float){2.5F + (float)i}, &zero, 0);
    run_gemm(handle, 10, &(float){2.5F}, &one, 0);
    run_gemm(handle, 10, &(float){2.5F}, &zero, 1);
    REQUIRE_OK(cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH));
    REQUIRE_OK(cublasSetWorkspace(handle, allocate_zeroed(1 << 20), 1 << 20));
    run_gemm(handle, 20, &one, &zero, 0);
    REQUIRE_OK(cublasSetStream(handle, nullptr));
    run_gemm(handle, 30, &one, &zero, 0);
    REQUIRE_OK(cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH));
    REQUIRE_OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    run_gemm(handle, 40, allocate_zeroed(4), allocate_zeroed(4), 0);
    REQUIRE_OK(cublasDestroy(handle));
    REQUIRE_OK(cublasCreate(&handle));
    run_gemm(handle, 50, &one, &zero, 0);
    REQUIRE_OK(cublasDestroy(handle));
}

static cublasLtMatrixLayout_t create_layout(cudaDataType type, int rows, int columns,
                                            int batch_count)
{
    int64_t stride = (int64_t)(rows + 16) * columns;
    cublasLtMatrixLayout_t layout = nullptr;
    REQUIRE_OK(cublasLtMatrixLayoutCreate(&layout, type, rows, columns, rows + 16));
    REQUIRE_OK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                                &batch_count, 4));
    if (batch_count > 1)
        REQUIRE_OK(cublasLtMatrixLayoutSetAttribute(
            layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof stride));
    return layout;
}

#define SET_ATTRIBUTE(name, type, value)                                                           \
    REQUIRE_OK(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_##name, &(type){value}, \
                                              sizeof(type)))

/* Uses the heuristic's result at algorithm_index, or a null algo if that is negative. */
static void run_lt_matmul(int m, cudaDataType type, cublasLtEpilogue_t epilogue, int batch_count,
                          int algorithm_index)
{
    enum { N = 128, K = 256, BUFFER_SIZE = 1 << 21, WORKSPACE_SIZE = 1 << 20 };
    cublasLtHandle_t handle = nullptr;
    cublasLtMatmulDesc_t matmul = nullptr;
    cublasLtMatmulPreference_t preference = nullptr;
    REQUIRE_OK(cublasLtCreate(&handle));
    REQUIRE_OK(cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    SET_ATTRIBUTE(TRANSA, int32_t, CUBLAS_OP_T);
    SET_ATTRIBUTE(EPILOGUE, uint32_t, epilogue);
    if (epilogue & CUBLASLT_EPILOGUE_BIAS)
        SET_ATTRIBUTE(BIAS_POINTER, void *, allocate_zeroed(BUFFER_SIZE));
    if (epilogue == CUBLASLT_EPILOGUE_GELU_AUX_BIAS) {
        SET_ATTRIBUTE(EPILOGUE_AUX_POINTER, void *, allocate_zeroed(BUFFER_SIZE));
        SET_ATTRIBUTE(EPILOGUE_AUX_LD, int64_t, m);
    }
    if (type == CUDA_R_8F_E4M3) {
        SET_ATTRIBUTE(FAST_ACCUM, int8_t, 1);
        SET_ATTRIBUTE(A_SCALE_POINTER, void *, allocate_zeroed(4));
        SET_ATTRIBUTE(B_SCALE_POINTER, void *, allocate_zeroed(4));
    }
    cublasLtMatrixLayout_t a = create_layout(type, K, m, batch_count);
    cublasLtMatrixLayout_t b = create_layout(type, K, N, batch_count);
    cublasLtMatrixLayout_t c =
        create_layout(type == CUDA_R_32F ? type : CUDA_R_16BF, m, N, batch_count);
    REQUIRE_OK(cublasLtMatmulPreferenceCreate(&preference));
    REQUIRE_OK(cublasLtMatmulPreferenceSetAttribute(preference,
                                                    CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                    &(uint64_t){WORKSPACE_SIZE}, sizeof(uint64_t)));
    REQUIRE_OK(cublasLtMatmulPreferenceSetAttribute(
        preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, &(uint32_t){64}, sizeof(uint32_t)));
    cublasLtMatmulHeuristicResult_t results[4];
    int count = 0;
    REQUIRE_OK(cublasLtMatmulAlgoGetHeuristic(handle, matmul, a, b, c, c, preference,
                                              algorithm_index > 0 ? algorithm_index + 1 : 1,
                                              results, &count));
    REQUIRE(count > 0);
    void *result = allocate_zeroed(BUFFER_SIZE);
    REQUIRE_OK(cublasLtMatmul(handle, matmul, &one, allocate_zeroed(BUFFER_SIZE), a,
                              (char *)allocate_zeroed(BUFFER_SIZE) + 64, b, &zero, result, c,
                              result, c, algorithm_index < 0 ? nullptr : &results[count - 1].algo,
                              allocate_zeroed(WORKSPACE_SIZE), WORKSPACE_SIZE, nullptr));
    REQUIRE_OK(cudaDeviceSynchronize());
    REQUIRE_OK(cublasLtDestroy(handle));
}

static void lt(void)
{
    run_lt_matmul(64, CUDA_R_16BF, CUBLASLT_EPILOGUE_GELU_AUX_BIAS, 1, 0);
    run_lt_matmul(128, CUDA_R_32F, CUBLASLT_EPILOGUE_DEFAULT, 3, -1);
    run_lt_matmul(192, CUDA_R_16BF, CUBLASLT_EPILOGUE_BIAS, 1, 2);
    run_lt_matmul(256, CUDA_R_8F_E4M3, CUBLASLT_EPILOGUE_BIAS, 1, 0);
}

SCENARIO_MAIN(SCENARIO(settings), SCENARIO(lt))
