/* Injects a fault into one top-level call, and profiles the call under a sweep. */
#include "interpose/fault/call_fault.h"

#include "inject/effects.h"
#include "interpose/fault/fault_report.h"

bool call_fault_select(struct call_fault *fault, struct call *call)
{
    const struct fault_decision *decision = &fault->decision;
    fault->decision = injector_select_fault(call);
    if (sweep_profiler_is_enabled())
        sweep_profiler_begin_call(&fault->profile_entry, call, decision);
    if (decision->rule && !decision->is_sticky_failure)
        effects_apply_delay(decision->rule, call);
    if (decision->status == 0)
        return false;
    call->injected = true;
    call->status = sweep_profiler_is_control_run() ? 0 : decision->status;
    effects_apply_failure(call);
    return true;
}

void call_fault_apply(const struct call_fault *fault, struct call *call,
                      const struct real_api *real_api, void *result)
{
    const struct fault_decision *decision = &fault->decision;
    /* A call that the real function failed is left unchanged. */
    if (decision->rule && (call->injected || call->status == 0)) {
        if (decision->is_sticky_failure ||
            effects_corrupt_outputs(decision->rule, call, real_api, result))
            call->injected = true;
        else
            fault_report_warn_not_applied(call, decision);
    }
    if (call->injected)
        fault_report_send_fired(call, decision);
    if (sweep_profiler_is_enabled())
        sweep_profiler_end_call(&fault->profile_entry, call, decision, real_api);
}
