/* Error handling that the files of the emulated CUDA runtime share. */
#pragma once

#include <cuda_runtime_api.h>

#include "tools/standin/device/device.h"

/* Sets this thread's result of cudaGetLastError. */
void set_last_error(cudaError_t error);
/* Returns the sticky error if there is one, or the error for an invalid stream. */
cudaError_t check_stream(cudaStream_t stream);
/* Returns cudaErrorInvalidValue if output is null. */
cudaError_t store_int(int *output, int value);
cudaError_t get_device_properties(struct cudaDeviceProp *properties, int device);

static inline cudaError_t check_context(void)
{
    return check_stream(nullptr);
}

/* Returns error, and makes it the last error, unless condition holds. */
static inline cudaError_t require_condition(bool condition, cudaError_t error)
{
    if (condition)
        return cudaSuccess;
    set_last_error(error);
    return error;
}

#define RETURN_IF_ERROR(expression)                                                                \
    do {                                                                                           \
        cudaError_t expression_error = (expression);                                               \
        if (expression_error != cudaSuccess)                                                       \
            return expression_error;                                                               \
    } while (0)
