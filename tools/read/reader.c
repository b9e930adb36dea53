/* Dispatches each decoded event to the process table, the range tracker and the call joiner. */
#include "tools/read/reader.h"

#include "tools/common/message.h"
#include "tools/decode/worker_pool.h"
#include "tools/read/call_joiner.h"
#include "tools/read/job_recordings.h"
#include "tools/read/nvtx_ranges.h"
#include "tools/read/recording.h"

enum { CANCEL_POLL_EVENT_COUNT = 16384 };

struct trace_reader {
    const struct trace_visitor *visitor;
    struct read_result *result;
    struct call_joiner *joiner;
    struct range_tracker *ranges;
    bool has_failed;
    int64_t origin_ns; /* the Unix time of the first event, or TIME_UNKNOWN */
    uint64_t event_count;
};

/* Returns the process that wrote an event, and counts the event for loss accounting. */
static struct traced_process *count_process_event(const struct ctf_source *source, int64_t pid,
                                                  uint64_t call_id)
{
    struct recording *recording = source->owner;
    struct traced_process *process =
        process_table_get_process(&recording->processes, source->host, (int32_t)pid, call_id);
    process->read_event_count++;
    return process;
}

static int64_t to_trace_time(const struct trace_reader *reader, const struct ctf_source *source,
                             uint64_t clock_ns)
{
    return (int64_t)(clock_ns + source->clock_offset_ns - reader->origin_ns);
}

static void handle_call(struct trace_reader *reader, const struct event_decoder *decoder,
                        const union value *members, int64_t time_ns,
                        const struct ctf_source *source)
{
    struct traced_call traced;
    memset(&traced, 0, offsetof(struct traced_call, call));
    event_decoder_read_call(decoder, members, &traced.call);
    traced.process = count_process_event(source, traced.call.pid, traced.call.id);
    traced.time_ns = time_ns;
    reader->result->call_count++;
    if (!reader->joiner)
        return;
    traced.site = module_map_get_site(traced.process->modules, traced.call.site);
    traced.range = range_tracker_get_innermost(reader->ranges, traced.process, traced.call.tid);
    call_joiner_add_call(reader->joiner, &traced);
}

static void handle_capture(struct trace_reader *reader, const struct event_decoder *decoder,
                           const union value *members, const struct ctf_source *source)
{
    struct recording *recording = source->owner;
    struct traced_call traced = {};
    event_decoder_read_call(decoder, members, &traced.call);
    traced.process = process_table_get_process(&recording->processes, source->host, traced.call.pid,
                                               traced.call.id);
    traced.site = module_map_get_site(traced.process->modules, traced.call.site);
    if (reader->joiner)
        call_joiner_add_capture(reader->joiner, &traced);
}

static void handle_gpu_time(struct trace_reader *reader, const union value *values, int64_t time_ns,
                            const struct ctf_source *source)
{
    uint64_t call_id = values[GPU_TIME_call_id].u;
    const struct traced_process *process =
        count_process_event(source, values[GPU_TIME_pid].i, call_id);
    if (!reader->joiner)
        return;
    const uint64_t *kernel_ns = values[GPU_TIME_kernel_ns].list;
    const struct kernel_list *kernels = string_pool_intern_kernels(values[GPU_TIME_kernels].string);
    struct gpu_run run = {.is_known = true,
                          .is_upper_bound = values[GPU_TIME_method].u != GPU_METHOD_KERNELS,
                          .replay_number = values[GPU_TIME_replay_number].u,
                          .duration_ns = values[GPU_TIME_gpu_ns].u,
                          .report_time_ns = time_ns,
                          .start_ns = to_trace_time(reader, source, values[GPU_TIME_start_ns].u),
                          .end_ns = to_trace_time(reader, source, values[GPU_TIME_end_ns].u),
                          .device = (int32_t)values[GPU_TIME_device].i,
                          .stream = values[GPU_TIME_stream].u,
                          .kernels = kernels && kernels->count == *kernel_ns ? kernels : nullptr,
                          .kernel_ns = kernel_ns + 1};
    call_joiner_add_gpu_run(reader->joiner, process, call_id, &run);
}

static void handle_range(struct trace_reader *reader, const union value *values, int64_t time_ns,
                         const struct ctf_source *source)
{
    /* A range event has no call id, so it belongs to the latest process with this pid. */
    const struct traced_process *process =
        count_process_event(source, values[RANGE_pid].i, UINT64_MAX);
    /*
     * A range's begin event is written at its first call, so `begin_ns` may precede the trace's
     * origin.
     */
    int64_t begin_ns = to_trace_time(reader, source, values[RANGE_begin_ns].u);
    range_tracker_handle_event(reader->ranges, process, values,
                               values[RANGE_is_begin].u ? CLAMP(begin_ns, 0, time_ns) : time_ns);
}

