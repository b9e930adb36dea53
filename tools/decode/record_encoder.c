/* Serializes Babeltrace's event classes and events into a shared-memory queue. */
#include "tools/decode/record_encoder.h"

#include <string.h>

#include "trace/events/schema.h"

enum { MAX_CLASS_MEMBERS = (MAX_RECORD_VALUES - CLASS_VALUE_COUNT) / MEMBER_VALUE_COUNT };
enum { MAX_STRING_LENGTH = 32 * 1024, MAX_LIST_LENGTH = 256, EVENT_HEADER_SIZE = 6 };
/* Space that strings and lists must leave free, so that each later member fits as an empty one. */
enum { RESERVED_BYTES = MAX_RECORD_VALUES * 16 };
/* A CTF type that blastrace never writes. It is encoded as an empty string. */
enum { TYPE_UNSUPPORTED = TYPE_UINT64_LIST + 1 };

struct encoded_class {
    bool is_blastrace_event;
    uint32_t index;
    uint32_t size_in_trace;
    size_t member_count;
    uint8_t types[MAX_CLASS_MEMBERS];
};

struct record_encoder {
    struct shm_queue *queue;
    GHashTable *classes;
    uint32_t class_count;
    uint32_t unreported_bytes; /* trace bytes read since the last event record */
};

static struct encoded_record *begin_record(struct shm_queue *queue, enum encoded_record_kind kind,
                                           size_t value_count)
{
    if (!shm_queue_reserve_record(queue))
        return nullptr;
    struct encoded_record *record = (void *)queue->cursor;
    *record = (struct encoded_record){.size = sizeof *record + value_count * sizeof *record->values,
                                      .kind = kind,
                                      .value_count = value_count};
    return record;
}

static size_t get_free_bytes(const struct encoded_record *record)
{
    return MAX(SHM_QUEUE_MAX_RECORD_SIZE - RESERVED_BYTES - (int)record->size, 0);
}

static void *extend_record(struct encoded_record *record, size_t size)
{
    void *extension = (char *)record + record->size;
    record->size += (size + sizeof(uint64_t) - 1) & -sizeof(uint64_t);
    record->size_in_trace += size;
    return extension;
}

static const char *add_string(struct encoded_record *record, const char *text)
{
    size_t length = strnlen(text, MIN(get_free_bytes(record), MAX_STRING_LENGTH));
    char *copy = memcpy(extend_record(record, length + 1), text, length);
    copy[length] = '\0';
    return copy;
}

static const uint64_t *add_list(struct encoded_record *record, const bt_field *field)
{
    size_t max_length = MIN(get_free_bytes(record) / sizeof(uint64_t), MAX_LIST_LENGTH);
    size_t length = MIN(bt_field_array_get_length(field), max_length);
    uint64_t *list = extend_record(record, (length + 1) * sizeof *list);
    list[0] = length;
    for (size_t i = 0; i < length; i++)
        list[i + 1] = bt_field_integer_unsigned_get_value(
            bt_field_array_borrow_element_field_by_index_const(field, i));
    return list;
}

static bool is_field_class_type(const bt_field_class *class, bt_field_class_type type)
{
    return bt_field_class_type_is(bt_field_class_get_type(class), type);
}

