/* Calls that NVIDIA's real libraries can handle on a machine with no GPU. */
#include <cublasLt.h>
#include <cusolverDn.h>

#include "tests/clients/common/gemm.h"

/* From cublas.h, which conflicts with cublas_v2.h. */
cublasStatus_t cublasInit(void);
cublasStatus_t cublasGetError(void);
cublasStatus_t cublasAlloc(int n, int elemSize, void **devicePtr);

static void errors(void)
{
    cublasHandle_t handle = nullptr;
    cusolverDnHandle_t solver = nullptr;
    void *memory = nullptr;
    float vector[4] = {};
    PRINT_STATUS(cublasInit, );
    PRINT_STATUS(cublasCreate_v2, &handle);
    PRINT_STATUS(cusolverDnCreate, &solver);
    PRINT_STATUS(cublasAlloc, 4, 4, &memory);
    PRINT_STATUS(cublasAlloc, 0, 4, &memory);
    PRINT_STATUS(cublasSetVector, 4, 4, vector, 1, vector, 1);
    PRINT_STATUS(cublasSetVector, 4, 4, vector, 0, vector, 1);
    PRINT_STATUS(cublasGetError, );
}

static cublasLtMatrixLayout_t create_layout(cudaDataType type, int rows, int columns, int ld)
{
    const int32_t batch_count = 3;
    const int64_t stride = (int64_t)ld * columns;
    cublasLtMatrixLayout_t layout = nullptr;
    REQUIRE_OK(cublasLtMatrixLayoutCreate(&layout, type, rows, columns, ld));
    REQUIRE_OK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                                &batch_count, sizeof batch_count));
    REQUIRE_OK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                                &stride, sizeof stride));
    return layout;
}

/* The handle is invalid, so run this only with a fault injected into cublasLtMatmul. */
static void lt_descriptors(void)
{
    const cublasOperation_t transposed = CUBLAS_OP_T;
    const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_GELU_BIAS;
    const float one = 1;
    cublasLtMatmulDesc_t operation = nullptr;
    REQUIRE_OK(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    REQUIRE_OK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                              sizeof transposed));
    REQUIRE_OK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                              sizeof epilogue));
    PRINT_STATUS(cublasLtMatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_EPILOGUE,
                 &epilogue, 1);
    cublasLtMatrixLayout_t a = create_layout(CUDA_R_16BF, 48, 64, 56);
    cublasLtMatrixLayout_t b = create_layout(CUDA_R_16BF, 48, 32, 48);
    cublasLtMatrixLayout_t c = create_layout(CUDA_R_32F, 64, 32, 72);
    PRINT_STATUS(cublasLtMatmul, (cublasLtHandle_t)8, operation, &one, nullptr, a, nullptr, b, &one,
                 nullptr, c, nullptr, c, nullptr, nullptr, 0, (cudaStream_t)0x7000);
    REQUIRE_OK(cublasLtMatrixLayoutDestroy(a));
    REQUIRE_OK(cublasLtMatrixLayoutDestroy(b));
    REQUIRE_OK(cublasLtMatrixLayoutDestroy(c));
    REQUIRE_OK(cublasLtMatmulDescDestroy(operation));
}

SCENARIO_MAIN(SCENARIO(errors), SCENARIO(lt_descriptors))
