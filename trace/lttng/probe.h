/*
 * The one probe of all events. LTTng registers it once for each session or trigger that enables an
 * event.
 */
#pragma once

#include <lttng/ust-events.h>

#include "trace/lttng/tracepoint.h"

#define PROBE_SIGNATURE "const struct event *, event, const union value *, values"

/* Applies the subscriber's filter, then writes to its ring buffer or sends its notification. */
enum event_result probe_deliver_event(const struct lttng_ust_event_common *subscriber,
                                      const struct event *event, const union value *values);
