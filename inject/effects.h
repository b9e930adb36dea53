/* Applies the effects of a fault other than its status. */
#pragma once

#include "inject/rule.h"
#include "trace/cuda/real_api.h"

/* Returns false if `call` has no output for the rule's info= or poison=, as when its size is 0. */
bool effects_can_apply(const struct fault_rule *rule, const struct call *call);
/* Call it before the real function. */
void effects_apply_delay(const struct fault_rule *rule, const struct call *call);
/* Call it instead of the real function: it reproduces the side effects of a real failure. */
void effects_apply_failure(const struct call *call);
/*
 * Applies info= and poison= after the call. `return_value` points to the function's return value.
 * Returns false if an output could not be written.
 */
bool effects_corrupt_outputs(const struct fault_rule *rule, struct call *call,
                             const struct real_api *real_api, void *return_value);
