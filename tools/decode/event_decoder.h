/* Converts events to calls and field values. Fields are matched by name, never by index. */
#pragma once

#include <glib.h>

#include "trace/events/schema.h"

/* Decodes the events of one event class. */
struct event_decoder {
    const struct api_function *function; /* nullptr unless the event is a call or a capture */
    bool is_capture;            /* the event describes a call captured in a graph, not a new call */
    enum builtin_event kind;    /* BUILTIN_EVENT_COUNT for calls and for other providers' events */
    uint64_t absent_field_mask; /* bit i: the trace does not have field i of `function` */
    size_t member_count;
    int8_t slots[]; /* the destination index of each member, or -1 to skip it */
};

/* Free the result with g_free(). Its `function` stays valid until the process exits. */
struct event_decoder *event_decoder_new(const struct event_format *format);
void event_decoder_read_call(const struct event_decoder *decoder, const union value *members,
                             struct call *call);
/* Decodes a builtin event. Absent fields are 0 or empty. The first element of a list is its length.
 */
void event_decoder_read_values(const struct event_decoder *decoder, const union value *members,
                               union value values[MAX_EVENT_FIELDS]);
/* Looks up an exported name. A function that only a newer build knows gets a placeholder entry. */
const struct api_function *event_decoder_get_function(const char *name);