static void handle_non_finite(struct trace_reader *reader, const union value *values,
                              int64_t time_ns, const struct ctf_source *source)
{
    const struct traced_process *process =
        count_process_event(source, values[NON_FINITE_pid].i, values[NON_FINITE_call_id].u);
    const char *range =
        range_tracker_get_innermost(reader->ranges, process, (int32_t)values[NON_FINITE_tid].i);
    non_finite_handle_event(reader->result->non_finite, process, range, values, time_ns);
    if (reader->visitor->on_diagnostic)
        reader->visitor->on_diagnostic(process, values[NON_FINITE_call_id].u, EVENT_NON_FINITE,
                                       values, reader->visitor->context);
}

static void handle_builtin_event(struct trace_reader *reader, enum builtin_event kind,
                                 const union value *values, int64_t time_ns,
                                 const struct ctf_source *source)
{
    struct recording *recording = source->owner;
    if (kind == EVENT_GPU_TIME) {
        handle_gpu_time(reader, values, time_ns, source);
    } else if (kind == EVENT_RANGE) {
        handle_range(reader, values, time_ns, source);
    } else if (kind == EVENT_DEV_INFO) {
        uint64_t call_id = values[DEV_INFO_call_id].u;
        const struct traced_process *process =
            count_process_event(source, values[DEV_INFO_pid].i, call_id);
        if (reader->joiner)
            call_joiner_add_dev_info(reader->joiner, process, call_id,
                                     (int32_t)values[DEV_INFO_info].i,
                                     values[DEV_INFO_batch_index].i);
    } else if (kind == EVENT_DEVICE_STATE || kind == EVENT_MISPLACED_SCALAR) {
        /* Both events begin with the same call_id and pid fields. */
        uint64_t call_id = values[DEVICE_STATE_call_id].u;
        const struct traced_process *process =
            count_process_event(source, values[DEVICE_STATE_pid].i, call_id);
        if (reader->visitor->on_diagnostic)
            reader->visitor->on_diagnostic(process, call_id, kind, values,
                                           reader->visitor->context);
    } else if (kind == EVENT_NON_FINITE) {
        handle_non_finite(reader, values, time_ns, source);
    } else if (kind == EVENT_WARNING) {
        read_result_add_warning(reader->result, "%s", values[WARNING_message].string);
    } else if (kind == EVENT_MANIFEST) {
        if (recording->is_relayed && !recording->has_manifest)
            recording->has_manifest = manifest_parse(
                recording->directory, values[MANIFEST_json].string, &recording->manifest);
    } else if (kind == EVENT_PROCESS &&
               !manifest_check_version(recording->directory, values[PROCESS_format_version].u)) {
        reader->has_failed = true;
    } else {
        process_table_handle_event(&recording->processes, source->host, kind, values);
    }
}

static bool is_state_dump_event(const struct event_decoder *decoder)
{
    return decoder->is_capture || decoder->kind == EVENT_PROCESS || decoder->kind == EVENT_MODULE ||
           decoder->kind == EVENT_COUNT || decoder->kind == EVENT_WARNING;
}

/* How an event relates to the interval that a snapshot or a paused recording covers. */
enum interval_relation { INSIDE_INTERVAL, DESCRIBES_INTERVAL, OUTSIDE_INTERVAL };

static enum interval_relation get_interval_relation(const struct event_decoder *decoder,
                                                    const union value *members, int64_t time_ns,
                                                    const struct ctf_source *source)
{
    const struct recorded_interval *interval =
        &((const struct recording *)source->owner)->manifest.interval;
    uint64_t clock_ns = (uint64_t)time_ns - source->clock_offset_ns;
    if (!interval->description)
        return INSIDE_INTERVAL;
    if (is_state_dump_event(decoder))
        return DESCRIBES_INTERVAL;
    if (clock_ns <= interval->begin_ns)
        return OUTSIDE_INTERVAL;
    if (!interval->end_ns || clock_ns <= interval->end_ns)
        return INSIDE_INTERVAL;
    if (decoder->kind != EVENT_GPU_TIME)
        return decoder->kind == EVENT_DEV_INFO ? DESCRIBES_INTERVAL : OUTSIDE_INTERVAL;
    union value values[MAX_EVENT_FIELDS];
    event_decoder_read_values(decoder, members, values);
    if (!values[GPU_TIME_replay_number].u)
        return DESCRIBES_INTERVAL;
    return values[GPU_TIME_start_ns].u <= interval->end_ns ? INSIDE_INTERVAL : OUTSIDE_INTERVAL;
}

