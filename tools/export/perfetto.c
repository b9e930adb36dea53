/* Streams a timeline in the JSON Trace Event Format, which Perfetto opens. */
#include "tools/common/message.h"
#include "tools/export/export.h"
#include "tools/export/perfetto_tracks.h"
#include "tools/format/table.h"
#include "tools/format/values.h"
#include "tools/format/warnings.h"

enum { FLUSH_THRESHOLD_BYTES = 256 * 1024, SLICE_WARNING_THRESHOLD = 2000000 };

struct timeline {
    FILE *out;
    GString *text; /* buffered output */
    struct track_table *tracks;
    uint64_t slice_count;
    size_t last_id; /* of a flow or an async event; a call's user_data is its flow's id */
    bool has_upper_bounds;
};

static void flush_buffer(struct timeline *timeline)
{
    fwrite(timeline->text->str, 1, timeline->text->len, timeline->out);
    g_string_truncate(timeline->text, 0);
}

static void append_microseconds(GString *text, int64_t time_ns)
{
    append_fixed_point(text, MAX(time_ns, 0),
                       3); /* Perfetto drops events with a negative timestamp */
}

/* The caller appends further members and closes the JSON object. */
static GString *begin_event(struct timeline *timeline, const struct track *track, const char *phase,
                            int64_t time_ns)
{
    GString *text = timeline->text;
    if (text->len > FLUSH_THRESHOLD_BYTES)
        flush_buffer(timeline);
    timeline->slice_count++;
    g_string_append(APPEND_LITERAL(text, "{\"ph\":\""), phase);
    append_unsigned(APPEND_LITERAL(text, "\",\"pid\":"), track->pid);
    append_unsigned(APPEND_LITERAL(text, ",\"tid\":"), track->tid);
    append_microseconds(APPEND_LITERAL(text, ",\"ts\":"), time_ns);
    return text;
}

static GString *begin_slice(struct timeline *timeline, const struct track *track, int64_t start_ns,
                            int64_t end_ns)
{
    GString *text = begin_event(timeline, track, "X", start_ns);
    append_microseconds(APPEND_LITERAL(text, ",\"dur\":"), MAX(end_ns, 0) - MAX(start_ns, 0));
    return text;
}

/* Leaves the "args" object open. */
static void append_name_and_args(GString *text, const struct traced_call *traced,
                                 const char *suffix, const char *flow_key)
{
    g_string_append(
        g_string_append(APPEND_LITERAL(text, ",\"name\":\""), traced->call.function->name), suffix);
    APPEND_LITERAL(text, "\"");
    if (traced->user_data) {
        append_unsigned(APPEND_LITERAL(text, ",\"bind_id\":"), GPOINTER_TO_SIZE(traced->user_data));
        APPEND_LITERAL(g_string_append(APPEND_LITERAL(text, ",\""), flow_key), "\":true");
    }
    append_unsigned(APPEND_LITERAL(text, ",\"args\":{\"call_id\":"), traced->call.id);
    if (api_uses_gpu(traced->call.function)) {
        append_shape(APPEND_LITERAL(text, ",\"shape\":\""), &traced->call);
        APPEND_LITERAL(text, "\"");
    }
}

static void add_gpu_run(const struct traced_call *traced, const struct gpu_run *run, void *context)
{
    struct timeline *timeline = context;
    struct track_key key = {traced->process, TRACK_STREAM, run->device, run->stream};
    int64_t start_ns = MAX(run->start_ns, 0);
    int64_t end_ns = MAX(run->end_ns, start_ns);
    GString *text =
        begin_slice(timeline, track_table_allocate_slice(timeline->tracks, key, start_ns, end_ns),
                    start_ns, end_ns);
    append_name_and_args(text, traced, run->is_upper_bound ? " (at most)" : "", "flow_in");
    append_unsigned(APPEND_LITERAL(text, ",\"gpu_ns\":"), run->duration_ns);
    APPEND_LITERAL(
        g_string_append(APPEND_LITERAL(text, ",\"gpu_method\":\""), gpu_run_get_method_name(run)),
        "\"");
    if (run->kernels)
        append_json_string(APPEND_LITERAL(text, ",\"kernels\":"), run->kernels->joined_names);
    if (run->replay_number)
        append_unsigned(APPEND_LITERAL(text, ",\"replay\":"), run->replay_number);
    APPEND_LITERAL(text, "}},\n");
    timeline->has_upper_bounds |= run->is_upper_bound;
}

