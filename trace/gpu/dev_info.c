/* The devInfo kernel, and each context's ring of results in pinned host memory. */
#include "trace/gpu/dev_info.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "trace/cuda/inspect.h"
#include "trace/events/accounting.h"
#include "trace/events/snapshot_trigger.h"
#include "trace/events/warnings.h"
#include "trace/events/writer.h"
#include "trace/gpu/contexts.h"

/* At the collector's poll interval, SLOT_COUNT allows over half a million calls per second. */
enum { SLOT_COUNT = 1 << 14, MAX_BLOCK_THREADS = 1024 };
#define NO_RESULT UINT64_MAX

/*
 * Runs as one block. The result has the first nonzero info in its low 32 bits and that info's index
 * in its high 32 bits, or is 0 if all infos are 0.
 */
static const char kernel_source[] =
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".entry blastrace_dev_info(.param .u64 infos, .param .u32 count, .param .u64 result) {\n"
    "    .shared .u32 block_first;\n"
    "    .reg .pred is_done, failed, is_follower;\n"
    "    .reg .u32 index, step, end, info, first;\n"
    "    .reg .u64 base, address, packed;\n"
    "    ld.param.u64 base, [infos];\n"
    "    ld.param.u32 end, [count];\n"
    "    mov.u32 index, %tid.x;\n"
    "    mov.u32 step, %ntid.x;\n"
    "    mov.u32 first, end;\n"
    "    setp.ne.u32 is_follower, index, 0;\n"
    "    @!is_follower st.shared.u32 [block_first], end;\n"
    "    bar.sync 0;\n"
    "next:\n"
    "    mad.wide.u32 address, index, 4, base;\n"
    "    ld.global.u32 info, [address];\n"
    "    setp.ne.u32 failed, info, 0;\n"
    "    @failed min.u32 first, first, index;\n"
    "    add.u32 index, index, step;\n"
    "    setp.ge.u32 is_done, index, end;\n"
    "    @!is_done bra next;\n"
    "    red.shared.min.u32 [block_first], first;\n"
    "    bar.sync 0;\n"
    "    @is_follower ret;\n"
    "    ld.shared.u32 first, [block_first];\n"
    "    setp.lt.u32 failed, first, end;\n"
    "    mad.wide.u32 address, first, 4, base;\n"
    "    mov.u64 packed, 0;\n"
    "    @failed ld.global.u32 info, [address];\n"
    "    @failed mov.b64 packed, {info, first};\n"
    "    ld.param.u64 address, [result];\n"
    "    st.global.u64 [address], packed;\n"
    "}\n";

struct dev_info_buffer {
    /*
     * Registered with cuMemHostRegister: unlike memory that the driver allocates, it stays mapped
     * when the context is destroyed.
     */
    _Atomic uint64_t results[SLOT_COUNT];
    _Atomic uint64_t call_ids[SLOT_COUNT]; /* 0 in a free slot */
    _Atomic uint64_t context_id;
    CUfunction kernel; /* nullptr if it could not be loaded */
    CUdeviceptr device_results;
    _Atomic uint64_t requested_count;
    _Atomic uint64_t completed_count;
};

static struct dev_info_buffer *create_buffer(void)
{
    struct dev_info_buffer *buffer =
        mmap(nullptr, sizeof *buffer, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED)
        return nullptr;
    memset(buffer->results, 0xff, sizeof buffer->results);
    buffer->context_id = UINT64_MAX;
    return buffer;
}

static void attach_to_context(struct dev_info_buffer *buffer, const struct cuda_driver *driver)
{
    CUmodule module = nullptr;
    CUstreamCaptureMode mode = driver_relax_capture_mode(driver);
    buffer->kernel = nullptr;
    CUresult result = driver->cuMemHostRegister_v2(buffer->results, sizeof buffer->results,
                                                   CU_MEMHOSTREGISTER_DEVICEMAP);
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)
        result = driver->cuMemHostGetDevicePointer_v2(&buffer->device_results, buffer->results, 0);
    if (result == CUDA_SUCCESS)
        result = driver->cuModuleLoadData(&module, kernel_source);
    if (result == CUDA_SUCCESS)
        result = driver->cuModuleGetFunction(&buffer->kernel, module, "blastrace_dev_info");
    driver_restore_capture_mode(driver, mode);
    const char *name = nullptr;
    if (result != CUDA_SUCCESS)
        trace_warning_report("devInfo is not collected, because the CUDA driver returned %s, so a "
                             "failed factorization appears as a success.",
                             driver->cuGetErrorName(result, &name) == CUDA_SUCCESS ? name
                                                                                   : "an error");
}

static struct dev_info_buffer *get_buffer(struct cuda_context *context)
{
    if (!context->dev_info_buffer || context->dev_info_buffer->context_id != context->id) {
        pthread_mutex_lock(&context->lock);
        if (!context->dev_info_buffer)
            context->dev_info_buffer = create_buffer();
        if (context->dev_info_buffer && context->dev_info_buffer->context_id != context->id) {
            attach_to_context(context->dev_info_buffer, context->driver);
            context->dev_info_buffer->context_id = context->id;
        }
        pthread_mutex_unlock(&context->lock);
    }
    return context->dev_info_buffer && context->dev_info_buffer->kernel ? context->dev_info_buffer
                                                                        : nullptr;
}

