/* Under --keep-last, asks the command for a snapshot at the first failure of each kind. */
#include "trace/events/snapshot_trigger.h"

#include <stdio.h>
#include <stdlib.h>

#include "trace/config/settings.h"
#include "trace/cuda/driver.h"
#include "trace/events/diagnostics.h"
#include "trace/ipc/message_payloads.h"
#include "trace/ipc/process_state.h"

static void set_gpu_state(struct snapshot_trigger *trigger, const struct real_api *real_api)
{
    const struct cuda_driver *driver = real_api->standin_is_device_memory ? nullptr : driver_find();
    struct device_state state = diagnostics_get_device_state(driver, true);
    trigger->gpu.index = state.device;
    trigger->gpu.free_bytes = state.free_bytes;
    trigger->gpu.total_bytes = state.total_bytes;
    snprintf(trigger->gpu.sticky_error, sizeof trigger->gpu.sticky_error, "%s", state.error_name);
    if (driver && state.device >= 0)
        driver->cuDeviceGetName(trigger->gpu.name, sizeof trigger->gpu.name - 1, state.device);
}

static void set_call_site(struct snapshot_trigger *trigger, uint64_t site)
{
    struct loaded_object module;
    trigger->module_offset = site;
    if (loaded_objects_find_by_address(site, &module)) {
        loaded_object_get_absolute_path(&module, trigger->module_path);
        loaded_object_get_build_id(&module, trigger->build_id);
        trigger->module_offset -= module.dynamic.base;
    }
}

/* Pins the retained events. Returns nullptr unless this is the run's first failure of its kind. */
static struct snapshot_trigger *create_trigger(uint64_t failure_kind)
{
    int pin_index = retention_claim_pin(current_retention_state, failure_kind);
    struct snapshot_trigger *trigger = pin_index < 0 ? nullptr : calloc(1, sizeof *trigger);
    if (trigger) {
        trigger->pin = retention_pin_current_data(current_retention_state, pin_index);
        trigger->rank = settings.rank.index;
    }
    return trigger;
}

static void send_and_free(struct snapshot_trigger *trigger)
{
    if (!message_send(MESSAGE_SNAPSHOT_TRIGGER, trigger, sizeof *trigger))
        current_retention_state->pinned_until_ns[trigger->pin.index] = 0;
    free(trigger);
}

void snapshot_trigger_on_failure(const struct call *call, const struct real_api *real_api)
{
    /* The kind omits the function, because one sticky CUDA error makes every function fail. */
    uint64_t failure_kind =
        (uint64_t)(uint32_t)call->status << 1 | (call->function->library == LIBRARY_CUSOLVER);
    struct snapshot_trigger *trigger =
        diagnostics_is_rejected_query(call) ? nullptr : create_trigger(failure_kind);
    if (!trigger)
        return;
    recent_kernels_copy(&trigger->kernels, &own_process_state->recent_kernels);
    call_serialize(&trigger->failed, call);
    set_gpu_state(trigger, real_api);
    set_call_site(trigger, call->site);
    send_and_free(trigger);
}

void snapshot_trigger_on_dev_info(uint64_t call_id, int32_t dev_info)
{
    struct snapshot_trigger *trigger = create_trigger(FAILURE_KIND_DEV_INFO);
    if (!trigger)
        return;
    trigger->dev_info = dev_info;
    trigger->failed.call.id = call_id;
    trigger->failed.call.pid = own_process_state->pid;
    send_and_free(trigger);
}
