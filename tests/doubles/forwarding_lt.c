/*
 * A cublasLt that needs no GPU. Descriptor functions are forwarded to NVIDIA's library at REAL_LT,
 * so they validate as it does. cublasLtMatmul computes nothing: it checks that its arrays are the
 * stand-in's device memory, and prints the descriptor attributes that a trace does not record.
 */
#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *find_real_function(const char *name)
{
    static void *library;
    library = library ? library : dlopen(REAL_LT, RTLD_LAZY);
    return dlsym(library, name);
}

#define FORWARD(name, ...) return ((typeof(name) *)find_real_function(#name))(__VA_ARGS__)
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DESCRIPTOR(Name, Attribute, descriptor)                                                    \
    cublasStatus_t cublasLt##Name##Destroy(cublasLt##Name##_t descriptor)                          \
    {                                                                                              \
        FORWARD(cublasLt##Name##Destroy, descriptor);                                              \
    }                                                                                              \
    cublasStatus_t cublasLt##Name##SetAttribute(cublasLt##Name##_t descriptor, Attribute attr,     \
                                                const void *buf, size_t sizeInBytes)               \
    {                                                                                              \
        FORWARD(cublasLt##Name##SetAttribute, descriptor, attr, buf, sizeInBytes);                 \
    }                                                                                              \
    cublasStatus_t cublasLt##Name##GetAttribute(cublasLt##Name##_t descriptor, Attribute attr,     \
                                                void *buf, size_t sizeInBytes,                     \
                                                size_t *sizeWritten)                               \
    {                                                                                              \
        FORWARD(cublasLt##Name##GetAttribute, descriptor, attr, buf, sizeInBytes, sizeWritten);    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DESCRIPTOR(MatmulDesc, cublasLtMatmulDescAttributes_t, matmulDesc)
DESCRIPTOR(MatrixLayout, cublasLtMatrixLayoutAttribute_t, matLayout)
DESCRIPTOR(MatmulPreference, cublasLtMatmulPreferenceAttributes_t, pref)

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *matmulDesc,
                                        cublasComputeType_t computeType, cudaDataType_t scaleType)
{
    FORWARD(cublasLtMatmulDescCreate, matmulDesc, computeType, scaleType);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *matLayout, cudaDataType type,
                                          uint64_t rows, uint64_t cols, int64_t ld)
{
    FORWARD(cublasLtMatrixLayoutCreate, matLayout, type, rows, cols, ld);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *pref)
{
    FORWARD(cublasLtMatmulPreferenceCreate, pref);
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *lightHandle)
{
    static char context;
    *lightHandle = (cublasLtHandle_t)&context;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle)
{
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtGetProperty(libraryPropertyType type, int *value)
{
    *value = type == MAJOR_VERSION ? CUBLAS_VER_MAJOR : getenv("LT_IS_NEWER") != nullptr;
    return CUBLAS_STATUS_SUCCESS;
}

/* Returns up to three algorithms, whose attributes are all 10, 11 and 12 respectively. */
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount)
{
    uint64_t workspace = 0;
    uint32_t alignment = 0;
    size_t written = 0;
    cublasLtMatmulPreferenceGetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                         &workspace, sizeof workspace, &written);
    cublasLtMatmulPreferenceGetAttribute(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                                         &alignment, sizeof alignment, &written);
    fprintf(stderr, "heuristic: workspace %lu, B aligned to %u\n", workspace, alignment);
    *returnAlgoCount = requestedAlgoCount < 3 ? requestedAlgoCount : 3;
    for (int i = 0; i < *returnAlgoCount; i++)
        heuristicResultsArray[i] = (cublasLtMatmulHeuristicResult_t){.algo = {{10 + i}}};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t *algo,
                                                    cublasLtMatmulAlgoConfigAttributes_t attr,
                                                    void *buf, size_t sizeInBytes,
                                                    size_t *sizeWritten)
{
    memcpy(buf, algo->data, sizeInBytes);
    return CUBLAS_STATUS_SUCCESS;
}

static uint64_t get_layout_attribute(cublasLtMatrixLayout_t layout,
                                     cublasLtMatrixLayoutAttribute_t attribute, size_t size)
{
    uint64_t value = 0;
    cublasLtMatrixLayoutGetAttribute(layout, attribute, &value, size, &size);
    return value;
}

static uint64_t get_matmul_attribute(cublasLtMatmulDesc_t matmul,
                                     cublasLtMatmulDescAttributes_t attribute)
{
    uint64_t value = 0;
    size_t written = 0;
    cublasLtMatmulDescGetAttribute(matmul, attribute, &value, sizeof value, &written);
    return value;
}

/* The stand-in's cudaMemcpy fails if the range extends beyond an allocation. */
static bool is_allocated(const void *address, size_t size)
{
    void *copy = malloc(size);
    bool is_copied = cudaMemcpy(copy, address, size, cudaMemcpyDeviceToHost) == cudaSuccess;
    free(copy);
    return is_copied;
}

static bool is_matrix_allocated(const void *address, cublasLtMatrixLayout_t layout)
{
    cudaDataType type = get_layout_attribute(layout, CUBLASLT_MATRIX_LAYOUT_TYPE, 4);
    bool is_row_major =
        get_layout_attribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, 4) == CUBLASLT_ORDER_ROW;
    uint64_t rows = get_layout_attribute(layout, CUBLASLT_MATRIX_LAYOUT_ROWS, 8);
    uint64_t columns = get_layout_attribute(layout, CUBLASLT_MATRIX_LAYOUT_COLS, 8);
    uint64_t count =
        (get_layout_attribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 4) - 1) *
            get_layout_attribute(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 8) +
        ((is_row_major ? rows : columns) - 1) *
            get_layout_attribute(layout, CUBLASLT_MATRIX_LAYOUT_LD, 8) +
        (is_row_major ? columns : rows);
    return is_allocated(address, count * (type == CUDA_R_32F ? 4 : type == CUDA_R_8F_E4M3 ? 1 : 2));
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void *alpha, const void *A, cublasLtMatrixLayout_t Adesc,
                              const void *B, cublasLtMatrixLayout_t Bdesc, const void *beta,
                              const void *C, cublasLtMatrixLayout_t Cdesc, void *D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspaceSizeInBytes, cudaStream_t stream)
{
    uint64_t rows = get_layout_attribute(Ddesc, CUBLASLT_MATRIX_LAYOUT_ROWS, 8);
    uint64_t columns = get_layout_attribute(Ddesc, CUBLASLT_MATRIX_LAYOUT_COLS, 8);
    void *bias = (void *)get_matmul_attribute(computeDesc, CUBLASLT_MATMUL_DESC_BIAS_POINTER);
    void *scale = (void *)get_matmul_attribute(computeDesc, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER);
    void *auxiliary =
        (void *)get_matmul_attribute(computeDesc, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER);
    uint64_t ld = get_matmul_attribute(computeDesc, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD);
    fprintf(stderr, "matmul: m=%lu%s%s%s\n", rows, bias ? " bias" : "", scale ? " scale" : "",
            auxiliary ? " auxiliary" : "");
    bool is_valid = is_matrix_allocated(A, Adesc) && is_matrix_allocated(B, Bdesc) &&
                    is_matrix_allocated(C, Cdesc) && is_matrix_allocated(D, Ddesc) &&
                    (!bias || is_allocated(bias, rows * 2)) &&
                    (!auxiliary || (ld >= rows && is_allocated(auxiliary, ld * columns * 2))) &&
                    (!workspace || is_allocated(workspace, workspaceSizeInBytes));
    return is_valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}
