/* Decodes blastrace:non_finite events and formats their messages. */
#include "tools/read/non_finite.h"

#include <inttypes.h>

#include "tools/common/message.h"
#include "tools/decode/event_decoder.h"

static const char *intern_nonempty(const char *text)
{
    g_autofree char *sanitized = sanitize_text(text);
    return *text ? g_intern_string(sanitized) : nullptr;
}

static char *format_element(const union value *values)
{
    g_autoptr(GString) name = g_string_new(values[NON_FINITE_operand].string);
    if (values[NON_FINITE_row].i >= 0)
        g_string_append_printf(name, "[%" PRId64, values[NON_FINITE_row].i);
    if (values[NON_FINITE_column].i >= 0)
        g_string_append_printf(name, ",%" PRId64, values[NON_FINITE_column].i);
    if (values[NON_FINITE_row].i >= 0)
        g_string_append_c(name, ']');
    if (values[NON_FINITE_batch_index].i >= 0)
        g_string_append_printf(name, ", batch index %" PRId64, values[NON_FINITE_batch_index].i);
    /* Restrict it to ASCII, so that truncating it cannot split a UTF-8 sequence. */
    return g_strcanon(g_strdup(name->str), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_[], ", '?');
}

struct non_finite_output non_finite_decode_event(const struct traced_process *process,
                                                 const union value *values)
{
    struct non_finite_output output = {
        .call_count = 1,
        .process = process,
        .function = event_decoder_get_function(values[NON_FINITE_function].string),
        .call_id = values[NON_FINITE_call_id].u,
        .site =
            traced_site_get_name(module_map_get_site(process->modules, values[NON_FINITE_site].u)),
        .input = intern_nonempty(values[NON_FINITE_input].string),
        .is_nan = values[NON_FINITE_is_nan].u,
        .is_injected = values[NON_FINITE_injected].u,
    };
    g_autofree char *element = format_element(values);
    g_strlcpy(output.element, element, sizeof output.element);
    return output;
}

void non_finite_handle_event(struct non_finite_output first_outputs[ORIGIN_COUNT],
                             const struct traced_process *process, const char *range,
                             const union value *values, int64_t time_ns)
{
    uint64_t origin = values[NON_FINITE_origin].u;
    struct non_finite_output *first =
        &first_outputs[origin < ORIGIN_COUNT ? origin : ORIGIN_UNKNOWN];
    uint64_t call_count = ++first->call_count;
    if (call_count > 1 && first->time_ns <= time_ns)
        return;
    *first = non_finite_decode_event(process, values);
    first->call_count = call_count;
    first->time_ns = time_ns;
    first->range = range;
}

static char *format_message(const struct non_finite_output *first, enum non_finite_origin origin)
{
    GString *text = g_string_new(first->function->name);
    g_string_append_printf(text, " %s %s%s in %s, at %s",
                           origin == ORIGIN_CALL ? "turned finite inputs into" : "produced",
                           first->is_nan ? "NaN" : "Inf", first->is_injected ? " (injected)" : "",
                           first->element, first->site);
    if (first->range)
        g_string_append_printf(text, ", in range %s", first->range);
    if (first->process->rank >= 0)
        g_string_append_printf(text, ", on rank %d", first->process->rank);
    g_string_append_printf(text, " (call_id=%" PRIu64 ").", first->call_id);
    g_autofree char *later_calls = format_count(first->call_count - 1, "later call");
    if (origin == ORIGIN_INPUT)
        g_string_append_printf(
            text, " Its input %s was already not finite; check the code that wrote it.",
            first->input ? first->input : "?");
    else if (origin == ORIGIN_UNKNOWN)
        g_string_append(text, " Whether all its inputs were finite is unknown.");
    else if (first->call_count > 1)
        g_string_append_printf(text, " %s also created NaN or Inf.", later_calls);
    return g_string_free(text, FALSE);
}

void non_finite_add_messages(GPtrArray *messages,
                             const struct non_finite_output first_outputs[ORIGIN_COUNT],
                             const GPtrArray *processes)
{
    const struct non_finite_output *first_created = &first_outputs[ORIGIN_CALL];
    /* Calls that only propagate NaN or Inf are omitted once a call has created one. */
    for (enum non_finite_origin origin = ORIGIN_COUNT; origin-- > 0;)
        if (first_outputs[origin].call_count > 0 &&
            (first_created->call_count == 0 ||
             first_outputs[origin].time_ns <= first_created->time_ns))
            g_ptr_array_add(messages, format_message(&first_outputs[origin], origin));
    bool was_checked = false;
    for (guint i = 0; i < processes->len; i++)
        was_checked |= ((const struct traced_process *)processes->pdata[i])->checks_numerics;
    if (was_checked && first_created->call_count == 0 &&
        first_outputs[ORIGIN_UNKNOWN].call_count == 0)
        g_ptr_array_add(messages,
                        g_strdup("No checked call turned finite inputs into NaN or Inf."));
}
