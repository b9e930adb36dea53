/*
 * Allocates and fills the arrays of a replayed call. The worker compiles this file, and --emit-c
 * copies it from the first #include on, so it must be valid C11.
 */
#pragma once

#include <cuda_runtime_api.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum scalar_type {
    SCALAR_BYTE,
    SCALAR_INT32,
    SCALAR_INT64,
    SCALAR_E8M0,
    SCALAR_E4M3,
    SCALAR_E5M2,
    SCALAR_HALF,
    SCALAR_BFLOAT16,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
};

enum fill_pattern {
    FILL_ZEROS,
    FILL_ONES,
    FILL_RANDOM,              /* approximately normal, with variance 1 */
    FILL_DIAGONALLY_DOMINANT, /* a unit diagonal and small random values: positive definite */
    FILL_IDENTITY_PIVOTS,     /* 1, 2, 3, ...: no row is interchanged */
};

/* The generated data of one argument. Sizes are in elements. */
struct array {
    void *pointer; /* the value of the argument */
    enum scalar_type scalar_type;
    enum fill_pattern fill_pattern;
    bool is_complex;
    bool is_on_host;
    bool is_pointer_array; /* the argument is an array of batch_count device pointers */
    bool needs_restore;    /* from `backup`, before each run */
    size_t element_count;
    size_t rows, columns, ld, stride, batch_count;
    size_t offset_bytes; /* of the first element in `allocation`, which is 256-byte aligned */
    char *allocation;
    char *backup;
};

static const struct {
    unsigned size, exponent_bits, fraction_bits;
} scalar_formats[] = {
    [SCALAR_BYTE] = {1, 0, 0},     [SCALAR_INT32] = {4, 0, 0},    [SCALAR_INT64] = {8, 0, 0},
    [SCALAR_E8M0] = {1, 8, 0},     [SCALAR_E4M3] = {1, 4, 3},     [SCALAR_E5M2] = {1, 5, 2},
    [SCALAR_HALF] = {2, 5, 10},    [SCALAR_BFLOAT16] = {2, 8, 7}, [SCALAR_FLOAT] = {4, 8, 23},
    [SCALAR_DOUBLE] = {8, 11, 52},
};

static inline size_t get_element_size(const struct array *array)
{
    return (size_t)scalar_formats[array->scalar_type].size << array->is_complex;
}

/* Returns the bit pattern of `value` in `type`, rounded toward zero. */
static inline uint64_t encode_scalar(double value, enum scalar_type type)
{
    unsigned exponent_bits = scalar_formats[type].exponent_bits;
    unsigned fraction_bits = scalar_formats[type].fraction_bits;
    if (exponent_bits == 0)
        return fabs(value) < 0x1p63 ? (uint64_t)(int64_t)value : 0;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int64_t max_exponent = (INT64_C(1) << exponent_bits) - 1;
    int64_t bias = max_exponent / 2;
    int64_t exponent = (int64_t)(bits >> 52 & 2047) - 1023 + bias;
    uint64_t sign = bits >> 63 << (exponent_bits + fraction_bits);
    if (exponent <= 0) /* subnormal */
        return sign | (uint64_t)ldexp(fabs(value), (int)(bias - 1 + fraction_bits));
    return sign | (uint64_t)(exponent < max_exponent ? exponent : max_exponent) << fraction_bits |
           bits << 12 >> 12 >> (52 - fraction_bits);
}

/* Returns the sum of three uniform samples from [-1, 1). */
static inline double generate_random_value(void)
{
    static uint64_t state;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (double)((state >> 48) + (state >> 32 & 65535) + (state >> 16 & 65535)) / 32768 - 3;
}

/* Returns `count` elements in host memory, or NULL if the allocation fails. */
static inline char *generate_host_data(const struct array *array, enum fill_pattern pattern,
                                       size_t count)
{
    size_t scalar_size = scalar_formats[array->scalar_type].size;
    double max_dimension = (double)(array->rows > array->columns ? array->rows : array->columns);
    double scale = pattern == FILL_DIAGONALLY_DOMINANT ? 1 / (6 * sqrt(max_dimension))
                   : array->scalar_type == SCALAR_BYTE ? 40
                                                       : 1;
    char *data = calloc(count, get_element_size(array));
    for (size_t i = 0; data && i < count << array->is_complex; i++) {
        double value = pattern == FILL_ONES              ? !(array->is_complex && i % 2)
                       : pattern == FILL_IDENTITY_PIVOTS ? (double)i + 1
                                                         : scale * generate_random_value();
        uint64_t bits = encode_scalar(value, array->scalar_type);
        memcpy(data + i * scalar_size, &bits, scalar_size);
    }
    return data;
}

