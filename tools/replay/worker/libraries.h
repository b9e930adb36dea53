/* Loads NVIDIA's libraries at run time. The preload intercepts the calls by its dlsym hook. */
#pragma once

/* Included first, because the macros below must not expand in their prototypes. */
#include <cublasLt.h>
#include <cuda_runtime_api.h>

#include "trace/api/api.h"

/*
 * Loads the CUDA runtime and cuBLAS, or logs an error and returns false. traced_versions has items
 * such as "cublas=13.0.0".
 */
bool libraries_load(const char *traced_versions);
/* Returns nullptr if the function or its library is missing. */
void *libraries_find_function(const struct api_function *function);
/* Logs an error and exits if the symbol is missing. */
void *libraries_require_symbol(const char *name);

/* These let the headers in embedded/ call the functions by name, as the emitted program does. */
#define LOADED_FUNCTION(name) ((typeof(name) *)libraries_require_symbol(#name))
#define cudaDeviceGetAttribute(...) LOADED_FUNCTION(cudaDeviceGetAttribute)(__VA_ARGS__)
#define cudaDeviceSynchronize() LOADED_FUNCTION(cudaDeviceSynchronize)()
#define cudaFree(...) LOADED_FUNCTION(cudaFree)(__VA_ARGS__)
#define cudaGetErrorName(...) LOADED_FUNCTION(cudaGetErrorName)(__VA_ARGS__)
#define cudaGetLastError() LOADED_FUNCTION(cudaGetLastError)()
#define cudaMalloc(...) LOADED_FUNCTION(cudaMalloc)(__VA_ARGS__)
#define cudaMemcpy(...) LOADED_FUNCTION(cudaMemcpy)(__VA_ARGS__)
#define cudaMemcpy2D(...) LOADED_FUNCTION(cudaMemcpy2D)(__VA_ARGS__)
#define cudaMemset(...) LOADED_FUNCTION(cudaMemset)(__VA_ARGS__)
#define cublasLtGetProperty(...) LOADED_FUNCTION(cublasLtGetProperty)(__VA_ARGS__)
#define cublasLtMatmulAlgoConfigGetAttribute(...)                                                  \
    LOADED_FUNCTION(cublasLtMatmulAlgoConfigGetAttribute)(__VA_ARGS__)
#define cublasLtMatmulAlgoGetHeuristic(...)                                                        \
    LOADED_FUNCTION(cublasLtMatmulAlgoGetHeuristic)(__VA_ARGS__)
