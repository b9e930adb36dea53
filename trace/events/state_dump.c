/* Writes the state dump, which lets a reader interpret a session that started late. */
#include "trace/events/state_dump.h"

#include <stdlib.h>

#include "trace/base/clock.h"
#include "trace/base/errno_guard.h"
#include "trace/events/module_cache.h"
#include "trace/events/process_info.h"
#include "trace/events/warnings.h"
#include "trace/events/writer.h"
#include "trace/ipc/process_state.h"
#include "trace/ipc/retention_state.h"

#define DUMP_INTERVAL_NS (5 * NS_PER_SECOND)

_Atomic uint64_t state_dump_deadline_ns;
static atomic_bool has_new_session;

static void write_counts(enum count_phase phase)
{
    /* On the heap, because the program's thread may have a small stack. */
    struct event_totals *totals = malloc(sizeof *totals);
    if (totals) {
        process_state_sum_totals(totals);
        events_write_counts(own_process_state, totals, phase);
    }
    free(totals);
}

void state_dump_write(uint64_t now_ns)
{
    uint64_t deadline_ns = atomic_exchange(&state_dump_deadline_ns, now_ns + DUMP_INTERVAL_NS);
    if (deadline_ns > now_ns)
        return; /* another thread has claimed this dump */
    /* --keep-last stores state events apart from calls, with no capacity for days of duplicates. */
    bool is_full_dump = deadline_ns == 0 || !current_retention_state ||
                        current_retention_state->has_evicted_state_events;
    PRESERVE_ERRNO();
    DISABLE_CANCELLATION();
    if (is_full_dump)
        process_info_write();
    write_counts(atomic_exchange(&has_new_session, false) ? PHASE_START : PHASE_RUNNING);
    if (is_full_dump) {
        trace_warnings_rewrite();
        module_cache_invalidate();
    }
}

void state_dump_request(void)
{
    state_dump_deadline_ns = 0;
}

void state_dump_request_for_new_session(void)
{
    has_new_session = true;
    state_dump_request();
}

void state_dump_write_final(void)
{
    state_dump_write_if_due(clock_get_ns());
    write_counts(PHASE_END);
}
