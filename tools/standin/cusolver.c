/* cuSOLVER's functions other than arithmetic: handles, and the settings of its algorithms. */
#include <cusolverDn.h>

#include "tools/standin/handle.h"

#define STATUS cusolverStatus_t
#define HANDLE cusolverDnHandle_t
#define INVALID_VALUE CUSOLVER_STATUS_INVALID_VALUE

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle)
{
    int status = create_handle(handle);
#if CUSOLVER_VERSION >= 11500
    if (status == SUCCESS)
        cusolverDnSetDeterministicMode(*handle, CUSOLVER_DETERMINISTIC_RESULTS);
#endif
    return status;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle)
{
    return destroy_handle(handle);
}

DEFINE_GETTER_AND_SETTER(cusolverDnGetStream, cusolverDnSetStream, cudaStream_t, stream, true)
#if CUSOLVER_VERSION >= 11500
DEFINE_GETTER_AND_SETTER(cusolverDnGetDeterministicMode, cusolverDnSetDeterministicMode,
                         cusolverDeterministicMode_t, deterministic_mode,
                         value == CUSOLVER_DETERMINISTIC_RESULTS ||
                             value == CUSOLVER_ALLOW_NON_DETERMINISTIC_RESULTS)
#endif

cusolverStatus_t cusolverGetVersion(int *version)
{
    int parts[PATCH_LEVEL + 1];
    for (libraryPropertyType type = MAJOR_VERSION; type <= PATCH_LEVEL; type++)
        cusolverGetProperty(type, &parts[type]);
    if (version)
        *version = parts[MAJOR_VERSION] * 1000 + parts[MINOR_VERSION] * 100 + parts[PATCH_LEVEL];
    return version ? CUSOLVER_STATUS_SUCCESS : INVALID_VALUE;
}

/* LAPACK has one algorithm for each routine and runs to full accuracy, so settings are ignored. */
static cusolverStatus_t validate_settings(const void *settings)
{
    return is_handle(settings) ? CUSOLVER_STATUS_SUCCESS : INVALID_VALUE;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DEFINE_CREATE_AND_DESTROY(Name, type)                                                      \
    cusolverStatus_t cusolverDnCreate##Name(type *settings)                                        \
    {                                                                                              \
        return create_handle(settings);                                                            \
    }                                                                                              \
                                                                                                   \
    cusolverStatus_t cusolverDnDestroy##Name(type settings)                                        \
    {                                                                                              \
        destroy_handle(settings);                                                                  \
        return CUSOLVER_STATUS_SUCCESS;                                                            \
    }

#define DEFINE_NO_OP_SETTER(method, name, type)                                                    \
    cusolverStatus_t cusolverDnX##method##name(method##Info_t settings, type value)                \
    {                                                                                              \
        (void)value;                                                                               \
        return validate_settings(settings);                                                        \
    }

/* LAPACK runs no Jacobi sweep, so the sweep count and the residual are 0. */
#define DEFINE_ZERO_GETTER(method, name, type)                                                     \
    cusolverStatus_t cusolverDnX##method##name(HANDLE handle, method##Info_t settings,             \
                                               type *value)                                        \
    {                                                                                              \
        if (!is_handle(handle) || !value)                                                          \
            return value ? CUSOLVER_STATUS_NOT_INITIALIZED : INVALID_VALUE;                        \
        *value = 0;                                                                                \
        return validate_settings(settings);                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_JACOBI_INFO(Method, method)                                                         \
    DEFINE_CREATE_AND_DESTROY(Method##Info, method##Info_t)                                        \
    DEFINE_NO_OP_SETTER(method, SetTolerance, double)                                              \
    DEFINE_NO_OP_SETTER(method, SetMaxSweeps, int)                                                 \
    DEFINE_NO_OP_SETTER(method, SetSortEig, int)                                                   \
    DEFINE_ZERO_GETTER(method, GetResidual, double)                                                \
    DEFINE_ZERO_GETTER(method, GetSweeps, int)

DEFINE_JACOBI_INFO(Syevj, syevj)
DEFINE_JACOBI_INFO(Gesvdj, gesvdj)
DEFINE_CREATE_AND_DESTROY(Params, cusolverDnParams_t)

cusolverStatus_t cusolverDnSetAdvOptions(cusolverDnParams_t params, cusolverDnFunction_t,
                                         cusolverAlgMode_t)
{
    return validate_settings(params);
}