/* Uploads one period of the pattern, and replicates it on the device. */
static inline cudaError_t fill_device_data(const struct array *array, char *data)
{
    enum { PRIME_PERIOD = 1048573 }; /* so that no stride is in phase with the pattern */
    size_t period = array->fill_pattern == FILL_IDENTITY_PIVOTS ? array->rows : PRIME_PERIOD;
    period = period < array->element_count ? period : array->element_count;
    size_t size = array->element_count * get_element_size(array);
    size_t filled = period * get_element_size(array);
    char *host_data = generate_host_data(array, array->fill_pattern, period);
    cudaError_t error = host_data ? cudaMemcpy(data, host_data, filled, cudaMemcpyHostToDevice)
                                  : cudaErrorMemoryAllocation;
    free(host_data);
    for (; !error && filled < size; filled *= 2)
        error = cudaMemcpy(data + filled, data, filled < size - filled ? filled : size - filled,
                           cudaMemcpyDeviceToDevice);
    return error;
}

static inline cudaError_t set_unit_diagonals(const struct array *array, char *data)
{
    size_t size = get_element_size(array);
    size_t length = array->rows < array->columns ? array->rows : array->columns;
    char *ones = generate_host_data(array, FILL_ONES, length);
    cudaError_t error = ones ? cudaSuccess : cudaErrorMemoryAllocation;
    for (size_t i = 0; !error && i < (array->stride ? array->batch_count : 1); i++)
        error = cudaMemcpy2D(data + i * array->stride * size, (array->ld + 1) * size, ones, size,
                             size, length, cudaMemcpyHostToDevice);
    free(ones);
    return error;
}

static inline cudaError_t create_pointer_array(struct array *array)
{
    size_t size = array->batch_count * sizeof(char *);
    char **pointers = malloc(size);
    for (size_t i = 0; pointers && i < array->batch_count; i++)
        pointers[i] = array->allocation + i * array->stride * get_element_size(array);
    cudaError_t error = pointers ? cudaMalloc(&array->pointer, size) : cudaErrorMemoryAllocation;
    if (!error)
        error = cudaMemcpy(array->pointer, pointers, size, cudaMemcpyHostToDevice);
    free(pointers);
    return error;
}

/* Sets pointer, allocation and backup. A host array is always filled with zeros. */
static inline cudaError_t create_array(struct array *array)
{
    /* Each allocation has an extra byte, so that an empty array has a non-null address. */
    size_t size = array->element_count * get_element_size(array);
    if (array->is_on_host) {
        array->pointer = array->allocation = calloc(size + 1, 1);
        return array->allocation ? cudaSuccess : cudaErrorMemoryAllocation;
    }
    cudaError_t error = cudaMalloc((void **)&array->allocation, array->offset_bytes + size + 1);
    if (error)
        return error;
    char *data = array->allocation + array->offset_bytes;
    error = array->fill_pattern == FILL_ZEROS ? cudaMemset(data, 0, size)
                                              : fill_device_data(array, data);
    if (!error && array->fill_pattern == FILL_DIAGONALLY_DOMINANT)
        error = set_unit_diagonals(array, data);
    if (!error && array->needs_restore && !(error = cudaMalloc((void **)&array->backup, size)))
        error = cudaMemcpy(array->backup, data, size, cudaMemcpyDeviceToDevice);
    array->pointer = array->is_pointer_array ? NULL : data;
    return !error && array->is_pointer_array ? create_pointer_array(array) : error;
}

static inline cudaError_t restore_array(const struct array *array)
{
    return cudaMemcpy(array->allocation + array->offset_bytes, array->backup,
                      array->element_count * get_element_size(array), cudaMemcpyDeviceToDevice);
}

static inline void destroy_array(const struct array *array)
{
    if (array->is_on_host)
        free(array->allocation);
    else
        cudaFree(array->allocation);
    cudaFree(array->backup);
    if (array->is_pointer_array)
        cudaFree(array->pointer);
}
