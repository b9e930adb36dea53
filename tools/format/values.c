/* Formats numbers, enumerators and shapes. */
#include "tools/format/values.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void append_digits(GString *text, uint64_t number, unsigned base)
{
    char digits[20];
    size_t index = sizeof digits;
    do
        digits[--index] = "0123456789abcdef"[number % base];
    while ((number /= base) > 0);
    g_string_append_len(text, digits + index, (gssize)(sizeof digits - index));
}

void append_unsigned(GString *text, uint64_t number)
{
    append_digits(text, number, 10);
}

void append_signed(GString *text, int64_t number)
{
    if (number < 0)
        g_string_append_c(text, '-');
    append_digits(text, number < 0 ? -(uint64_t)number : (uint64_t)number, 10);
}

void append_hex(GString *text, uint64_t number)
{
    append_digits(g_string_append_len(text, "0x", 2), number, 16);
}

void append_fixed_point(GString *text, uint64_t number, unsigned decimal_count)
{
    uint64_t scale = 1;
    while (decimal_count-- > 0)
        scale *= 10;
    append_unsigned(text, number / scale);
    size_t point_index = text->len;
    /* Adding scale preserves leading zeros, and its digit 1 becomes the decimal point. */
    append_unsigned(text, number % scale + scale);
    text->str[point_index] = '.';
}

void append_real(GString *text, enum value_type type, union value value)
{
    bool is_float = type == TYPE_FLOAT;
    double number = is_float ? value.f32 : value.f64;
    if (fabs(number) < 1e15 && number == (double)(int64_t)number &&
        (number != 0 || !signbit(number))) {
        append_signed(text, (int64_t)number);
        return;
    }
    char digits[32];
    for (int precision = is_float ? 6 : 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, isnan(number) ? NAN : number);
        if ((is_float ? strtof(digits, nullptr) : strtod(digits, nullptr)) == number)
            break;
    }
    g_string_append(text, digits);
}

void append_duration(GString *text, uint64_t duration_ns)
{
    static const char *const units[] = {" ns", " us", " ms", " s"};
    uint64_t divisor = 1;
    unsigned exponent = 0; /* divisor is 10^exponent */
    for (; exponent < 9 && (duration_ns + divisor / 2) / divisor >= 1000; exponent++)
        divisor *= 10;
    unsigned unit_index = (exponent + 2) / 3;
    append_unsigned(text, (duration_ns + divisor / 2) / divisor);
    if (unit_index * 3 > exponent)
        g_string_insert_c(text, (gssize)(text->len - (unit_index * 3 - exponent)), '.');
    g_string_append(text, units[unit_index]);
}

uint64_t round_to_uint64(double number)
{
    return (uint64_t)MIN(number + 0.5, 0x1p63);
}

void append_json_string(GString *text, const char *interned)
{
    static GHashTable *json_cache;
    json_cache = json_cache ? json_cache : g_hash_table_new(nullptr, nullptr);
    char *json = g_hash_table_lookup(json_cache, interned);
    if (!json) {
        json_auto_t *string = json_pack("s?", interned);
        g_hash_table_insert(json_cache, (void *)interned,
                            json = json_dumps(string, JSON_ENCODE_ANY));
    }
    g_string_append(text, json);
}

static bool append_label(GString *text, enum api_enum_id enum_id, int64_t value)
{
    /* An enumeration's labels share one prefix, whose length is cached here; 0 means not yet known.
     */
    static size_t prefix_lengths_plus_one[API_ENUM_COUNT];
    const char *label = enum_id ? api_get_label(enum_id, value) : nullptr;
    if (label && !prefix_lengths_plus_one[enum_id])
        prefix_lengths_plus_one[enum_id] = api_get_short_label(enum_id, label) - label + 1;
    if (label)
        g_string_append(text, label + prefix_lengths_plus_one[enum_id] - 1);
    return label;
}

void append_value(GString *text, const struct api_field *field, union value value)
{
    if (append_label(text, field->enum_id, value.i))
        return;
    if (field->type == TYPE_FLOAT || field->type == TYPE_DOUBLE)
        append_real(text, field->type, value);
    else if (field->type == TYPE_ADDRESS && !value.u)
        g_string_append(text, "NULL");
    else if (field->type == TYPE_ADDRESS)
        append_hex(text, value.u);
    else if (field->type == TYPE_UINT64)
        append_unsigned(text, value.u);
    else
        append_signed(text, value.i);
}

void append_status(GString *text, const struct api_function *function, int32_t status)
{
    if (status == STATUS_NEVER_RETURNED)
        g_string_append(text, "NEVER_RETURNED");
    else if (!append_label(text, api_get_status_enum(function), status))
        append_signed(text, status);
}

/* True for the default value of a cublasLt descriptor attribute, which a shape omits. */
static bool is_descriptor_default(const struct api_field *field, union value value)
{
    return field->role != ROLE_ARGUMENT && value.i == 1 &&
           (strcmp(field->name, "batchCount") == 0 || strcmp(field->name, "epilogue") == 0);
}

void append_shape(GString *text, const struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    size_t start = text->len;
    for (const int8_t *index = layout->shape_indexes; *index >= 0; index++) {
        const struct api_field *field = &layout->fields[*index];
        if (!call_has_field(call, *index) || is_descriptor_default(field, call->values[*index]))
            continue;
        if (text->len > start)
            g_string_append_c(text, ' ');
        g_string_append_c(g_string_append(text, field->name), '=');
        append_value(text, field, call->values[*index]);
    }
}

void append_dev_info(GString *text, const struct traced_call *traced)
{
    g_string_append(text, "devInfo");
    if (traced->dev_info != 0 && call_get_integer(&traced->call, KEY_BATCH_COUNT, 1) > 1)
        g_string_append_printf(text, "[%" G_GINT64_FORMAT "]", traced->dev_info_index);
    append_signed(g_string_append_c(text, '='), traced->dev_info);
}
