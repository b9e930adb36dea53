/* Declares the schema's events to LTTng, and serializes calls and counts into them. */
#include "trace/events/writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "trace/config/settings.h"

/* Defines identifier_enum, an enumeration that is called `name` in the trace. */
#define DEFINE_ENUM(identifier, name, ...)                                                         \
    static const struct api_label identifier##_labels[] = {__VA_ARGS__};                           \
    static const struct api_enum identifier##_enum = {                                             \
        name, identifier##_labels, sizeof identifier##_labels / sizeof *identifier##_labels}

DEFINE_ENUM(gpu_work, "gpu_work", {"unmeasured", GPU_WORK_UNMEASURED}, {"none", GPU_WORK_NONE},
            {"queued", GPU_WORK_QUEUED}, {"captured", GPU_WORK_CAPTURED});
DEFINE_ENUM(method, "method", {"kernels", GPU_METHOD_KERNELS}, {"events", GPU_METHOD_EVENTS});
DEFINE_ENUM(location, "place", {"device", SCALAR_LOCATION_DEVICE}, {"host", SCALAR_LOCATION_HOST},
            {"shared_host", SCALAR_LOCATION_SHARED_HOST});
DEFINE_ENUM(origin, "origin", {"call", ORIGIN_CALL}, {"unknown", ORIGIN_UNKNOWN},
            {"input", ORIGIN_INPUT});
DEFINE_ENUM(phase, "phase", {"start", PHASE_START}, {"running", PHASE_RUNNING}, {"end", PHASE_END});

struct event *builtin_events[BUILTIN_EVENT_COUNT];
struct event *_Atomic call_events[API_FUNCTION_COUNT];
static struct event *_Atomic capture_events[API_FUNCTION_COUNT];

void events_declare_builtin(void)
{
    for (enum builtin_event kind = 0; kind < BUILTIN_EVENT_COUNT; kind++) {
        const struct event_format *format = &builtin_event_formats[kind];
        struct event_field fields[MAX_EVENT_FIELDS];
        memcpy(fields, format->fields, format->field_count * sizeof *fields);
        if (kind == EVENT_GPU_TIME)
            fields[GPU_TIME_method].labels = &method_enum;
        if (kind == EVENT_MISPLACED_SCALAR)
            fields[MISPLACED_SCALAR_location].labels = &location_enum;
        if (kind == EVENT_NON_FINITE)
            fields[NON_FINITE_origin].labels = &origin_enum;
        if (kind == EVENT_COUNT)
            fields[COUNT_phase].labels = &phase_enum;
        if (!builtin_events[kind])
            builtin_events[kind] = event_declare("blastrace", format->name, EVENT_LEVEL_INFO,
                                                 fields, format->field_count);
    }
}

/* Returns the library's status labels plus NEVER_RETURNED. */
static const struct api_enum *get_status_labels(const struct api_function *function)
{
    static struct api_enum extended_enums[2];
    bool is_solver = function->library == LIBRARY_CUSOLVER;
    const struct api_enum *library_enum = &api_enums[api_get_status_enum(function)];
    if (extended_enums[is_solver].name)
        return &extended_enums[is_solver];
    struct api_label *labels = calloc(library_enum->label_count + 1, sizeof *labels);
    if (!labels)
        return library_enum;
    memcpy(labels, library_enum->labels, library_enum->label_count * sizeof *labels);
    labels[library_enum->label_count] = (struct api_label){"NEVER_RETURNED", STATUS_NEVER_RETURNED};
    extended_enums[is_solver] = (struct api_enum){is_solver ? "cusolver_status" : "cublas_status",
                                                  labels, library_enum->label_count + 1};
    return &extended_enums[is_solver];
}

