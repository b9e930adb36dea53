/* Resolves the driver API in the program's libcuda, and wraps common queries. */
#include "trace/cuda/driver.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "trace/loader/dlerror_guard.h"
#include "trace/loader/loaded_objects.h"

#define DRIVER_SONAME "libcuda.so.1"

static struct cuda_driver *load_driver(void)
{
    /* The handle is never closed, so the function pointers stay valid. */
    void *library = dlopen(DRIVER_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    struct cuda_driver *driver = library ? malloc(sizeof *driver) : nullptr;
    bool is_complete = driver;
#define RESOLVE(name) is_complete = is_complete && (driver->name = dlsym(library, #name));
    DRIVER_FUNCTIONS(RESOLVE)
#undef RESOLVE
    if (is_complete)
        return driver;
    free(driver);
    return nullptr;
}

const struct cuda_driver *driver_find(void)
{
    static struct cuda_driver *_Atomic cached_driver;
    struct loaded_object object;
    if (cached_driver || !loaded_objects_find_by_soname(DRIVER_SONAME, &object))
        return cached_driver;
    /*
     * No mutex: its holder could wait for the loader's lock while a constructor waits for the
     * mutex.
     */
    PRESERVE_DLERROR();
    struct cuda_driver *loaded = load_driver();
    if (!atomic_compare_exchange_strong(&cached_driver, &(struct cuda_driver *){nullptr}, loaded))
        free(loaded);
    return cached_driver;
}

const struct cuda_driver *driver_find_with_context(void)
{
    const struct cuda_driver *driver = driver_find();
    CUcontext context = nullptr;
    return driver && driver->cuCtxGetCurrent(&context) == CUDA_SUCCESS && context ? driver
                                                                                  : nullptr;
}

CUfunction driver_load_kernel(const struct cuda_driver *driver, struct ptx_kernel *ptx)
{
    /* If two threads race, both use the library that was stored first. */
    CUlibrary library = nullptr;
    if (!ptx->library && driver->cuLibraryLoadData(&library, ptx->source, nullptr, nullptr, 0,
                                                   nullptr, nullptr, 0) == CUDA_SUCCESS)
        atomic_compare_exchange_strong(&ptx->library, &(CUlibrary){nullptr}, library);
    CUkernel kernel = ptx->kernel;
    if (!kernel && ptx->library &&
        driver->cuLibraryGetKernel(&kernel, ptx->library, ptx->name) == CUDA_SUCCESS)
        ptx->kernel = kernel;
    return (CUfunction)kernel;
}

bool driver_may_be_capturing(const struct cuda_driver *driver, uint64_t stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return driver->cuStreamIsCapturing((CUstream)stream, &status) != CUDA_SUCCESS ||
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool driver_is_capture_active(const struct cuda_driver *driver, uint64_t stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return driver->cuStreamIsCapturing((CUstream)stream, &status) == CUDA_SUCCESS &&
           status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

CUstreamCaptureMode driver_relax_capture_mode(const struct cuda_driver *driver)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver->cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

void driver_restore_capture_mode(const struct cuda_driver *driver, CUstreamCaptureMode mode)
{
    driver->cuThreadExchangeStreamCaptureMode(&mode);
}

uint64_t driver_get_device_pointer(const struct cuda_driver *driver, uint64_t address)
{
    CUdeviceptr device_pointer = 0;
    CUresult result = driver->cuPointerGetAttribute(&device_pointer,
                                                    CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address);
    return result == CUDA_SUCCESS ? device_pointer : 0;
}
