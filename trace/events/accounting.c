/* Writes events that belong to calls and counts them, so that a reader knows how many were lost. */
#include "trace/events/accounting.h"

#include "trace/events/state_dump.h"
#include "trace/events/warnings.h"
#include "trace/events/writer.h"
#include "trace/ipc/message_payloads.h"

struct accounting accounting;

void accounting_refresh_final_counts(void)
{
    if (accounting.is_supervised)
        own_process_state->has_final_count = false; /* the command will write them */
    else
        state_dump_write_final();
}

/* Under the command the event is counted before the write, so a crash during it shows as a loss. */
static void count_before_write(struct thread_slot *slot)
{
    if (accounting.is_supervised)
        slot_counter_increment(&slot->event_count);
}

static void count_after_write(struct thread_slot *slot, enum event_result result)
{
    if (!accounting.is_supervised && result != EVENT_DISABLED)
        slot_counter_increment(&slot->event_count);
    if (result == EVENT_DROPPED || (accounting.is_supervised && result == EVENT_DISABLED))
        slot_counter_increment(&slot->dropped_count);
    if (accounting_is_finalized())
        accounting_refresh_final_counts();
}

/*
 * Sends the command a call that came after LTTng's destructor, from a later destructor or from a
 * thread that runs on during exit. The limit bounds the memory used, because exit can take any
 * time.
 */
[[gnu::cold, gnu::noinline]] static bool send_post_shutdown_call(const struct call *call)
{
    enum { MAX_POST_SHUTDOWN_CALLS = 20000 };
    static _Atomic uint64_t call_count;
    uint64_t call_index = call_count++;
    if (call_index == MAX_POST_SHUTDOWN_CALLS)
        trace_warning_report(
            "A process made more than %d calls during exit, so its last calls are missing.",
            MAX_POST_SHUTDOWN_CALLS);
    if (call_index >= MAX_POST_SHUTDOWN_CALLS)
        return false;
    struct serialized_call serialized = {};
    return message_send(MESSAGE_POST_SHUTDOWN_CALL, &serialized, call_serialize(&serialized, call));
}

enum event_result accounting_write_call(struct thread_slot *slot, const struct call *call)
{
    slot_counter_increment(&slot->call_count);
    count_before_write(slot);
    return events_write_call(call);
}

void accounting_settle_call(struct thread_slot *slot, const struct call *call,
                            enum event_result result)
{
    bool is_deferred = result == EVENT_DISABLED && accounting.is_supervised &&
                       accounting_is_finalized() && send_post_shutdown_call(call);
    count_after_write(slot, is_deferred ? EVENT_WRITTEN : result);
}

void accounting_drop_call(void)
{
    struct thread_slot *slot = process_state_get_slot();
    slot_counter_increment(&slot->call_count);
    count_before_write(slot);
    count_after_write(slot, EVENT_DROPPED);
}

bool accounting_is_event_enabled(const struct event *event)
{
    return event_is_enabled(event) && !accounting_is_finalized();
}

void accounting_write_detail(const struct event *event, const union value *values)
{
    struct thread_slot *slot = process_state_get_slot();
    count_before_write(slot);
    count_after_write(slot, event_write(event, values));
}

void accounting_finalize(void)
{
    state_dump_write_final();
    own_process_state->has_final_count = true;
    accounting.is_finalized = true;
}
