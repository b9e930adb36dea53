/*
 * Finds a traced cublasLt algorithm among the heuristic's results. The worker compiles this file,
 * and --emit-c copies it from the first #include on, so it must be valid C11.
 */
#pragma once

#include <cublasLt.h>

static inline int get_algorithm_attribute(const cublasLtMatmulAlgo_t *algo,
                                          cublasLtMatmulAlgoConfigAttributes_t attribute)
{
    /* The size must be exact. Of the attributes used here, only the cluster shape has 16 bits. */
    size_t size =
        attribute == CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID ? sizeof(uint16_t) : sizeof(int32_t);
    int32_t value = 0;
    cublasLtMatmulAlgoConfigGetAttribute(algo, attribute, &value, size, &size);
    return value;
}

/*
 * Sets *selected to the first heuristic result with these attributes. If there is none, or id is
 * negative, sets it to the first result.
 */
static inline cublasStatus_t select_algorithm(cublasLtHandle_t handle, cublasLtMatmulDesc_t matmul,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int id,
                                              int tile, int stages, int split_k, int custom_option,
                                              int cluster_shape, cublasLtMatmulAlgo_t *selected)
{
    enum { MAX_RESULTS = 128 };
    cublasLtMatmulHeuristicResult_t results[MAX_RESULTS];
    /* Request one result first, as most programs do: a longer list can start with another. */
    for (int requested = 1; requested <= (id < 0 ? 1 : MAX_RESULTS); requested *= MAX_RESULTS) {
        int count = 0;
        cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
            handle, matmul, a, b, c, d, preference, requested, results, &count);
        if (requested == 1 && (status || count == 0))
            return status ? status : CUBLAS_STATUS_NOT_SUPPORTED;
        if (requested == 1)
            *selected = results[0].algo;
        for (int i = 0; !status && i < count; i++) {
            const cublasLtMatmulAlgo_t *algo = &results[i].algo;
            if (!results[i].state && get_algorithm_attribute(algo, CUBLASLT_ALGO_CONFIG_ID) == id &&
                get_algorithm_attribute(algo, CUBLASLT_ALGO_CONFIG_TILE_ID) == tile &&
                get_algorithm_attribute(algo, CUBLASLT_ALGO_CONFIG_STAGES_ID) == stages &&
                get_algorithm_attribute(algo, CUBLASLT_ALGO_CONFIG_SPLITK_NUM) == split_k &&
                get_algorithm_attribute(algo, CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION) ==
                    custom_option &&
                get_algorithm_attribute(algo, CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID) ==
                    cluster_shape) {
                *selected = *algo;
                return CUBLAS_STATUS_SUCCESS;
            }
        }
    }
    return CUBLAS_STATUS_SUCCESS;
}
