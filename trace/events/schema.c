/* Expands the field lists of schema.h into tables, for both the writer and the reader. */
#include "trace/events/schema.h"

#define FIELD(EVENT, identifier, name, type) {name, TYPE_##type, nullptr},
#define FORMAT(EVENT, name)                                                                        \
    {name, (const struct event_field[]){EVENT##_FIELDS(FIELD)}, EVENT##_FIELD_COUNT},

const struct event_format call_common_format = {
    "", (const struct event_field[]){CALL_FIELDS(FIELD)}, CALL_FIELD_COUNT};
const struct event_format builtin_event_formats[BUILTIN_EVENT_COUNT] = {BUILTIN_EVENTS(FORMAT)};
