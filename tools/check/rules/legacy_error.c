/*
 * Reports legacy API errors that the program never read. That API has one error variable for the
 * process, which every BLAS call overwrites.
 */
#include "tools/check/rules/rules.h"

void legacy_error_check_call(struct rule_context *context, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    bool overwrites_error = call->function->error_channel == ERROR_CHANNEL_LEGACY;
    if (!overwrites_error && call->function->id != API_cublasGetError &&
        call->function->id != API_cublasShutdown)
        return;
    /* Each process has at most one entry, with key 0: the call whose error is still unread. */
    struct bounded_map *failed_calls =
        rule_context_get_map(context, RULE_MAP_LEGACY_ERRORS, sizeof(struct traced_call));
    const struct traced_call *failed = bounded_map_find(failed_calls, traced->process, 0);
    /* The trace does not give the exact order of two threads' calls. */
    if (failed && overwrites_error && failed->call.tid == call->tid) {
        g_autofree char *status = call_format_status(&failed->call);
        finding_set_add(context->findings, failed,
                        DIAGNOSTIC("unread_error", SEVERITY_ERROR,
                                   "Call cublasGetError after each legacy BLAS call.",
                                   .required_function = &api_functions[API_cublasGetError]),
                        "The %serror %s was never read: %s from %s overwrote it.",
                        failed->call.injected ? "injected " : "", status, call->function->name,
                        traced_site_get_name(traced->site));
    }
    bounded_map_remove(failed_calls, traced->process, 0);
    if (overwrites_error && call->status > 0)
        traced_call_copy(bounded_map_find_or_add(failed_calls, traced->process, 0), traced);
}