/*
 * The event's timestamp is slightly later than the call's return, so time_ns - host_ns is slightly
 * later than its start. Clamp it: a call starts before its GPU work and before its nested calls.
 */
static int64_t estimate_start_ns(const struct traced_call *traced, struct track *track,
                                 size_t depth)
{
    int64_t *nested_start_ns = &track->nested_start_ns[depth];
    int64_t start_ns = (int64_t)(traced->time_ns - traced->call.host_ns);
    if (traced->gpu.is_known)
        start_ns = MIN(start_ns, MAX(traced->gpu.start_ns, 1) - 1);
    start_ns = MAX(MIN(start_ns, nested_start_ns[1]), track->last_end_ns[depth]);
    nested_start_ns[0] = MIN(nested_start_ns[0], start_ns);
    nested_start_ns[1] = INT64_MAX;
    return start_ns;
}

static void add_host_call(struct timeline *timeline, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    struct track *track = track_table_get(
        timeline->tracks, (struct track_key){traced->process, TRACK_CALLS, call->tid, 0});
    size_t depth = MIN(call->depth, MAX_TRACK_DEPTH - 2);
    int64_t start_ns = estimate_start_ns(traced, track, depth);
    int64_t end_ns =
        MAX((int64_t)(start_ns + call->host_ns), track->last_end_ns[MAX_TRACK_DEPTH - 1]);
    for (; depth < MAX_TRACK_DEPTH; depth++)
        track->last_end_ns[depth] = end_ns;
    const char *suffix = traced_call_has_failed(traced) ? " (failed)" : "";
    GString *text = begin_slice(timeline, track, start_ns, end_ns);
    append_name_and_args(text, traced,
                         call->status == STATUS_NEVER_RETURNED ? " (never returned)" : suffix,
                         "flow_out");
    append_json_string(APPEND_LITERAL(text, ",\"site\":"), traced_site_get_name(traced->site));
    append_status(APPEND_LITERAL(text, ",\"status\":\""), call->function, call->status);
    APPEND_LITERAL(text, "\"");
    if (traced->has_dev_info)
        append_signed(APPEND_LITERAL(text, ",\"dev_info\":"), traced->dev_info);
    if (call->injected)
        APPEND_LITERAL(text, ",\"injected\":true");
    if (call->gpu_work == GPU_WORK_CAPTURED)
        APPEND_LITERAL(text, ",\"captured\":true");
    APPEND_LITERAL(text, "}},\n");
}

static void add_call(struct traced_call *traced, void *context)
{
    struct timeline *timeline = context;
    if (traced->call.gpu_work == GPU_WORK_QUEUED && !traced->gpu.replay_number)
        traced->user_data = GSIZE_TO_POINTER(++timeline->last_id);
    if (!traced->gpu.replay_number)
        add_host_call(timeline, traced);
    if (traced->gpu.is_known)
        add_gpu_run(traced, &traced->gpu, timeline);
}

static void add_late_dev_info(const struct traced_call *traced, void *context)
{
    struct timeline *timeline = context;
    if (traced->dev_info == 0)
        return;
    const struct track *track = track_table_get(
        timeline->tracks, (struct track_key){traced->process, TRACK_CALLS, traced->call.tid, 0});
    GString *text = begin_event(timeline, track, "i", traced->time_ns);
    append_dev_info(APPEND_LITERAL(text, ",\"name\":\""), traced);
    APPEND_LITERAL(text, "\"},\n");
}

