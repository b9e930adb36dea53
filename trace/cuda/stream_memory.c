/* Accesses a call's operands with a PTX kernel, a memcpy or directly, by the kind of memory. */
#include "trace/cuda/stream_memory.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "trace/base/clock.h"
#include "trace/base/errno_guard.h"
#include "trace/cuda/driver.h"

static const char kernel_source[] =
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".entry blastrace_store(.param .u64 destination, .param .u32 indirect, "
    ".param .u64 bytes, .param .u32 size) {\n"
    "    .reg .pred is_nonzero;\n"
    "    .reg .u32 number;\n"
    "    .reg .u64 address, value;\n"
    "    ld.param.u64 address, [destination];\n"
    "    ld.param.u32 number, [indirect];\n"
    "    setp.ne.u32 is_nonzero, number, 0;\n"
    "    @is_nonzero ld.global.u64 address, [address];\n"
    "    ld.param.u64 value, [bytes];\n"
    "    ld.param.u32 number, [size];\n"
    "next:\n"
    "    st.global.u8 [address], value;\n"
    "    shr.u64 value, value, 8;\n"
    "    add.u64 address, address, 1;\n"
    "    sub.u32 number, number, 1;\n"
    "    setp.ne.u32 is_nonzero, number, 0;\n"
    "    @is_nonzero bra next;\n"
    "}\n";

static bool launch_store_kernel(const struct cuda_driver *driver, const struct call *call,
                                struct stream_store store)
{
    static struct ptx_kernel ptx = {.source = kernel_source, .name = "blastrace_store"};
    uint32_t is_indirect = store.is_indirect;
    void *parameters[] = {&store.address, &is_indirect, &store.value, &store.size};
    CUstream stream = (CUstream)call->stream;
    CUstreamCaptureMode mode = driver_relax_capture_mode(driver);
    CUfunction kernel = driver_load_kernel(driver, &ptx);
    bool is_launched =
        kernel &&
        driver->cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr) ==
            CUDA_SUCCESS &&
        (!call->function->is_xt || driver->cuStreamSynchronize(stream) == CUDA_SUCCESS);
    driver_restore_capture_mode(driver, mode);
    return is_launched;
}

bool stream_memory_write(const struct call *call, const struct real_api *real,
                         struct stream_store store)
{
    bool (*is_standin_memory)(const void *, size_t) = real->standin_is_device_memory;
    const struct cuda_driver *driver = is_standin_memory ? nullptr : driver_find_with_context();
    uint64_t device_pointer = driver ? driver_get_device_pointer(driver, store.address) : 0;
    if (device_pointer) {
        store.address = device_pointer;
        return launch_store_kernel(driver, call, store);
    }
    void *address = (void *)store.address;
    if (is_standin_memory && store.is_indirect)
        address = is_standin_memory(address, sizeof address) ? *(void **)address : nullptr;
    /* cublasXt also accepts host memory, and is synchronous, so it no longer uses it. */
    bool is_safe = address && (is_standin_memory ? is_standin_memory(address, store.size)
                                                 : call->function->is_xt && call->status == 0);
    if (is_safe)
        memcpy(address, &store.value, store.size);
    return is_safe;
}

static void sleep_uninterrupted(void *delay_ns)
{
    PRESERVE_ERRNO();
    for (uint64_t now_ns = clock_get_ns(), end_ns = now_ns + (uintptr_t)delay_ns; now_ns < end_ns;
         now_ns = clock_get_ns())
        clock_sleep_ns(end_ns - now_ns);
}

void stream_enqueue_delay(const struct call *call, uint64_t delay_ns)
{
    /* Use a host function: the display watchdog would kill a spinning kernel and its context. */
    const struct cuda_driver *driver = api_uses_gpu(call->function) && !call->function->is_xt
                                           ? driver_find_with_context()
                                           : nullptr;
    if (!driver || driver->cuLaunchHostFunc((CUstream)call->stream, sleep_uninterrupted,
                                            (void *)delay_ns) != CUDA_SUCCESS)
        sleep_uninterrupted((void *)delay_ns);
}

bool stream_memory_read(const struct call *call, void *destination, uint64_t source_address,
                        size_t size)
{
    const struct cuda_driver *driver = driver_find_with_context();
    uint64_t device_pointer = driver ? driver_get_device_pointer(driver, source_address) : 0;
    if (!device_pointer) /* a system call, so that an invalid address cannot crash */
        return process_vm_readv(getpid(), &(struct iovec){destination, size}, 1,
                                &(struct iovec){(void *)source_address, size}, 1,
                                0) == (ssize_t)size;
    CUstream stream = (CUstream)call->stream;
    CUstreamCaptureMode mode = driver_relax_capture_mode(driver);
    bool is_read =
        !driver_may_be_capturing(driver, call->stream) &&
        driver->cuMemcpyDtoHAsync_v2(destination, device_pointer, size, stream) == CUDA_SUCCESS &&
        driver->cuStreamSynchronize(stream) == CUDA_SUCCESS;
    driver_restore_capture_mode(driver, mode);
    return is_read;
}
