/* The PTX kernel that searches an operand for NaN and Inf, and its launch. */
#include "trace/numerics/device_scan.h"

#include <stdatomic.h>
#include <sys/param.h>

#include "trace/cuda/driver.h"

enum { BLOCK_THREADS = 256, MAX_BLOCKS = 4096 };

/*
 * Each launch has a higher launch_id, and raises blastrace_found to it if it finds a non-finite
 * value. So that variable never needs clearing, and a launch from another thread can only cause an
 * unnecessary host scan.
 */
static const char kernel_source[] =
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .global .align 8 .u64 blastrace_found = 0;\n"
    ".visible .entry blastrace_scan(.param .u64 address, .param .u64 size, .param .u64 mask,\n"
    "    .param .u64 length, .param .u64 columns, .param .u64 batch_count,\n"
    "    .param .u64 column_stride, .param .u64 batch_stride, .param .u64 launch_id) {\n"
    "    .reg .pred condition;\n"
    "    .reg .u32 block, blocks, thread, threads;\n"
    "    .reg .u64 index, step, count, pointer, line, batch, offset;\n"
    "    .reg .u64 value, bytes, bits, rows, lines;\n"
    "    mov.u32 block, %ctaid.x;\n"
    "    mov.u32 blocks, %nctaid.x;\n"
    "    mov.u32 thread, %tid.x;\n"
    "    mov.u32 threads, %ntid.x;\n"
    "    mad.lo.u32 thread, block, threads, thread;\n"
    "    cvt.u64.u32 index, thread;\n"
    "    mul.wide.u32 step, blocks, threads;\n"
    "    ld.param.u64 bytes, [size];\n"
    "    ld.param.u64 bits, [mask];\n"
    "    ld.param.u64 rows, [length];\n"
    "    ld.param.u64 lines, [columns];\n"
    "    ld.param.u64 count, [batch_count];\n"
    "    mul.lo.u64 count, count, lines;\n"
    "    mul.lo.u64 count, count, rows;\n"
    "next:\n"
    "    setp.ge.u64 condition, index, count;\n"
    "    @condition ret;\n"
    "    ld.param.u64 pointer, [address];\n"
    "    div.u64 line, index, rows;\n"
    "    rem.u64 offset, index, rows;\n"
    "    mad.lo.u64 pointer, offset, bytes, pointer;\n"
    "    div.u64 batch, line, lines;\n"
    "    rem.u64 line, line, lines;\n"
    "    ld.param.u64 offset, [column_stride];\n"
    "    mad.lo.u64 pointer, line, offset, pointer;\n"
    "    ld.param.u64 offset, [batch_stride];\n"
    "    mad.lo.u64 pointer, batch, offset, pointer;\n"
    "    setp.eq.u64 condition, bytes, 1;\n"
    "    @condition ld.global.u8 value, [pointer];\n"
    "    setp.eq.u64 condition, bytes, 2;\n"
    "    @condition ld.global.u16 value, [pointer];\n"
    "    setp.eq.u64 condition, bytes, 4;\n"
    "    @condition ld.global.u32 value, [pointer];\n"
    "    setp.eq.u64 condition, bytes, 8;\n"
    "    @condition ld.global.u64 value, [pointer];\n"
    "    add.u64 index, index, step;\n"
    "    and.b64 value, value, bits;\n"
    "    setp.ne.u64 condition, value, bits;\n"
    "    @condition bra next;\n"
    "    ld.param.u64 value, [launch_id];\n"
    "    red.global.max.u64 [blastrace_found], value;\n"
    "    ret;\n"
    "}\n";

/* A memcpy from an invalid address only fails, but a kernel's read causes a sticky CUDA error. */
static bool is_allocated(const struct cuda_driver *driver, uint64_t address, uint64_t end_address)
{
    while (address < end_address) {
        CUdeviceptr base = 0;
        size_t size = 0;
        if (driver_get_device_pointer(driver, address) != address ||
            driver->cuMemGetAddressRange_v2(&base, &size, address) != CUDA_SUCCESS ||
            base + size <= address)
            return false;
        address = base + size;
    }
    return true;
}

static bool run_scan_kernel(const struct cuda_driver *driver, CUstream stream,
                            struct scan_layout layout)
{
    static struct ptx_kernel ptx = {.source = kernel_source, .name = "blastrace_scan"};
    static _Atomic uint64_t last_launch_id;
    uint64_t launch_id = atomic_fetch_add(&last_launch_id, 1) + 1;
    uint64_t found_launch_id = launch_id;
    CUdeviceptr found_address = 0;
    void *parameters[] = {&layout.address,       &layout.value_size,   &layout.non_finite_mask,
                          &layout.column_length, &layout.column_count, &layout.batch_count,
                          &layout.column_stride, &layout.batch_stride, &launch_id};
    uint64_t value_count = layout.column_length * layout.column_count * layout.batch_count;
    unsigned block_count = MIN(howmany(value_count, BLOCK_THREADS), MAX_BLOCKS);
    CUfunction kernel = driver_load_kernel(driver, &ptx);
    return kernel &&
           driver->cuLibraryGetGlobal(&found_address, nullptr, ptx.library, "blastrace_found") ==
               CUDA_SUCCESS &&
           driver->cuLaunchKernel(kernel, block_count, 1, 1, BLOCK_THREADS, 1, 1, 0, stream,
                                  parameters, nullptr) == CUDA_SUCCESS &&
           driver->cuMemcpyDtoHAsync_v2(&found_launch_id, found_address, sizeof found_launch_id,
                                        stream) == CUDA_SUCCESS &&
           driver->cuStreamSynchronize(stream) == CUDA_SUCCESS && found_launch_id < launch_id;
}

bool device_scan_is_all_finite(const struct call *call, struct scan_layout layout,
                               uint64_t end_address)
{
    const struct cuda_driver *driver = driver_find_with_context();
    if (!driver || layout.address % layout.value_size != 0)
        return false;
    CUstreamCaptureMode mode = driver_relax_capture_mode(driver);
    bool is_finite = !driver_may_be_capturing(driver, call->stream) &&
                     is_allocated(driver, layout.address, end_address) &&
                     run_scan_kernel(driver, (CUstream)call->stream, layout);
    driver_restore_capture_mode(driver, mode);
    return is_finite;
}
