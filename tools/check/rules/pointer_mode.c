/* Reports misplaced_scalar events: scalars whose memory type contradicts the pointer mode. */
#include "tools/check/rules/rules.h"

bool pointer_mode_check_call(struct rule_context *context, const struct traced_call *traced)
{
    const char *name = context->events.misplaced_scalar.name;
    enum scalar_location location = context->events.misplaced_scalar.location;
    if (!name)
        return false;
    bool has_crashed = traced->call.status == STATUS_NEVER_RETURNED;
    if (location == SCALAR_LOCATION_DEVICE) {
        /* If the call returned, this host can read that memory. */
        finding_set_add(context->findings, traced,
                        DIAGNOSTIC("device_scalar", has_crashed ? SEVERITY_ERROR : SEVERITY_WARNING,
                                   "Set CUBLAS_POINTER_MODE_DEVICE, or pass a host address."),
                        "%s is in device memory, but the pointer mode is HOST%s.", name,
                        has_crashed ? ", so the host's access to it crashed the process" : "");
        return has_crashed;
    }
    bool is_gpu_accessible = location == SCALAR_LOCATION_SHARED_HOST;
    finding_set_add(
        context->findings, traced,
        DIAGNOSTIC("host_scalar", is_gpu_accessible ? SEVERITY_WARNING : SEVERITY_ERROR,
                   "Set CUBLAS_POINTER_MODE_HOST, or pass a device address. Other code that uses "
                   "the handle may have changed its pointer mode."),
        "%s is in pageable memory on the host, but the pointer mode is DEVICE. %s", name,
        is_gpu_accessible ? "This GPU can access pageable memory, but does so after the call has "
                            "returned, when the variable may have changed or gone out of scope."
                          : "The kernel's access to it causes a sticky CUDA error.");
    return false;
}