static bool handle_event(const struct event_decoder *decoder, const union value *members,
                         int64_t time_ns, const struct ctf_source *source, void *context)
{
    struct trace_reader *reader = context;
    if (!decoder->function && decoder->kind == BUILTIN_EVENT_COUNT)
        return true;
    ((struct recording *)source->owner)->has_blastrace_events = true;
    enum interval_relation relation = get_interval_relation(decoder, members, time_ns, source);
    if (relation == OUTSIDE_INTERVAL)
        return true;
    /* State dump events can lie days outside the interval, and must not extend the timeline. */
    if (reader->origin_ns == TIME_UNKNOWN && relation == INSIDE_INTERVAL)
        reader->origin_ns = time_ns;
    time_ns =
        reader->origin_ns == TIME_UNKNOWN ? 0 : (int64_t)((uint64_t)time_ns - reader->origin_ns);
    if (relation == INSIDE_INTERVAL)
        reader->result->end_ns = MAX(reader->result->end_ns, time_ns);

    if (decoder->is_capture && decoder->function) {
        handle_capture(reader, decoder, members, source);
    } else if (decoder->function) {
        handle_call(reader, decoder, members, time_ns, source);
    } else {
        union value values[MAX_EVENT_FIELDS];
        event_decoder_read_values(decoder, members, values);
        handle_builtin_event(reader, decoder->kind, values, time_ns, source);
    }
    const struct trace_visitor *visitor = reader->visitor;
    if (visitor->should_cancel && ++reader->event_count % CANCEL_POLL_EVENT_COUNT == 0)
        reader->has_failed |= visitor->should_cancel(visitor->context);
    return !reader->has_failed;
}

static void finish_batch(void *context)
{
    const struct trace_reader *reader = context;
    if (reader->joiner)
        call_joiner_flush(reader->joiner);
}

static void visit_counted_calls(const struct traced_process *process,
                                const struct call_filter *filter,
                                const struct trace_visitor *visitor)
{
    GHashTableIter iterator;
    void *function = nullptr;
    void *last_count = nullptr;
    g_hash_table_iter_init(&iterator, process->last_counts.calls_by_function);
    while (g_hash_table_iter_next(&iterator, &function, &last_count)) {
        size_t first_count = GPOINTER_TO_SIZE(
            g_hash_table_lookup(process->first_counts.calls_by_function, function));
        if (GPOINTER_TO_SIZE(last_count) > first_count &&
            filter_accepts_all_calls_to(filter, function))
            visitor->on_counted_calls(process, function, GPOINTER_TO_SIZE(last_count) - first_count,
                                      g_hash_table_contains(process->excluded_functions, function),
                                      visitor->context);
    }
}

static bool read_recordings(struct read_result *result, const struct call_filter *filter,
                            const struct trace_visitor *visitor)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (guint i = 0; i < result->recordings->len; i++)
        g_ptr_array_extend(sources, ((struct recording *)result->recordings->pdata[i])->sources,
                           nullptr, nullptr);
    struct trace_reader reader = {.visitor = visitor,
                                  .result = result,
                                  .origin_ns = TIME_UNKNOWN,
                                  .joiner =
                                      visitor->on_call ? call_joiner_new(filter, visitor) : nullptr,
                                  .ranges = range_tracker_new(filter, visitor)};
    bool is_read = (visitor->allows_batched_read
                        ? worker_pool_read_in_batches(sources, &reader.origin_ns, handle_event,
                                                      finish_batch, &reader)
                        : worker_pool_read(sources, handle_event, &reader)) &&
                   !reader.has_failed;
    if (reader.joiner)
        call_joiner_finish(reader.joiner, result);
    range_tracker_finish(reader.ranges, result->end_ns);
    return is_read && job_recordings_summarize(result);
}

struct read_result *reader_read_traces(char *const *directories, const struct call_filter *filter,
                                       const struct trace_visitor *visitor)
{
    struct read_result *result = read_result_new(recording_free);
    bool is_open = true;
    for (; is_open && *directories; directories++)
        is_open = job_recordings_open(*directories, result->recordings);
    if (!is_open || !read_recordings(result, filter, visitor)) {
        read_result_free(result);
        return nullptr;
    }

    for (guint i = 0; visitor->on_counted_calls && i < result->processes->len; i++)
        visit_counted_calls(result->processes->pdata[i], filter, visitor);
    if (visitor->on_call)
        job_recordings_check_ranks(result);
    g_autofree char *lost = format_count(result->lost_event_count, "event");
    if (result->lost_event_count > 0)
        read_result_add_warning(result, "The trace is incomplete: %s lost.", lost);
    return result;
}

struct read_result *reader_check_trace(const char *directory)
{
    return reader_read_traces((char *const[]){(char *)directory, nullptr}, &FILTER_NONE,
                              &(struct trace_visitor){});
}
