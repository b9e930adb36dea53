/* Injects a fault into one top-level call, and profiles the call under a sweep. */
#pragma once

#include "inject/injector.h"
#include "interpose/fault/sweep_profiler.h"

struct call_fault {
    struct fault_decision decision;
    struct profiled_call profile_entry; /* valid under a sweep */
};

/*
 * Call before the real function. Returns true, with call->injected and call->status set, if a
 * failure replaces that function.
 */
bool call_fault_select(struct call_fault *fault, struct call *call);
/* Call after it. Applies info= and poison=, for which result is the function's return value. */
void call_fault_apply(const struct call_fault *fault, struct call *call,
                      const struct real_api *real_api, void *result);

/* fault is read only if the call was injected. */
static inline bool call_fault_has_poisoned(const struct call_fault *fault, const struct call *call)
{
    return call->injected && fault->decision.rule->poison;
}
