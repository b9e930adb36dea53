/*
 * Formats a call as one line of JSON. It appends text directly, because building a Jansson tree for
 * each of millions of lines is several times slower.
 */
#include <math.h>
#include <string.h>

#include "tools/format/call.h"
#include "tools/format/values.h"
#include "tools/read/call_fields.h"

/* For text that needs no escaping: function names, parameter names and enum labels. */
static void append_identifier(GString *line, const char *identifier)
{
    g_string_append_c(line, '"');
    g_string_append_c(g_string_append(line, identifier), '"');
}

static void append_address(GString *line, uint64_t address)
{
    append_hex(g_string_append_c(line, '"'), address);
    g_string_append_c(line, '"');
}

static void append_json_real(GString *line, enum value_type type, union value value)
{
    /* JSON has no NaN or infinity, and null means unknown, so they are written as strings. */
    bool is_finite = type == TYPE_FLOAT ? isfinite(value.f32) : isfinite(value.f64);
    if (!is_finite)
        g_string_append_c(line, '"');
    size_t start = line->len;
    append_real(line, type, value);
    if (!is_finite)
        g_string_append_c(line, '"');
    else if (!strpbrk(line->str + start, ".e"))
        APPEND_LITERAL(line, ".0");
}

static void append_argument_value(GString *line, const struct api_field *field, union value value)
{
    const char *label = field->enum_id ? api_get_label(field->enum_id, value.i) : nullptr;
    if (label)
        append_identifier(line, label);
    else if (field->type == TYPE_ADDRESS)
        append_address(line, value.u);
    else if (field->type == TYPE_FLOAT || field->type == TYPE_DOUBLE)
        append_json_real(line, field->type, value);
    else
        append_value(line, field, value);
}

static void append_arguments(GString *line, const struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    for (int i = 0; i < layout->field_count; i++) {
        if (i > 0)
            g_string_append_c(line, ',');
        append_identifier(line, layout->fields[i].name);
        g_string_append_c(line, ':');
        if (call_has_field(call, i))
            append_argument_value(line, &layout->fields[i], call->values[i]);
        else
            APPEND_LITERAL(line, "null");
    }
}

static void append_json_status(GString *line, const struct api_function *function, int32_t status)
{
    const char *label = api_get_label(api_get_status_enum(function), status);
    if (label)
        append_identifier(line, label);
    else
        append_signed(line, status);
}

/* The formatter for each KIND in CALL_FIELD_TABLE. */
#define APPEND_IDENTIFIER(value) append_identifier(line, value)
#define APPEND_STRING(value) append_json_string(line, value)
#define APPEND_SIGNED(value) append_signed(line, value)
#define APPEND_UNSIGNED(value) append_unsigned(line, value)
#define APPEND_BOOLEAN(value) g_string_append(line, (value) ? "true" : "false")
#define APPEND_STATUS(value) append_json_status(line, traced->call.function, value)
#define APPEND_ADDRESS(value) append_address(line, value)

#define APPEND_FIELD(id, key, kind, timing, is_known, value)                                       \
    APPEND_LITERAL(line, ",\"" key "\":");                                                         \
    if (is_known)                                                                                  \
        APPEND_##kind(value);                                                                      \
    else                                                                                           \
        APPEND_LITERAL(line, "null");

void append_call_json(GString *line, const struct traced_call *traced)
{
    size_t start = line->len;
    CALL_FIELD_TABLE(APPEND_FIELD)
    line->str[start] = '{'; /* replaces the comma before the first key */
    append_arguments(APPEND_LITERAL(line, ",\"args\":{"), &traced->call);
    APPEND_LITERAL(line, "}}");
}
