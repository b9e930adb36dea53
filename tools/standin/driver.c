/*
 * Replaces libcuda.so.1 only to report that the driver API is unsupported. A statically linked CUDA
 * runtime cannot be interposed, but calls cuGetProcAddress at its first use.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

#include "tools/standin/device/device.h"
#include "trace/cuda/driver.h"

/* Uses another C identifier, to avoid a conflict with the prototype in cuda.h. */
#define EXPORT_AS(name, function)                                                                  \
    CUresult exported_##name(void) __asm__(#name) __attribute__((alias(#function)));

static CUresult exit_on_static_runtime(void)
{
    Dl_info object = {.dli_fname = program_invocation_name};
    char remedy[1024];
    dladdr(__builtin_return_address(0), &object);
    snprintf(remedy, sizeof remedy,
             "%s uses one, which is nvcc's default. Link it with -cudart shared.",
             object.dli_fname);
    blastrace_exit_unsupported("support for a statically linked CUDA runtime", remedy);
}

static CUresult exit_on_driver_api(void)
{
    blastrace_exit_needs_gpu("cuInit");
}

static CUresult return_not_initialized(void)
{
    return CUDA_ERROR_NOT_INITIALIZED;
}

/* Newer runtimes call this first, and fail silently if the driver is too old for them. */
CUresult cuDriverGetVersion(int *driverVersion)
{
    if (!driverVersion)
        return CUDA_ERROR_INVALID_VALUE;
    *driverVersion = 13000;
    return CUDA_SUCCESS;
}

EXPORT_AS(cuGetProcAddress, exit_on_static_runtime)
EXPORT_AS(cuGetProcAddress_v2, exit_on_static_runtime)
EXPORT_AS(cuInit, exit_on_driver_api)

/* Without these, the preload would look for them again at every call. */
#define EXPORT_NOT_INITIALIZED(name) EXPORT_AS(name, return_not_initialized)
DRIVER_FUNCTIONS_AFTER_INIT(EXPORT_NOT_INITIALIZED)