/* Returns the widest enum value_type of the same kind as `class`, or TYPE_UNSUPPORTED. */
static int get_value_type(const bt_field_class *class)
{
    if (is_field_class_type(class, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return TYPE_INT64;
    if (is_field_class_type(class, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        return bt_field_class_integer_get_preferred_display_base(class) == 16 ? TYPE_ADDRESS
                                                                              : TYPE_UINT64;
    if (is_field_class_type(class, BT_FIELD_CLASS_TYPE_REAL))
        return is_field_class_type(class, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL) ? TYPE_FLOAT
                                                                                     : TYPE_DOUBLE;
    if (is_field_class_type(class, BT_FIELD_CLASS_TYPE_ARRAY) &&
        is_field_class_type(bt_field_class_array_borrow_element_field_class_const(class),
                            BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        return TYPE_UINT64_LIST;
    return is_field_class_type(class, BT_FIELD_CLASS_TYPE_STRING) ? TYPE_STRING : TYPE_UNSUPPORTED;
}

static unsigned get_fixed_size(const bt_field_class *class, int type)
{
    if (type <= TYPE_ADDRESS)
        return bt_field_class_integer_get_field_value_range(class) / CHAR_BIT;
    return type <= TYPE_DOUBLE ? value_get_size(type) : 0;
}

static bool encode_class(struct record_encoder *encoder, const bt_event_class *event_class,
                         const struct ctf_source *source, struct encoded_class *class)
{
    const char *name =
        bt_event_class_get_name(event_class) ? bt_event_class_get_name(event_class) : "";
    const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(event_class);
    size_t count = payload ? bt_field_class_structure_get_member_count(payload) : 0;
    class->member_count = MIN(count, MAX_CLASS_MEMBERS);
    struct encoded_record *record = begin_record(
        encoder->queue, RECORD_CLASS, CLASS_VALUE_COUNT + class->member_count * MEMBER_VALUE_COUNT);
    if (!record)
        return false;
    record->values[CLASS_NAME].string = add_string(record, name);
    record->values[CLASS_SOURCE].address = source->owner;
    record->values[CLASS_HOST].string = add_string(record, source->host);
    record->values[CLASS_CLOCK_OFFSET].i = source->clock_offset_ns;
    class->size_in_trace = EVENT_HEADER_SIZE;
    for (size_t i = 0; i < class->member_count; i++) {
        const bt_field_class_structure_member *member =
            bt_field_class_structure_borrow_member_by_index_const(payload, i);
        const bt_field_class *field =
            bt_field_class_structure_member_borrow_field_class_const(member);
        int type = class->types[i] = get_value_type(field);
        union value *values = record->values + CLASS_VALUE_COUNT + i * MEMBER_VALUE_COUNT;
        values[MEMBER_NAME].string =
            add_string(record, bt_field_class_structure_member_get_name(member));
        values[MEMBER_TYPE].u = type == TYPE_UNSUPPORTED ? TYPE_STRING : type;
        class->size_in_trace += get_fixed_size(field, type);
    }
    class->index = encoder->class_count++;
    class->is_blastrace_event =
        g_str_has_prefix(name, "cublas:") || g_str_has_prefix(name, "cusolver:") ||
        g_str_has_prefix(name, "blastrace:") || g_str_has_prefix(name, CAPTURE_PROVIDER ":");
    encoder->queue->cursor += record->size;
    return true;
}

static union value encode_field(const bt_field *field, int type, struct encoded_record *record)
{
    if (type == TYPE_INT64)
        return (union value){.i = bt_field_integer_signed_get_value(field)};
    if (type <= TYPE_ADDRESS)
        return (union value){.u = bt_field_integer_unsigned_get_value(field)};
    if (type == TYPE_FLOAT)
        return (union value){.f32 = bt_field_real_single_precision_get_value(field)};
    if (type == TYPE_DOUBLE)
        return (union value){.f64 = bt_field_real_double_precision_get_value(field)};
    if (type == TYPE_UINT64_LIST)
        return (union value){.list = add_list(record, field)};
    const char *text = type == TYPE_STRING ? bt_field_string_get_value(field) : "";
    return (union value){.string =
                             add_string(record, strcmp(text, EVENT_EMPTY_STRING) ? text : "")};
}

static bool encode_event(const bt_event *event, int64_t time_ns, struct ctf_source *source,
                         void *context)
{
    struct record_encoder *encoder = context;
    const bt_event_class *event_class = bt_event_borrow_class_const(event);
    struct encoded_class *class = g_hash_table_lookup(encoder->classes, event_class);
    if (!class) {
        g_hash_table_insert(encoder->classes, (void *)event_class,
                            class = g_new0(struct encoded_class, 1));
        if (!encode_class(encoder, event_class, source, class))
            return false;
    }
    encoder->unreported_bytes += class->size_in_trace;
    if (!class->is_blastrace_event)
        return true;

    struct encoded_record *record = begin_record(encoder->queue, RECORD_EVENT, class->member_count);
    if (!record)
        return false;
    record->class_index = class->index;
    record->time_ns = time_ns;
    record->size_in_trace = encoder->unreported_bytes;
    encoder->unreported_bytes = 0;
    const bt_field *payload = bt_event_borrow_payload_field_const(event);
    for (size_t i = 0; i < class->member_count; i++)
        record->values[i] =
            encode_field(bt_field_structure_borrow_member_field_by_index_const(payload, i),
                         class->types[i], record);
    encoder->queue->cursor += record->size;
    return true;
}

void record_encoder_run(GPtrArray *sources, struct shm_queue *queue)
{
    g_autoptr(GHashTable) classes = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    bool has_plugin =
        ctf_sources_read(sources, encode_event, &(struct record_encoder){queue, classes, 0, 0});
    for (guint i = 0; i < sources->len; i++) {
        const struct ctf_source *source = sources->pdata[i];
        struct encoded_record *record = begin_record(
            queue, has_plugin ? RECORD_SOURCE_RESULT : RECORD_NO_PLUGIN, SOURCE_RESULT_VALUE_COUNT);
        if (!record)
            return;
        record->values[SOURCE_RESULT_SOURCE].address = source->owner;
        record->values[SOURCE_RESULT_DISCARDED_COUNT].u = source->discarded_event_count;
        record->values[SOURCE_RESULT_IS_DAMAGED].u = source->is_damaged;
        queue->cursor += record->size;
    }
    shm_queue_flush(queue);
}
