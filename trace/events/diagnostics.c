/* Writes the events blastrace:misplaced_scalar and blastrace:device_state. */
#include "trace/events/diagnostics.h"

#include <cublasLt.h>
#include <stdio.h>

#include "trace/base/attributes.h"
#include "trace/cuda/driver.h"
#include "trace/cuda/inspect.h"
#include "trace/events/accounting.h"
#include "trace/events/writer.h"

enum { PAGE_SHIFT = 12, CHECKED_PAGE_COUNT = 16 };

/*
 * Pages that held a valid scalar in host pointer mode, so that the driver is queried once for each.
 */
static THREAD_LOCAL uint64_t checked_pages[CHECKED_PAGE_COUNT];

/* Returns SCALAR_LOCATION_ANY, which suits both pointer modes, if the driver query fails. */
static enum scalar_location query_scalar_location(const struct real_api *real, uint64_t address)
{
    bool (*is_device_memory)(const void *, size_t) = real->standin_is_device_memory;
    if (is_device_memory)
        return is_device_memory((void *)address, 1) ? SCALAR_LOCATION_ANY : SCALAR_LOCATION_HOST;
    const struct cuda_driver *driver = driver_find();
    unsigned type = 0;
    unsigned is_managed = 0;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_IS_MANAGED};
    if (!driver || driver->cuPointerGetAttributes(2, attributes, (void *[]){&type, &is_managed},
                                                  address) != CUDA_SUCCESS)
        return SCALAR_LOCATION_ANY;
    if (type != 0)
        return type == CU_MEMORYTYPE_DEVICE && !is_managed ? SCALAR_LOCATION_DEVICE
                                                           : SCALAR_LOCATION_ANY;
    CUdevice device = 0;
    int has_pageable_access = 0;
    if (driver->cuCtxGetDevice(&device) != CUDA_SUCCESS ||
        driver->cuDeviceGetAttribute(&has_pageable_access,
                                     CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
                                     device) != CUDA_SUCCESS)
        return SCALAR_LOCATION_ANY;
    return has_pageable_access ? SCALAR_LOCATION_SHARED_HOST : SCALAR_LOCATION_HOST;
}

/* Scalar values are the last fields of a layout, so callers iterate backward while this is true. */
static bool is_scalar(const struct api_layout *layout, int index)
{
    return index >= 0 &&
           (layout->fields[index].role == ROLE_SCALAR || layout->fields[index].role == ROLE_RESULT);
}

static void write_misplaced_scalar(const struct call *call, int parameter_index,
                                   enum scalar_location location)
{
    union value values[MISPLACED_SCALAR_FIELD_COUNT] = {
        [MISPLACED_SCALAR_pid].i = call->pid,
        [MISPLACED_SCALAR_call_id].u = call->id,
        [MISPLACED_SCALAR_name].string = call->function->layout->fields[parameter_index].name,
        [MISPLACED_SCALAR_location].u = location,
    };
    if (event_is_enabled(builtin_events[EVENT_MISPLACED_SCALAR]))
        accounting_write_detail(builtin_events[EVENT_MISPLACED_SCALAR], values);
}

void diagnostics_before_call(const struct call *call, const struct real_api *real)
{
    const struct api_layout *layout = call->function->layout;
    for (int i = layout->field_count - 1; is_scalar(layout, i); i--) {
        uint64_t address = call->values[layout->fields[i].source_index].u;
        uint64_t page = address >> PAGE_SHIFT;
        if (checked_pages[page % CHECKED_PAGE_COUNT] == page)
            continue;
        if (call->injected || !call_get_address(call, KEY_HANDLE) || !inspect_has_work(call) ||
            inspect_pointer_mode(call, real) != CUBLASLT_POINTER_MODE_HOST)
            return;
        if (query_scalar_location(real, address) == SCALAR_LOCATION_DEVICE) {
            write_misplaced_scalar(call, layout->fields[i].source_index, SCALAR_LOCATION_DEVICE);
            return;
        }
        checked_pages[page % CHECKED_PAGE_COUNT] = page;
    }
}