static struct event *declare_call(const struct api_function *function, const char *provider)
{
    const struct api_layout *layout = function->layout;
    struct event_field fields[MAX_EVENT_FIELDS];
    for (unsigned i = 0; i < layout->field_count; i++) {
        const struct api_field *field = &layout->fields[i];
        fields[i] = (struct event_field){field->name, field->type,
                                         field->enum_id ? &api_enums[field->enum_id] : nullptr};
    }
    struct event_field *common_fields = fields + layout->field_count;
    memcpy(common_fields, call_common_format.fields, CALL_FIELD_COUNT * sizeof *common_fields);
    common_fields[CALL_status].labels = get_status_labels(function);
    common_fields[CALL_gpu_work].labels = &gpu_work_enum;
    size_t field_count =
        layout->field_count + CALL_FIELD_COUNT - (layout->key_indexes[KEY_STREAM] >= 0);
    enum event_level level =
        function->category == CATEGORY_DESCRIPTOR ? EVENT_LEVEL_DEBUG : EVENT_LEVEL_INFO;
    return event_declare(provider, function->name, level, fields, field_count);
}

void events_declare_call(const struct api_function *function)
{
    if (!call_events[function->id] && function->category != CATEGORY_PRIVATE)
        call_events[function->id] = declare_call(function, api_get_provider_name(function));
}

void events_declare_capture(const struct api_function *function)
{
    if (!capture_events[function->id])
        capture_events[function->id] = declare_call(function, CAPTURE_PROVIDER);
}

/* Returns a value that cannot be mistaken for a real one, for readers that ignore `unread`. */
static union value get_unread_placeholder(enum value_type type)
{
    if (type == TYPE_FLOAT)
        return (union value){.f32 = NAN};
    if (type == TYPE_DOUBLE)
        return (union value){.f64 = NAN};
    return (union value){.i = type == TYPE_INT32 || type == TYPE_INT64 ? -1 : 0};
}

static enum event_result write_call(const struct event *event, const struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    union value values[MAX_EVENT_FIELDS];
    for (int i = 0; i < layout->field_count; i++)
        values[i] = call_has_field(call, i) ? call->values[i]
                                            : get_unread_placeholder(layout->fields[i].type);
    union value *common_fields = values + layout->field_count;
    common_fields[CALL_status].i = call->status;
    common_fields[CALL_injected].u = call->injected;
    common_fields[CALL_host_ns].u = call->host_ns;
    common_fields[CALL_site].u = call->site;
    common_fields[CALL_depth].u = call->depth;
    common_fields[CALL_pid].i = call->pid;
    common_fields[CALL_tid].i = call->tid;
    common_fields[CALL_call_id].u = call->id;
    common_fields[CALL_gpu_work].u = call->gpu_work;
    common_fields[CALL_unread_mask].u = call->unread_mask;
    common_fields[CALL_stream].u = call->stream;
    return event_write(event, values);
}

enum event_result events_write_call(const struct call *call)
{
    return write_call(call_events[call->function->id], call);
}

void events_write_capture(const struct call *call)
{
    write_call(capture_events[call->function->id], call);
}

void events_write_counts(const struct process_state *process, const struct event_totals *totals,
                         enum count_phase phase)
{
    union value values[COUNT_FIELD_COUNT] = {
        [COUNT_pid].i = process->pid,
        [COUNT_process_id].u = process->process_id,
        [COUNT_phase].u = phase,
        [COUNT_events].u = totals->event_count,
        [COUNT_dropped].u = totals->dropped_count,
        [COUNT_sessions].u = event_get_max_session_count(),
    };
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id++) {
        values[COUNT_function].string = api_functions[id].name;
        values[COUNT_calls].u = totals->unrecorded_counts[id];
        values[COUNT_excluded].u = settings_may_exclude_function(id);
        if (totals->unrecorded_counts[id])
            event_write(builtin_events[EVENT_COUNT], values);
    }
    /* The event with no function is last, so it tells a reader that the set is complete. */
    values[COUNT_function].string = "";
    values[COUNT_calls].u = values[COUNT_excluded].u = 0;
    event_write(builtin_events[EVENT_COUNT], values);
}
