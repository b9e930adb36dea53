/* Maps the members of an event class to the fields that this build knows. */
#include "tools/decode/event_decoder.h"

#include <string.h>

/* A call's slots: the function's own fields from 0, the fields common to all calls from here. */
enum { FIRST_COMMON_SLOT = MAX_CALL_FIELDS };

static char *sanitize_identifier(const char *name)
{
    return g_strcanon(g_strndup(name, 100), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '_');
}

/*
 * Interns a function that is missing from this build's API table, or has extra fields in the trace.
 */
static const struct api_function *intern_function(struct api_function function,
                                                  const struct api_layout *layout)
{
    static GHashTable *interned_functions;
    interned_functions =
        interned_functions ? interned_functions : g_hash_table_new(g_bytes_hash, g_bytes_equal);
    size_t size = sizeof *layout + layout->field_count * sizeof *layout->fields;
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), (const void *)layout, size);
    g_byte_array_append(bytes, (const void *)function.name, strlen(function.name));
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(bytes);
    struct api_function *interned = g_hash_table_lookup(interned_functions, key);
    if (!interned) {
        function.layout = g_bytes_get_data(key, nullptr);
        interned = g_memdup2(&function, sizeof function);
        g_hash_table_insert(interned_functions, g_steal_pointer(&key), interned);
    }
    return interned;
}

const struct api_function *event_decoder_get_function(const char *name)
{
    if (api_find_function(name))
        return api_find_function(name);
    struct api_layout layout = {.shape_indexes = {-1}};
    memset(layout.key_indexes, -1, sizeof layout.key_indexes);
    g_autofree char *sanitized_name = sanitize_identifier(name);
    return intern_function((struct api_function){.name = g_intern_string(sanitized_name),
                                                 .id = API_FUNCTION_COUNT,
                                                 .library = g_str_has_prefix(name, "cusolver")
                                                                ? LIBRARY_CUSOLVER
                                                                : LIBRARY_CUBLAS,
                                                 .category = CATEGORY_COMPUTE,
                                                 .error_channel = ERROR_CHANNEL_STATUS},
                           &layout);
}

static bool has_compatible_type(enum value_type expected, enum value_type actual)
{
    return expected == actual || (expected <= TYPE_ADDRESS && actual <= TYPE_ADDRESS);
}

static int find_slot(const struct event_format *format, const char *name, enum value_type type)
{
    for (size_t i = 0; i < format->field_count; i++)
        if (strcmp(format->fields[i].name, name) == 0 &&
            has_compatible_type(format->fields[i].type, type))
            return (int)i;
    return -1;
}

/* Appends the field to `layout` if this build does not know it. Returns -1 if it cannot. */
static int find_or_add_call_slot(struct api_layout *layout, const char *name, enum value_type type)
{
    for (int i = 0; i < layout->field_count; i++)
        if (strcmp(layout->fields[i].name, name) == 0 &&
            has_compatible_type(layout->fields[i].type, type))
            return i;
    int common_slot = find_slot(&call_common_format, name, type);
    if (common_slot >= 0)
        return FIRST_COMMON_SLOT + common_slot;
    if (type >= TYPE_STRING || layout->field_count == MAX_CALL_FIELDS)
        return -1;
    g_autofree char *sanitized_name = sanitize_identifier(name);
    struct api_field *field = &layout->fields[layout->field_count];
    g_strlcpy(field->name, sanitized_name, sizeof field->name);
    field->type = type;
    return layout->field_count++;
}

static enum builtin_event get_builtin_event_kind(const char *name)
{
    enum builtin_event kind = g_str_has_prefix(name, "blastrace:") ? 0 : BUILTIN_EVENT_COUNT;
    while (kind < BUILTIN_EVENT_COUNT &&
           strcmp(strchr(name, ':') + 1, builtin_event_formats[kind].name) != 0)
        kind++;
    return kind;
}

static bool is_capture_event(const struct event_format *format)
{
    return g_str_has_prefix(format->name, CAPTURE_PROVIDER ":");
}

static bool is_call_event(const struct event_format *format)
{
    return (g_str_has_prefix(format->name, "cublas:") ||
            g_str_has_prefix(format->name, "cusolver:") || is_capture_event(format)) &&
           find_slot(format, "call_id", TYPE_UINT64) >= 0;
}