static void check_device_mode_scalars(const struct call *call, const struct real_api *real)
{
    const struct api_layout *layout = call->function->layout;
    int last_index = layout->field_count - 1;
    /* In host pointer mode the scalar's value would have been read. */
    if (!is_scalar(layout, last_index) || call_has_field(call, last_index) ||
        !inspect_has_work(call) || inspect_pointer_mode(call, real) != CUBLASLT_POINTER_MODE_DEVICE)
        return;
    for (int i = last_index; is_scalar(layout, i); i--) {
        const struct api_field *field = &layout->fields[i];
        uint64_t address = call->values[field->source_index].u;
        enum scalar_location location = address && !field->is_imaginary
                                            ? query_scalar_location(real, address)
                                            : SCALAR_LOCATION_ANY;
        if (location != SCALAR_LOCATION_HOST && location != SCALAR_LOCATION_SHARED_HOST)
            continue;
        /* During stream capture, memory from a graph's allocation nodes may not be mapped yet. */
        if (real->standin_is_device_memory || !driver_may_be_capturing(driver_find(), call->stream))
            write_misplaced_scalar(call, field->source_index, location);
        return;
    }
}

struct device_state diagnostics_get_device_state(const struct cuda_driver *driver, bool has_failed)
{
    struct device_state state = {.device = -1};
    CUdevice device = -1;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    const char *error_name = "";
    CUresult result = driver ? driver->cuCtxGetDevice(&device) : CUDA_SUCCESS;
    state.device = result == CUDA_SUCCESS ? device : -1;
    if (result == CUDA_SUCCESS && driver && has_failed) {
        /* cuMemGetInfo also returns a sticky CUDA error, and does not synchronize. */
        CUstreamCaptureMode mode = driver_relax_capture_mode(driver);
        result = driver->cuMemGetInfo_v2(&free_bytes, &total_bytes);
        driver_restore_capture_mode(driver, mode);
    }
    if (result != CUDA_SUCCESS && driver->cuGetErrorName(result, &error_name) != CUDA_SUCCESS)
        error_name = "an unknown error";
    snprintf(state.error_name, sizeof state.error_name, "%s", error_name);
    state.free_bytes = result == CUDA_SUCCESS ? free_bytes : 0;
    state.total_bytes = result == CUDA_SUCCESS ? total_bytes : 0;
    return state;
}

static void write_device_state(const struct call *call)
{
    const struct cuda_driver *driver = driver_find();
    if (!driver && (call->status == 0 || !api_initializes_cuda(call->function)))
        return;
    struct device_state state = diagnostics_get_device_state(driver, call->status != 0);
    union value values[DEVICE_STATE_FIELD_COUNT] = {
        [DEVICE_STATE_pid].i = call->pid,
        [DEVICE_STATE_call_id].u = call->id,
        [DEVICE_STATE_device].i = state.device,
        [DEVICE_STATE_error].string = state.error_name,
        [DEVICE_STATE_free_bytes].u = state.free_bytes,
        [DEVICE_STATE_total_bytes].u = state.total_bytes,
    };
    accounting_write_detail(builtin_events[EVENT_DEVICE_STATE], values);
}

bool diagnostics_is_rejected_query(const struct call *call)
{
    return call->function->library == LIBRARY_CUBLASLT && !api_uses_gpu(call->function) &&
           (call->status == CUBLAS_STATUS_NOT_SUPPORTED ||
            call->status == CUBLAS_STATUS_INVALID_VALUE);
}

void diagnostics_after_call(const struct call *call, const struct real_api *real)
{
    if (call->status == 0)
        check_device_mode_scalars(call, real);
    /* A new handle is bound to the current device, so record which one that is. */
    bool needs_device_state = call->status == 0
                                  ? api_initializes_cuda(call->function) &&
                                        call->function->layout->key_indexes[KEY_HANDLE] >= 0
                                  : !call->injected && !diagnostics_is_rejected_query(call);
    if (needs_device_state && !real->standin_is_device_memory &&
        event_is_enabled(builtin_events[EVENT_DEVICE_STATE]))
        write_device_state(call);
}
