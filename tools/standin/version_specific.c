/* What differs between CUDA 12 and CUDA 13. It is compiled for each library of each RELEASE. */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cusolverDn.h>

#include "tools/standin/device/device.h"
#include "tools/standin/runtime/runtime.h"

/* A release other than that of the headers reports version RELEASE.0. */
#define IS_OWN_RELEASE (RELEASE == CUDART_VERSION / 1000)
#define RUNTIME_VERSION (IS_OWN_RELEASE ? CUDART_VERSION : RELEASE * 1000)

#ifdef IS_cudart

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion)
{
    return store_int(runtimeVersion, RUNTIME_VERSION);
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    return store_int(driverVersion, RUNTIME_VERSION);
}

/* struct cudaDeviceProp has a different layout in the other release. */
#if IS_OWN_RELEASE
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    return get_device_properties(prop, device);
}
#endif

#else

/* The preload looks these up to detect the stand-in, and to test whether it may read an address. */
const bool blastrace_standin = true;

bool blastrace_standin_owns(const void *address, size_t size)
{
    return blastrace_get_allocation_kind(address, size) & ALLOCATION_ANY_MEMORY;
}

#ifdef IS_cusolver
enum { MAJOR = RELEASE - 1, MINOR = CUSOLVER_VER_MINOR, PATCH = CUSOLVER_VER_PATCH };
#else
enum { MAJOR = RELEASE, MINOR = CUBLAS_VER_MINOR, PATCH = CUBLAS_VER_PATCH };
#endif

static const int version[] = {MAJOR, IS_OWN_RELEASE ? MINOR : 0, IS_OWN_RELEASE ? PATCH : 0};

static bool get_property(libraryPropertyType type, int *value)
{
    if (type > PATCH_LEVEL || !value)
        return false;
    *value = version[type];
    return true;
}

#endif

#ifdef IS_cublas

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value)
{
    return get_property(type, value) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

size_t cublasGetCudartVersion(void)
{
    return RUNTIME_VERSION;
}

#elif defined IS_cublasLt

cublasStatus_t cublasLtGetProperty(libraryPropertyType type, int *value)
{
    return get_property(type, value) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

#elif defined IS_cusolver

cusolverStatus_t cusolverGetProperty(libraryPropertyType type, int *value)
{
    return get_property(type, value) ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}

#endif