struct event_decoder *event_decoder_new(const struct event_format *format)
{
    const char *name = format->name;
    size_t count = format->field_count;
    struct event_decoder *decoder = g_malloc0(sizeof *decoder + count * sizeof *decoder->slots);
    decoder->kind = get_builtin_event_kind(name);
    decoder->is_capture = is_capture_event(format);
    bool is_call = is_call_event(format);
    if (!is_call && decoder->kind == BUILTIN_EVENT_COUNT)
        return decoder;

    const struct api_function *function =
        is_call ? event_decoder_get_function(strchr(name, ':') + 1) : nullptr;
    g_autofree struct api_layout *layout =
        g_malloc0(sizeof *layout + MAX_CALL_FIELDS * sizeof *layout->fields);
    if (is_call)
        memcpy(layout, function->layout,
               sizeof *layout + function->layout->field_count * sizeof *layout->fields);
    decoder->absent_field_mask = layout->field_count ? UINT64_MAX >> (64 - layout->field_count) : 0;
    decoder->member_count = count;
    for (size_t i = 0; i < count; i++) {
        const struct event_field *field = &format->fields[i];
        int slot = is_call
                       ? find_or_add_call_slot(layout, field->name, field->type)
                       : find_slot(&builtin_event_formats[decoder->kind], field->name, field->type);
        decoder->slots[i] = (int8_t)slot;
        if (slot >= 0 && slot < FIRST_COMMON_SLOT)
            decoder->absent_field_mask &= ~(UINT64_C(1) << slot);
    }
    if (is_call)
        decoder->function = layout->field_count == function->layout->field_count
                                ? function
                                : intern_function(*function, layout);
    return decoder;
}

static void copy_members_to_slots(const struct event_decoder *decoder, const union value *members,
                                  union value *values)
{
    for (size_t i = 0; i < decoder->member_count; i++)
        if (decoder->slots[i] >= 0)
            values[decoder->slots[i]] = members[i];
}

void event_decoder_read_values(const struct event_decoder *decoder, const union value *members,
                               union value values[MAX_EVENT_FIELDS])
{
    static const uint64_t empty = 0; /* valid as an empty string and as an empty list */
    const struct event_format *format = &builtin_event_formats[decoder->kind];
    for (size_t i = 0; i < format->field_count; i++)
        values[i].list = format->fields[i].type >= TYPE_STRING ? &empty : nullptr;
    copy_members_to_slots(decoder, members, values);
}

void event_decoder_read_call(const struct event_decoder *decoder, const union value *members,
                             struct call *call)
{
    union value values[MAX_EVENT_FIELDS];
    union value *common = memset(values + FIRST_COMMON_SLOT, 0, CALL_FIELD_COUNT * sizeof *values);
    copy_members_to_slots(decoder, members, values);
    const struct api_layout *layout = decoder->function->layout;
    call->function = decoder->function;
    memcpy(call->values, values, layout->field_count * sizeof *values);
    /* The recorded mask is indexed by member; translate it to slots. */
    call->unread_mask = decoder->absent_field_mask;
    for (uint64_t unread = common[CALL_unread_mask].u; unread; unread &= unread - 1) {
        size_t member = __builtin_ctzll(unread);
        int slot = member < decoder->member_count ? (int)decoder->slots[member] : -1;
        if (slot >= 0 && slot < FIRST_COMMON_SLOT)
            call->unread_mask |= UINT64_C(1) << slot;
    }
    call->id = common[CALL_call_id].u;
    call->site = common[CALL_site].u;
    call->stream = call_get_integer(call, KEY_STREAM, common[CALL_stream].i);
    call->start_ns = 0;
    call->host_ns = common[CALL_host_ns].u;
    call->status = (int32_t)common[CALL_status].i;
    call->pid = (int32_t)common[CALL_pid].i;
    call->tid = (int32_t)common[CALL_tid].i;
    call->depth = common[CALL_depth].u;
    call->gpu_work = common[CALL_gpu_work].u;
    call->injected = common[CALL_injected].u;
}
