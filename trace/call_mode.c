/* Classifies a call: decides once what the recorder does with it. */
#include "trace/call_mode.h"

#include "trace/base/errno_guard.h"
#include "trace/config/settings.h"
#include "trace/events/accounting.h"
#include "trace/gpu/gpu.h"

static bool is_count_only(const struct api_function *function)
{
    return !settings.is_tracing || function->category == CATEGORY_PRIVATE ||
           settings_excludes_function(function->id);
}

static bool is_recorded_only_if_failed(const struct api_function *function)
{
    return function->category == CATEGORY_DESCRIPTOR && !settings.records_descriptor_calls &&
           !function_set_contains(&settings.only.matched_by_name, function->id);
}

struct recording_policy call_mode_create_policy(const struct api_function *function)
{
    if (is_count_only(function))
        return (struct recording_policy){.top_level_mode = CALL_COUNT, .nested_mode = CALL_FORWARD};
    bool if_failed = is_recorded_only_if_failed(function);
    enum call_mode nested_mode = if_failed ? CALL_RECORD_NESTED_IF_FAILED : CALL_RECORD_NESTED;
    return (struct recording_policy){
        .top_level_mode = if_failed ? CALL_RECORD_IF_FAILED : CALL_RECORD,
        .nested_mode = settings.records_nested_calls ? nested_mode : CALL_FORWARD,
        .has_filter = settings_may_exclude_function(function->id),
    };
}

static bool is_captured_into_graph(struct call *call, const struct real_api *real_api)
{
    PRESERVE_ERRNO();
    /* inspect_stream tests call->unread_mask, which is not yet initialized. */
    call_reset_derived_fields(call);
    return !accounting_is_finalized() && gpu_is_captured_call(call, real_api);
}

enum call_mode call_mode_classify_inactive(const struct recording_policy *policy, struct call *call,
                                           const struct real_api *real_api)
{
    enum call_mode active_mode = call->depth ? policy->nested_mode : policy->top_level_mode;
    enum recording_status status = recording_state_get_status(current_recording_state);
    if (status == RECORDING_PAUSED)
        return active_mode == CALL_RECORD && is_captured_into_graph(call, real_api)
                   ? CALL_RECORD_CAPTURE
                   : CALL_FORWARD;
    if (status == RECORDING_ACTIVE || !call_mode_is_timed(active_mode))
        return active_mode;
    accounting_drop_call(); /* unlike a pause, a full disk is a loss */
    return CALL_FORWARD;
}

enum call_mode call_mode_apply_filter(enum call_mode mode, const struct call *call)
{
    if (!call_mode_is_recorded(mode) || selector_matches(&settings.only, call, nullptr))
        return mode;
    return mode == CALL_RECORD || mode == CALL_RECORD_IF_FAILED ? CALL_COUNT : CALL_FORWARD;
}