void dev_info_prepare_context(void)
{
    struct cuda_context *context = contexts_get_current();
    if (context)
        get_buffer(context);
}

static uint32_t get_info_count(const struct call *call)
{
    /* potrsBatched has one info for the whole batch, as it cannot fail for a single matrix. */
    int64_t batch_count = call_get_integer(call, KEY_BATCH_COUNT, 1);
    return batch_count == 1 || strstr(call->function->name, "potrs") ? 1
                                                                     : MIN(batch_count, INT32_MAX);
}

/*
 * Returns 0 for an invalid address. The routine may never have accessed it, and a fault in our
 * kernel would cause a sticky CUDA error.
 */
static CUdeviceptr get_device_pointer(const struct cuda_driver *driver, const int32_t *address)
{
    return (uintptr_t)address % sizeof *address
               ? 0
               : driver_get_device_pointer(driver, (uintptr_t)address);
}

static void launch_read_kernel(struct dev_info_buffer *buffer, const struct cuda_driver *driver,
                               const struct call *call, CUdeviceptr infos, uint32_t count)
{
    size_t slot = buffer->requested_count++ % SLOT_COUNT;
    CUdeviceptr result = buffer->device_results + slot * sizeof *buffer->results;
    bool has_slot =
        atomic_compare_exchange_strong(&buffer->call_ids[slot], &(uint64_t){}, call->id);
    if (has_slot &&
        driver->cuLaunchKernel(buffer->kernel, 1, 1, 1, MIN(count, MAX_BLOCK_THREADS), 1, 1, 0,
                               (CUstream)call->stream, (void *[]){&infos, &count, &result},
                               nullptr) == CUDA_SUCCESS)
        return;
    if (has_slot)
        buffer->call_ids[slot] = 0;
    buffer->completed_count++;
    trace_warning_report(
        "The devInfo of some calls could not be collected, so their failures are not reported.");
}

void dev_info_enqueue_read(const struct call *call)
{
    const int32_t *infos = call_get_address(call, KEY_DEV_INFO);
    struct cuda_context *context =
        infos && inspect_has_work(call) ? contexts_get_current() : nullptr;
    if (!context)
        return;
    if (driver_may_be_capturing(context->driver, call->stream)) {
        trace_warning_report("devInfo is not collected in CUDA graphs, so a factorization that "
                             "fails in a graph replay appears as a success.");
        return;
    }
    uint32_t count = get_info_count(call);
    CUdeviceptr device_infos = get_device_pointer(context->driver, infos);
    if (!device_infos || (count > 1 && !get_device_pointer(context->driver, infos + count - 1)))
        return;
    struct dev_info_buffer *buffer = get_buffer(context);
    if (buffer)
        launch_read_kernel(buffer, context->driver, call, device_infos, count);
}

static void write_dev_info_event(uint64_t call_id, int32_t info, uint32_t batch_index)
{
    union value values[DEV_INFO_FIELD_COUNT] = {
        [DEV_INFO_pid].i = own_process_state->pid,
        [DEV_INFO_call_id].u = call_id,
        [DEV_INFO_info].i = info,
        [DEV_INFO_batch_index].u = batch_index,
    };
    accounting_write_detail(builtin_events[EVENT_DEV_INFO], values);
    if (current_retention_state && info != 0)
        snapshot_trigger_on_dev_info(call_id, info);
}

void dev_info_read_from_standin(const struct call *call, const struct real_api *real)
{
    const int32_t *infos = call_get_address(call, KEY_DEV_INFO);
    uint32_t count = inspect_has_work(call) ? get_info_count(call) : 0;
    if (!infos || count == 0 || !real->standin_is_device_memory(infos, count * sizeof *infos))
        return;
    uint32_t failed_index = 0;
    while (failed_index < count && infos[failed_index] == 0)
        failed_index++;
    write_dev_info_event(call->id, failed_index < count ? infos[failed_index] : 0,
                         failed_index < count ? failed_index : 0);
}

static size_t collect_buffer(struct dev_info_buffer *buffer)
{
    /* Start at the oldest slot, so that events are written in call order. */
    uint64_t oldest_slot = buffer->completed_count;
    for (size_t i = 0; i < SLOT_COUNT && buffer->completed_count < buffer->requested_count; i++) {
        size_t slot = (oldest_slot + i) % SLOT_COUNT;
        uint64_t call_id = buffer->call_ids[slot];
        uint64_t result = call_id ? buffer->results[slot] : NO_RESULT;
        if (result == NO_RESULT)
            continue;
        write_dev_info_event(call_id, (int32_t)result, result >> 32);
        buffer->results[slot] = NO_RESULT;
        buffer->call_ids[slot] = 0;
        buffer->completed_count++;
    }
    uint64_t completed_count = buffer->completed_count;
    return buffer->requested_count - completed_count;
}

size_t dev_info_collect(void)
{
    size_t pending_count = 0;
    for (const struct cuda_context *context = contexts_get_first(); context;
         context = context->next)
        pending_count += context->dev_info_buffer ? collect_buffer(context->dev_info_buffer) : 0;
    return pending_count;
}
