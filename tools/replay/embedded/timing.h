/*
 * Error checks and timing for the program that --emit-c writes. --emit-c copies this file from the
 * first #include on, so it must be valid C11.
 */
#pragma once

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

static int exit_status;

/* On failure, returns from the current function, so that the remaining calls still run. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        int status_ = (int)(call);                                                                 \
        if (status_ != 0) {                                                                        \
            printf("line %d: %s returned %d\n", __LINE__, #call, status_);                         \
            exit_status = 1;                                                                       \
            return;                                                                                \
        }                                                                                          \
    } while (0)

static cudaEvent_t start_event, stop_event;

static inline cudaError_t start_timer(void)
{
    cudaError_t error = start_event ? cudaSuccess : cudaEventCreate(&start_event);
    if (!error && !stop_event)
        error = cudaEventCreate(&stop_event);
    return error ? error : cudaEventRecord(start_event, 0);
}

/* Lowers *min_ms to the elapsed time, which includes a few microseconds of event overhead. */
static inline cudaError_t stop_timer(float *min_ms)
{
    float elapsed_ms = 0;
    cudaError_t error = cudaEventRecord(stop_event, 0);
    if (!error)
        error = cudaDeviceSynchronize();
    if (!error)
        error = cudaEventElapsedTime(&elapsed_ms, start_event, stop_event);
    *min_ms = elapsed_ms < *min_ms ? elapsed_ms : *min_ms;
    return error;
}

/* Returns the first nonzero devInfo of the batch, or 0; or the error of a failed cudaMemcpy. */
static inline int read_dev_info(const int *dev_info, size_t count)
{
    int info = 0;
    int error = 0;
    for (size_t i = 0; i < count && !info && !error; i++)
        error = cudaMemcpy(&info, dev_info + i, sizeof info, cudaMemcpyDeviceToHost);
    return error ? error : info;
}
