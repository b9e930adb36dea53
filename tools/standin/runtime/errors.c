/* The CUDA runtime's last error, and the names of its errors. */
#include "labels.h"
#include "tools/standin/runtime/runtime.h"

static thread_local cudaError_t last_error;

void set_last_error(cudaError_t error)
{
    last_error = error;
}

cudaError_t store_int(int *output, int value)
{
    if (output)
        *output = value;
    return require_condition(output, cudaErrorInvalidValue);
}

cudaError_t cudaPeekAtLastError(void)
{
    return blastrace_has_sticky_error() ? cudaErrorIllegalAddress : last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorName(cudaError_t error)
{
#define NAME(label) {label, #label},
    static const struct {
        cudaError_t error;
        const char *name;
    } names[] = {FOR_EACH_cudaError(NAME)};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].error == error)
            return names[i].name;
    return "unrecognized error code";
}

/* Programs match these two strings. Every other error returns its name. */
const char *cudaGetErrorString(cudaError_t error)
{
    if (error == cudaErrorMemoryAllocation)
        return "out of memory";
    return error == cudaSuccess ? "no error" : cudaGetErrorName(error);
}
