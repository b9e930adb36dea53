/* Builds the descriptors that LTTng-UST needs for an event, and registers them. */
#include <float.h>
#include <limits.h>
#include <stdlib.h>

#include "trace/lttng/probe.h"
#include "trace/lttng/tracepoint.h"
#include "trace/lttng/ust_loader.h"

#define INTEGER_TYPE(c_type, is_signed, display_base)                                              \
    &(const struct lttng_ust_type_integer){.parent.type = lttng_ust_type_integer,                  \
                                           .struct_size = sizeof(struct lttng_ust_type_integer),   \
                                           .size = sizeof(c_type) * CHAR_BIT,                      \
                                           .alignment = CHAR_BIT,                                  \
                                           .signedness = (is_signed),                              \
                                           .base = (display_base)}                                 \
         .parent
#define FLOAT_TYPE(c_type, mantissa)                                                               \
    &(const struct lttng_ust_type_float){.parent.type = lttng_ust_type_float,                      \
                                         .struct_size = sizeof(struct lttng_ust_type_float),       \
                                         .exp_dig = sizeof(c_type) * CHAR_BIT - (mantissa),        \
                                         .mant_dig = (mantissa),                                   \
                                         .alignment = CHAR_BIT}                                    \
         .parent

static const struct lttng_ust_type_string string_type = {
    .parent.type = lttng_ust_type_string,
    .struct_size = sizeof string_type,
    .encoding = lttng_ust_string_encoding_UTF8,
};
static const struct lttng_ust_type_sequence list_type = {
    .parent.type = lttng_ust_type_sequence,
    .struct_size = sizeof list_type,
    .elem_type = INTEGER_TYPE(uint64_t, 0, 10),
};
static const struct lttng_ust_type_common *const ust_types[] = {
    [TYPE_CHAR] = INTEGER_TYPE(int8_t, 1, 10),
    [TYPE_UINT8] = INTEGER_TYPE(uint8_t, 0, 10),
    [TYPE_INT32] = INTEGER_TYPE(int32_t, 1, 10),
    [TYPE_UINT32] = INTEGER_TYPE(uint32_t, 0, 10),
    [TYPE_INT64] = INTEGER_TYPE(int64_t, 1, 10),
    [TYPE_UINT64] = INTEGER_TYPE(uint64_t, 0, 10),
    [TYPE_ADDRESS] = INTEGER_TYPE(uint64_t, 0, 16),
    [TYPE_FLOAT] = FLOAT_TYPE(float, FLT_MANT_DIG),
    [TYPE_DOUBLE] = FLOAT_TYPE(double, DBL_MANT_DIG),
    [TYPE_STRING] = &string_type.parent,
    [TYPE_UINT64_LIST] = &list_type.parent,
};

static const struct lttng_ust_probe_desc provider_template = {
    .struct_size = sizeof provider_template,
    .provider_name = "blastrace",
    .major = LTTNG_UST_PROVIDER_MAJOR,
    .minor = LTTNG_UST_PROVIDER_MINOR,
};

struct enum_declaration {
    struct enum_declaration *next;
    const struct api_enum *labels;
    struct lttng_ust_type_enum type;
    struct lttng_ust_enum_desc description;
    const struct lttng_ust_enum_entry **entry_pointers;
    struct lttng_ust_enum_entry entries[];
};

static void add_label(struct enum_declaration *declaration, const struct api_label *label,
                      bool is_signed)
{
    unsigned *entry_count = &declaration->description.nr_entries;
    struct lttng_ust_enum_value value = {(unsigned long long)(long long)label->value, is_signed};
    for (unsigned i = 0; i < *entry_count; i++)
        if (declaration->entries[i].start.value == value.value)
            return;
    struct lttng_ust_enum_entry *entry = &declaration->entries[*entry_count];
    *entry = (struct lttng_ust_enum_entry){sizeof *entry, value, value, label->name, 0};
    declaration->entry_pointers[(*entry_count)++] = entry;
}

