/* Writes events that belong to calls and counts them, so that a reader knows how many were lost. */
#pragma once

#include "trace/ipc/process_state.h"
#include "trace/lttng/tracepoint.h"

struct accounting {
    bool is_supervised;       /* the process runs under the blastrace command */
    atomic_bool is_finalized; /* the final counts have been written */
};

extern struct accounting accounting;

/* Counts the call and writes its event. Pass the result to accounting_settle_call. */
enum event_result accounting_write_call(struct thread_slot *slot, const struct call *call);
/* Counts a failed write as a loss, or defers the call to the command if LTTng has shut down. */
void accounting_settle_call(struct thread_slot *slot, const struct call *call,
                            enum event_result result);
/* Counts a call whose event cannot be written as lost. */
void accounting_drop_call(void);

/* Whether a session takes the event, and the final counts are not yet written. */
bool accounting_is_event_enabled(const struct event *event);
/* Writes and counts an event that adds detail to a call. */
void accounting_write_detail(const struct event *event, const union value *values);

/* Writes the final counts. */
void accounting_finalize(void);
/* Updates the final counts after a call from a destructor that runs later than the preload's. */
void accounting_refresh_final_counts(void);

static inline bool accounting_is_finalized(void)
{
    return atomic_load_explicit(&accounting.is_finalized, memory_order_relaxed);
}

/* Counts a call that gets no event by design. */
static inline void accounting_count_call(const struct api_function *function)
{
    slot_counter_increment(&process_state_get_slot()->unrecorded_counts[function->id]);
    if (accounting_is_finalized())
        accounting_refresh_final_counts();
}
