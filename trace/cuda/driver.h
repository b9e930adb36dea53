/*
 * Access to the CUDA driver that the program has loaded. blastrace never loads or initializes it.
 */
#pragma once

#include <cuda.h>
#include <stdint.h>

/* Listed by exported name, so that the macros of a newer cuda.h cannot select newer versions. */
#define DRIVER_FUNCTIONS(X) X(cuDriverGetVersion) DRIVER_FUNCTIONS_AFTER_INIT(X)
#define DRIVER_FUNCTIONS_AFTER_INIT(X)                                                             \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetName)                                                                             \
    X(cuDevicePrimaryCtxGetState)                                                                  \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuDevicePrimaryCtxRelease_v2)                                                                \
    X(cuCtxGetCurrent)                                                                             \
    X(cuCtxGetDevice)                                                                              \
    X(cuCtxGetId)                                                                                  \
    X(cuThreadExchangeStreamCaptureMode)                                                           \
    X(cuStreamIsCapturing)                                                                         \
    X(cuGraphNodeGetType)                                                                          \
    X(cuEventCreate)                                                                               \
    X(cuEventRecord)                                                                               \
    X(cuEventQuery)                                                                                \
    X(cuEventElapsedTime)                                                                          \
    X(cuPointerGetAttribute)                                                                       \
    X(cuPointerGetAttributes)                                                                      \
    X(cuMemGetInfo_v2)                                                                             \
    X(cuMemHostRegister_v2)                                                                        \
    X(cuMemHostGetDevicePointer_v2)                                                                \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleGetFunction)                                                                         \
    X(cuLibraryLoadData)                                                                           \
    X(cuLibraryGetGlobal)                                                                          \
    X(cuMemGetAddressRange_v2)                                                                     \
    X(cuLibraryGetKernel)                                                                          \
    X(cuLaunchHostFunc)                                                                            \
    X(cuMemcpyDtoHAsync_v2)                                                                        \
    X(cuStreamSynchronize)                                                                         \
    X(cuLaunchKernel)                                                                              \
    X(cuGetErrorName)

struct cuda_driver {
#define MEMBER(name) typeof(name) *(name);
    DRIVER_FUNCTIONS(MEMBER)
#undef MEMBER
};

/* Returns nullptr if the program has not loaded libcuda. */
const struct cuda_driver *driver_find(void);
/* Returns nullptr unless the calling thread has a current CUDA context. */
const struct cuda_driver *driver_find_with_context(void);

/*
 * A kernel of blastrace. It is loaded as a CUlibrary, so it is valid in every context, even after a
 * device reset.
 */
struct ptx_kernel {
    const char *source;
    const char *name;
    CUlibrary _Atomic library;
    CUkernel _Atomic kernel;
};

/* Loads the kernel on first use. Returns nullptr on failure. */
CUfunction driver_load_kernel(const struct cuda_driver *driver, struct ptx_kernel *ptx);

/* Also returns true if cuStreamIsCapturing fails, as nothing may be enqueued then either. */
bool driver_may_be_capturing(const struct cuda_driver *driver, uint64_t stream);
/* Whether the stream is being captured, and no error has invalidated the capture. */
bool driver_is_capture_active(const struct cuda_driver *driver, uint64_t stream);
/*
 * Sets CU_STREAM_CAPTURE_MODE_RELAXED on this thread, so that our queries and allocations cannot
 * invalidate any thread's stream capture. Returns the mode to restore.
 */
CUstreamCaptureMode driver_relax_capture_mode(const struct cuda_driver *driver);
void driver_restore_capture_mode(const struct cuda_driver *driver, CUstreamCaptureMode mode);
/* Returns the current context's device pointer for the address, or 0 if it is not accessible. */
uint64_t driver_get_device_pointer(const struct cuda_driver *driver, uint64_t address);
