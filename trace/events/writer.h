/* Declares the schema's events to LTTng, and serializes calls and counts into them. */
#pragma once

#include "trace/events/schema.h"
#include "trace/ipc/process_state.h"

/* An element is nullptr until it is declared, or if LTTng is not loaded. */
extern struct event *builtin_events[BUILTIN_EVENT_COUNT];
extern struct event *_Atomic call_events[API_FUNCTION_COUNT];

/* The caller must serialize calls to these three functions. */
void events_declare_builtin(void);
void events_declare_call(const struct api_function *function);
void events_declare_capture(const struct api_function *function);

enum event_result events_write_call(const struct call *call);
void events_write_capture(const struct call *call);

/* Writes one blastrace:count event for each counted function, and then one with the totals only. */
void events_write_counts(const struct process_state *process, const struct event_totals *totals,
                         enum count_phase phase);
