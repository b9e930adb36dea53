/*
 * LTTng-UST tracepoints that are declared at run time, through the provider interface that LTTng's
 * macros expand to. docs/architecture.md gives the reason.
 */
#pragma once

#include <lttng/tracepoint-types.h>

#include "trace/api/api.h"

enum { MAX_EVENT_FIELDS = MAX_CALL_FIELDS + 16 };

/* Replaces an empty string, for which Babeltrace 2.0 prints an earlier event's text. */
#define EVENT_EMPTY_STRING "-"

/* The values of LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO and _DEBUG. */
enum event_level { EVENT_LEVEL_INFO = 6, EVENT_LEVEL_DEBUG = 14 };

struct event_field {
    const char *name;
    enum value_type type;
    const struct api_enum *labels; /* may be nullptr */
};

struct event {
    struct lttng_ust_tracepoint tracepoint;
    uint8_t field_count;
    uint8_t types[MAX_EVENT_FIELDS];
    uint8_t sizes[MAX_EVENT_FIELDS]; /* 0 for a string or a list */
};

/* Ordered by precedence: an event that goes to several sessions gets the highest result. */
enum event_result { EVENT_DISABLED, EVENT_WRITTEN, EVENT_DROPPED };

/*
 * Registers an event with LTTng. Requires ust_set_functions, and the caller must serialize calls.
 * The strings and labels must outlive the event; the `fields` array need not. Returns nullptr if
 * allocation fails or ust_disable has been called.
 */
struct event *event_declare(const char *provider, const char *name, enum event_level level,
                            const struct event_field *fields, size_t field_count);
/* `event` may be nullptr. `values` has one element for each field; a list's length precedes it. */
enum event_result event_write(const struct event *event, const union value *values);
/* Returns the largest number of sessions that any one event was delivered to. */
unsigned event_get_max_session_count(void);

static inline bool event_is_enabled(const struct event *event)
{
    return event && __atomic_load_n(&event->tracepoint.state, __ATOMIC_RELAXED);
}
