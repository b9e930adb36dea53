/* Reports the calls that `record --check-numerics` found to produce NaN or Inf. */
#include "tools/check/rules/rules.h"

void numerics_check_call(struct rule_context *context, const struct traced_call *traced)
{
    const struct non_finite_output *output = &context->events.non_finite;
    if (output->call_count == 0)
        return;
    const char *remedy = output->is_injected
                             ? INJECTED_REMEDY
                             : "Check for an overflow or a division by zero: scale the inputs, use "
                               "a wider type, or test whether the matrix is singular.";
    finding_set_add(
        context->findings, traced,
        DIAGNOSTIC("made_non_finite", SEVERITY_ERROR, remedy, .variant = output->is_injected),
        "The inputs were finite, and %s is %s%s.", output->element, output->is_nan ? "NaN" : "Inf",
        output->is_injected ? ", which a rule injected" : "");
}
