/* cuBLAS's functions other than arithmetic: handles, transfers, and the legacy API's helpers. */
#include <stdatomic.h>

#include "labels.h"
#include "tools/standin/handle.h"
#include "tools/standin/routines/entry.h"

#define STATUS cublasStatus_t
#define HANDLE cublasHandle_t
#define INVALID_VALUE CUBLAS_STATUS_INVALID_VALUE

enum { MAX_MATH_MODE = 8 };

/* Process-wide, as in NVIDIA's library. */
static atomic_int legacy_error;

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    return create_handle(handle);
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
    return destroy_handle(handle);
}

DEFINE_GETTER_AND_SETTER(cublasGetStream_v2, cublasSetStream_v2, cudaStream_t, stream, true)
DEFINE_GETTER_AND_SETTER(cublasGetPointerMode_v2, cublasSetPointerMode_v2, cublasPointerMode_t,
                         pointer_mode, value <= CUBLAS_POINTER_MODE_DEVICE)
DEFINE_GETTER_AND_SETTER(cublasGetAtomicsMode, cublasSetAtomicsMode, cublasAtomicsMode_t,
                         atomics_mode, value <= CUBLAS_ATOMICS_ALLOWED)
DEFINE_GETTER_AND_SETTER(cublasGetMathMode, cublasSetMathMode, cublasMath_t, math_mode,
                         (value & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) <=
                             MAX_MATH_MODE)
DEFINE_GETTER_AND_SETTER(cublasGetSmCountTarget, cublasSetSmCountTarget, int, sm_count, value >= 0)

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *, size_t)
{
    return is_handle(handle) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasGetVersion_v2(cublasHandle_t, int *version)
{
    if (!version)
        return INVALID_VALUE;
    *version = 0;
    for (libraryPropertyType type = MAJOR_VERSION; type <= PATCH_LEVEL; type++) {
        int part = 0;
        cublasGetProperty(type, &part);
        *version = *version * 100 + part;
    }
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusName(cublasStatus_t status)
{
#define NAME(label) [label] = #label,
    static const char *const names[] = {FOR_EACH_cublasStatus_t(NAME)};
    return status < sizeof names / sizeof *names && names[status] ? names[status] : "<unknown>";
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return cublasGetStatusName(status);
}

static cublasStatus_t transfer_matrix(bool to_device, int64_t rows, int64_t cols, int64_t size,
                                      const void *source, int64_t source_ld, void *destination,
                                      int64_t destination_ld)
{
    if (rows < 0 || cols < 0 || size <= 0 || source_ld <= 0 || destination_ld <= 0)
        return INVALID_VALUE;
    if (rows == 0 || cols == 0)
        return CUBLAS_STATUS_SUCCESS;
    bool is_copied =
        !blastrace_has_sticky_error() && rows <= min_int64(source_ld, destination_ld) &&
        blastrace_copy_2d(
            (struct pitched_memory){destination, get_strided_size(destination_ld, size, size),
                                    to_device},
            (struct pitched_memory){source, get_strided_size(source_ld, size, size), !to_device},
            get_strided_size(rows, size, size), cols);
    return is_copied ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

/* A vector is a matrix of one row, except that a negative length is treated as a huge one. */
static cublasStatus_t transfer_vector(bool to_device, int64_t n, int64_t size, const void *x,
                                      int64_t incx, void *y, int64_t incy)
{
    cublasStatus_t status = transfer_matrix(to_device, 1, n < 0 ? 0 : n, size, x, incx, y, incy);
    return n < 0 && status != INVALID_VALUE ? CUBLAS_STATUS_MAPPING_ERROR : status;
}

/* The variadic argument is the stream parameter of the Async variants. */
#define DEFINE_TRANSFERS(direction, to_device, suffix, integer, ...)                               \
    cublasStatus_t cublas##direction##Vector##suffix(integer n, integer size, const void *x,       \
                                                     integer incx, void *y, integer incy,          \
                                                     ##__VA_ARGS__)                                \
    {                                                                                              \
        return transfer_vector(to_device, n, size, x, incx, y, incy);                              \
    }                                                                                              \
                                                                                                   \
    cublasStatus_t cublas##direction##Matrix##suffix(integer rows, integer cols, integer size,     \
                                                     const void *a, integer lda, void *b,          \
                                                     integer ldb, ##__VA_ARGS__)                   \
    {                                                                                              \
        return transfer_matrix(to_device, rows, cols, size, a, lda, b, ldb);                       \
    }

#define DEFINE_SET_AND_GET(...)                                                                    \
    DEFINE_TRANSFERS(Set, true, __VA_ARGS__) DEFINE_TRANSFERS(Get, false, __VA_ARGS__)

DEFINE_SET_AND_GET(, int)
DEFINE_SET_AND_GET(_64, int64_t)
DEFINE_SET_AND_GET(Async, int, [[maybe_unused]] cudaStream_t stream)
DEFINE_SET_AND_GET(Async_64, int64_t, [[maybe_unused]] cudaStream_t stream)

void entry_execute_legacy(const struct routine_entry *function, const int64_t *arguments)
{
    legacy_error = entry_execute(function, arguments);
}

cublasStatus_t cublasGetError(void)
{
    return atomic_exchange(&legacy_error, CUBLAS_STATUS_SUCCESS);
}

cublasStatus_t cublasInit(void)
{
    return blastrace_has_sticky_error() ? CUBLAS_STATUS_NOT_INITIALIZED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasShutdown(void)
{
    legacy_error = CUBLAS_STATUS_SUCCESS;
    return CUBLAS_STATUS_SUCCESS;
}

#undef cublasGetVersion
cublasStatus_t cublasGetVersion(int *version)
{
    return cublasGetVersion_v2(nullptr, version);
}

cublasStatus_t cublasSetKernelStream(cudaStream_t)
{
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasAlloc(int n, int elemSize, void **devicePtr)
{
    if (n <= 0 || elemSize <= 0 || !devicePtr)
        return INVALID_VALUE;
    if (blastrace_has_sticky_error())
        return CUBLAS_STATUS_INTERNAL_ERROR;
    *devicePtr = blastrace_allocate(ALLOCATION_DEVICE, (size_t)n * elemSize);
    return *devicePtr ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t cublasFree(void *devicePtr)
{
    bool is_freed =
        !devicePtr || (!blastrace_has_sticky_error() &&
                       blastrace_release(devicePtr, ALLOCATION_DEVICE | ALLOCATION_MANAGED));
    return is_freed ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INTERNAL_ERROR;
}