/* LTTng identifies an enumeration by its address, so each is declared only once. */
static const struct lttng_ust_type_common *get_enum_type(const struct event_field *field)
{
    static struct enum_declaration *declared_enums;
    for (struct enum_declaration *existing = declared_enums; existing; existing = existing->next)
        if (existing->labels == field->labels)
            return &existing->type.parent;

    size_t label_count = field->labels->label_count;
    struct enum_declaration *declaration = calloc(
        1, sizeof *declaration + label_count * (sizeof *declaration->entries + sizeof(void *)));
    if (!declaration)
        return ust_types[field->type];
    declaration->next = declared_enums;
    declaration->labels = field->labels;
    declaration->entry_pointers = (void *)(declaration->entries + label_count);
    declaration->description =
        (struct lttng_ust_enum_desc){sizeof declaration->description, field->labels->name,
                                     declaration->entry_pointers, 0, &provider_template};
    declaration->type = (struct lttng_ust_type_enum){{lttng_ust_type_enum},
                                                     sizeof declaration->type,
                                                     &declaration->description,
                                                     ust_types[field->type]};
    for (size_t i = 0; i < label_count; i++)
        add_label(declaration, &field->labels->labels[i], field->type != TYPE_UINT8);
    declared_enums = declaration;
    return &declaration->type.parent;
}

/* LTTng keeps pointers into this structure, so it is never freed. */
struct event_declaration {
    struct event event;
    struct event_declaration *next;
    struct lttng_ust_tracepoint *tracepoint;
    struct lttng_ust_probe_desc provider;
    struct lttng_ust_event_desc description;
    const struct lttng_ust_event_desc *descriptions;
    struct lttng_ust_tracepoint_class class;
    int level;
    const int *level_pointer;
    const struct lttng_ust_event_field *field_pointers[MAX_EVENT_FIELDS];
    struct lttng_ust_event_field fields[];
};

static void add_field(struct event_declaration *declaration, size_t index,
                      const struct event_field *field)
{
    declaration->fields[index] = (struct lttng_ust_event_field){
        .struct_size = sizeof declaration->fields[index],
        .name = field->name,
        .type = field->labels ? get_enum_type(field) : ust_types[field->type],
        .nofilter = field->type == TYPE_UINT64_LIST,
    };
    declaration->field_pointers[index] = &declaration->fields[index];
    declaration->event.types[index] = field->type;
    declaration->event.sizes[index] = field->type < TYPE_STRING ? value_get_size(field->type) : 0;
}

struct event *event_declare(const char *provider, const char *name, enum event_level level,
                            const struct event_field *fields, size_t field_count)
{
    static struct event_declaration *declarations; /* keeps them reachable for a leak checker */
    struct event_declaration *declaration =
        ust_is_disabled()
            ? nullptr
            : calloc(1, sizeof *declaration + field_count * sizeof *declaration->fields);
    if (!declaration)
        return nullptr;
    declaration->next = declarations;
    declarations = declaration;
    declaration->event.field_count = field_count;
    for (size_t i = 0; i < field_count; i++)
        add_field(declaration, i, &fields[i]);

    declaration->provider = provider_template;
    declaration->provider.provider_name = provider;
    declaration->provider.event_desc = &declaration->descriptions;
    declaration->provider.nr_events = 1;
    declaration->class = (struct lttng_ust_tracepoint_class){
        .struct_size = sizeof declaration->class,
        .fields = declaration->field_pointers,
        .nr_fields = field_count,
        .probe_callback = (void (*)(void))probe_deliver_event,
        .signature = PROBE_SIGNATURE,
        .probe_desc = &declaration->provider,
    };
    declaration->level = level;
    declaration->level_pointer = &declaration->level;
    declaration->description = (struct lttng_ust_event_desc){
        .struct_size = sizeof declaration->description,
        .event_name = name,
        .probe_desc = &declaration->provider,
        .tp_class = &declaration->class,
        .loglevel = &declaration->level_pointer,
    };
    declaration->descriptions = &declaration->description;
    declaration->event.tracepoint = (struct lttng_ust_tracepoint){
        .struct_size = sizeof declaration->event.tracepoint,
        .provider_name = provider,
        .event_name = name,
        .signature = PROBE_SIGNATURE,
    };
    declaration->tracepoint = &declaration->event.tracepoint;

    /* When these return, every active session that matches the event has enabled it. */
    ust_owns_thread = true;
    lttng.lttng_ust_tracepoint_module_register(&declaration->tracepoint, 1);
    lttng.lttng_ust_probe_register(&declaration->provider);
    ust_owns_thread = false;
    return &declaration->event;
}
