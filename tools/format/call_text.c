/* Formats a call as text, in the style of strace. */
#include <math.h>

#include "tools/format/call.h"
#include "tools/format/values.h"

/* Includes the imaginary part of a complex number, which is the next field. */
static void append_field(GString *line, const struct call *call, int index)
{
    const struct api_layout *layout = call->function->layout;
    append_value(line, &layout->fields[index], call->values[index]);
    int imaginary_index = index + 1;
    if (imaginary_index == layout->field_count || !layout->fields[imaginary_index].is_imaginary ||
        !call_has_field(call, imaginary_index))
        return;
    union value imaginary_value = call->values[imaginary_index];
    double imaginary = layout->fields[imaginary_index].type == TYPE_FLOAT ? imaginary_value.f32
                                                                          : imaginary_value.f64;
    if (imaginary == 0)
        return;
    if (!(imaginary < 0))
        g_string_append_c(line, '+');
    append_value(line, &layout->fields[imaginary_index], imaginary_value);
    g_string_append_c(line, 'i');
}

/* Like strace, prints [value] instead of a pointer whose target was recorded. */
static void append_argument(GString *line, const struct call *call, int index)
{
    const struct api_layout *layout = call->function->layout;
    for (int i = layout->argument_count; i < layout->field_count; i++) {
        if (api_field_is_pointee(&layout->fields[i]) && layout->fields[i].source_index == index &&
            call_has_field(call, i)) {
            append_field(g_string_append_c(line, '['), call, i);
            g_string_append_c(line, ']');
            return;
        }
    }
    append_field(line, call, index);
}

static void append_fields(GString *line, const struct call *call, bool from_descriptors)
{
    const struct api_layout *layout = call->function->layout;
    size_t initial_length = line->len;
    for (int i = 0; i < layout->field_count; i++) {
        const struct api_field *field = &layout->fields[i];
        bool is_selected =
            from_descriptors ? field->role > ROLE_OUTPUT : field->role == ROLE_ARGUMENT;
        if (!is_selected || field->is_imaginary || !call_has_field(call, i))
            continue;
        if (line->len > initial_length || from_descriptors)
            g_string_append(line, line->len > initial_length ? ", " : " {");
        g_string_append_c(g_string_append(line, field->name), '=');
        append_argument(line, call, i);
    }
    if (from_descriptors && line->len > initial_length)
        g_string_append_c(line, '}');
}

static void append_result(GString *line, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    int return_index = (int)call->function->layout->key_indexes[KEY_RETURN_VALUE];
    g_string_append(line, " = ");
    if (call_has_field(call, return_index))
        append_field(line, call, return_index);
    if (call_has_field(call, return_index) && call->status != 0)
        g_string_append_c(line, ' ');
    if (!call_has_field(call, return_index) || call->status != 0)
        append_status(line, call->function, call->status);
    if (traced->has_dev_info)
        append_dev_info(g_string_append_c(line, ' '), traced);
    if (call->injected)
        g_string_append(line, " (injected)");
}

static void append_durations(GString *line, const struct traced_call *traced)
{
    size_t initial_length = line->len;
    if (traced->gpu.replay_number)
        append_unsigned(g_string_append(line, " <replay "), traced->gpu.replay_number);
    else if (traced->call.host_ns)
        append_duration(g_string_append(line, " <host "), traced->call.host_ns);
    if (traced->gpu.is_known) {
        g_string_append(line, line->len > initial_length ? ", gpu " : " <gpu ");
        append_duration(g_string_append(line, traced->gpu.is_upper_bound ? "at most " : ""),
                        traced->gpu.duration_ns);
    } else if (traced->call.gpu_work == GPU_WORK_CAPTURED) {
        g_string_append(line, ", captured");
    }
    if (line->len > initial_length)
        g_string_append_c(line, '>');
}

void append_call_and_result(GString *line, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    g_string_append_c(g_string_append(line, call->function->name), '(');
    append_fields(line, call, false);
    g_string_append_c(line, ')');
    append_fields(line, call, true);
    append_result(line, traced);
}

void append_call_text(GString *line, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    append_fixed_point(line, MAX(traced->time_ns, 0) / 1000, 6);
    append_signed(g_string_append(line, " ["), call->pid);
    if (call->tid != call->pid)
        append_signed(g_string_append_c(line, '/'), call->tid);
    g_string_append(line, "] ");
    for (unsigned depth = 0; depth < call->depth; depth++)
        g_string_append(line, "| ");
    append_call_and_result(line, traced);
    append_durations(line, traced);
    g_string_append(g_string_append(line, " from "), traced_site_get_name(traced->site));
    if (traced->range)
        g_string_append(APPEND_LITERAL(line, " in "), traced->range);
}
