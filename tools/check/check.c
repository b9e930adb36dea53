/* Reads the traces, and passes each call through the rules in order. */
#include "tools/check/check.h"

#include "tools/check/rules/rules.h"
#include "tools/common/message.h"
#include "tools/read/recording.h"

struct checker {
    struct rule_context context;
    const struct call_filter *filter;
    uint64_t pending_event_count; /* an upper bound on the entries of RULE_MAP_PENDING_EVENTS */
    uint64_t call_count;
    uint64_t excluded_call_count;
};

static const char *intern_sanitized(const char *text)
{
    g_autofree char *sanitized = sanitize_text(text);
    return g_intern_string(sanitized);
}

/* A call's diagnostic events arrive before the call, and wait here under its id. */
static struct bounded_map *get_pending_events(struct checker *checker)
{
    return rule_context_get_map(&checker->context, RULE_MAP_PENDING_EVENTS,
                                sizeof(struct diagnostic_events));
}

static void handle_diagnostic_event(const struct traced_process *process, uint64_t call_id,
                                    enum builtin_event kind, const union value *values, void *data)
{
    struct checker *checker = data;
    struct bounded_map *pending_events = get_pending_events(checker);
    checker->pending_event_count += !bounded_map_find(pending_events, process, call_id);
    struct diagnostic_events *events = bounded_map_find_or_add(pending_events, process, call_id);
    if (kind == EVENT_DEVICE_STATE) {
        events->device_state = (struct device_state_event){
            .error_name = intern_sanitized(values[DEVICE_STATE_error].string),
            .device = (int32_t)values[DEVICE_STATE_device].i,
            .free_bytes = values[DEVICE_STATE_free_bytes].u,
            .total_bytes = values[DEVICE_STATE_total_bytes].u};
    } else if (kind == EVENT_MISPLACED_SCALAR && !events->misplaced_scalar.name) {
        events->misplaced_scalar.name = intern_sanitized(values[MISPLACED_SCALAR_name].string);
        events->misplaced_scalar.location = values[MISPLACED_SCALAR_location].u;
    } else if (kind == EVENT_NON_FINITE && values[NON_FINITE_origin].u == ORIGIN_CALL) {
        events->non_finite = non_finite_decode_event(process, values);
    }
}

/* Moves the call's pending diagnostic events to checker->context.events. */
static void load_diagnostic_events(struct checker *checker, const struct traced_call *traced)
{
    const struct diagnostic_events *events =
        checker->pending_event_count > 0
            ? bounded_map_find(get_pending_events(checker), traced->process, traced->call.id)
            : nullptr;
    checker->context.events = events ? *events : (struct diagnostic_events){};
    if (events) {
        bounded_map_remove(get_pending_events(checker), traced->process, traced->call.id);
        checker->pending_event_count--;
    }
}

static void handle_dev_info(const struct traced_call *traced, void *data)
{
    struct checker *checker = data;
    if (traced->has_dev_info && traced->dev_info != 0)
        dev_info_explain_failure(&checker->context, traced);
}

static void handle_call(struct traced_call *traced, void *data)
{
    struct checker *checker = data;
    struct rule_context *context = &checker->context;
    const struct call *call = &traced->call;
    /* The program cannot fix the calls that NVIDIA's libraries make to each other. */
    if (call->depth > 0)
        return;
    bool is_graph_replay = traced->gpu.replay_number > 0;
    checker->call_count += !is_graph_replay && filter_accepts_call(checker->filter, traced);
    if (call->status == 0 && call->gpu_work != GPU_WORK_CAPTURED)
        alignment_check_call(context, traced);
    /* A graph replay uses no handle and returns no status. */
    if (is_graph_replay)
        return;

    load_diagnostic_events(checker, traced);
    bool is_failure_explained = handles_check_call(context, traced);
    is_failure_explained |= pointer_mode_check_call(context, traced);
    is_failure_explained |= workspace_check_call(context, traced);
    if (call->status == 0) {
        status_detect_fallback(context, traced);
        arguments_check_successful_call(context, traced);
    } else if (!is_failure_explained) {
        status_explain_failure(context, traced);
    }
    handle_dev_info(traced, checker);
    numerics_check_call(context, traced);
    legacy_error_check_call(context, traced);
    version_mismatch_check_call(context, traced);
    batching_check_call(context, traced);
}

static void handle_counted_calls(const struct traced_process *, const struct api_function *,
                                 uint64_t call_count, bool is_excluded, void *data)
{
    struct checker *checker = data;
    checker->excluded_call_count += is_excluded ? call_count : 0;
}

static void add_coverage_warnings(const struct checker *checker, struct read_result *read_result)
{
    if (rule_context_has_overflowed(&checker->context))
        read_result_add_warning(read_result, "The trace has more handles, threads or shapes than "
                                             "`check` can track, so findings may be missing.");
    if (checker->excluded_call_count > 0) {
        g_autofree char *calls = format_count(checker->excluded_call_count, "other call");
        read_result_add_warning(read_result, "--only excluded %s, which could not be checked.",
                                calls);
    }
}

bool check_traces(char *const *directories, const struct call_filter *filter,
                  struct check_result *result)
{
    struct finding_set *findings = finding_set_new(filter);
    struct checker checker = {.context = {.findings = findings}, .filter = filter};
    struct trace_visitor visitor = {.waits_for_async_fields = true,
                                    .on_call = handle_call,
                                    .on_dev_info = handle_dev_info,
                                    .on_diagnostic = handle_diagnostic_event,
                                    .on_counted_calls = handle_counted_calls,
                                    .context = &checker};
    /* The rules must see every call. The filter only selects the calls that get findings. */
    struct read_result *read_result = reader_read_traces(directories, &FILTER_NONE, &visitor);
    *result = (struct check_result){read_result, findings, .call_count = checker.call_count};
    if (read_result) {
        add_coverage_warnings(&checker, read_result);
        result->sorted_findings = finding_set_finalize(findings, read_result);
        for (guint i = 0; i < result->sorted_findings->len; i++)
            result->error_count += finding_is_error(result->sorted_findings->pdata[i]);
    }
    rule_context_clear(&checker.context);
    return read_result;
}

void check_result_clear(struct check_result *result)
{
    finding_set_free(result->findings);
    read_result_free(result->read_result);
}