static void end_range_event(GString *text, const struct traced_range *range)
{
    append_json_string(APPEND_LITERAL(text, ",\"name\":"), range->name);
    g_string_append(text, range->has_ended ? "},\n" : ",\"args\":{\"ended\":false}},\n");
}

static void add_async_range_event(struct timeline *timeline, const struct track *track,
                                  const struct traced_range *range, const char *phase,
                                  int64_t time_ns)
{
    GString *text = begin_event(timeline, track, phase, time_ns);
    append_unsigned(APPEND_LITERAL(text, ",\"cat\":\"nvtx\",\"id\":"), timeline->last_id);
    end_range_event(text, range);
}

static void add_range(const struct traced_range *range, void *context)
{
    struct timeline *timeline = context;
    const struct track *track = track_table_get(
        timeline->tracks, (struct track_key){range->process, TRACK_RANGES, range->tid, 0});
    if (range->is_nested) {
        end_range_event(begin_slice(timeline, track, range->begin_ns, range->end_ns), range);
        return;
    }
    /* Slices must nest, but a pair of async events may partly overlap another. */
    timeline->last_id++;
    add_async_range_event(timeline, track, range, "b", range->begin_ns);
    add_async_range_event(timeline, track, range, "e", range->end_ns);
}

static bool has_write_error(void *timeline)
{
    return ferror(((struct timeline *)timeline)->out);
}

/* Adds each warning as a slice that spans the whole timeline, then closes the document. */
static void finish_timeline(struct timeline *timeline, const struct read_result *result,
                            const struct call_filter *filter)
{
    g_autoptr(GPtrArray) warnings = warnings_new();
    warnings_add_from_result(warnings, result, "");
    if (timeline->has_upper_bounds)
        g_ptr_array_add(
            warnings,
            g_strdup("GPU slices marked (at most) were timed with CUDA events. "
                     "Their durations are upper bounds, and their start times are approximate."));
    for (guint i = 0; i < warnings->len; i++) {
        struct track track =
            track_table_add_custom(timeline->tracks, "blastrace: read this first", "note");
        GString *text =
            begin_slice(timeline, &track, filter->from_ns, MIN(result->end_ns, filter->to_ns));
        append_json_string(APPEND_LITERAL(text, ",\"name\":"), g_intern_string(warnings->pdata[i]));
        APPEND_LITERAL(text, "},\n");
    }
    if (g_str_has_suffix(timeline->text->str, ",\n"))
        g_string_truncate(timeline->text, timeline->text->len - 2);
    APPEND_LITERAL(timeline->text, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":");
    flush_buffer(timeline);
    json_auto_t *other_data =
        json_pack("{sb sI so}", "standin", result->uses_standin, "lost_events",
                  (json_int_t)result->lost_event_count, "warnings", strings_to_json(warnings));
    json_dumpf(other_data, timeline->out, JSON_COMPACT);
    fputs("}\n", timeline->out);
}

bool export_perfetto(char *const *directories, const struct call_filter *filter, FILE *out)
{
    g_autoptr(GString) text = g_string_new("{\"traceEvents\":[\n");
    struct timeline timeline = {.out = out, .text = text, .tracks = track_table_new(text)};
    struct trace_visitor visitor = {.waits_for_async_fields = true,
                                    .on_call = add_call,
                                    .on_gpu_run = add_gpu_run,
                                    .on_dev_info = add_late_dev_info,
                                    .on_range = add_range,
                                    .should_cancel = has_write_error,
                                    .context = &timeline};
    struct read_result *result = reader_read_traces(directories, filter, &visitor);
    bool is_read = result;
    g_autofree char *slices = format_count(timeline.slice_count, "slice");
    if (is_read) {
        finish_timeline(&timeline, result, filter);
        warnings_log_result(result);
    }
    if (is_read && timeline.slice_count > SLICE_WARNING_THRESHOLD)
        log_message("The timeline has %s, which may exceed a browser's memory. Select fewer "
                    "calls with --from, --to or --where.",
                    slices);
    track_table_free(timeline.tracks);
    read_result_free(result);
    return is_read;
}
