/*
 * Schedules the state dump: the process, count, warning and module events. It is written when a
 * session starts, every 5 seconds while there are calls, and at exit.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* The first call at or after this time writes the dump. 0 requests a full dump. */
extern _Atomic uint64_t state_dump_deadline_ns;

void state_dump_write(uint64_t now_ns);
/* These two only reset the deadline, so any thread may call them, including LTTng's. */
void state_dump_request_for_new_session(void);
void state_dump_request(void);
/* Writes a dump if one is due, and then the final counts. */
void state_dump_write_final(void);

static inline void state_dump_write_if_due(uint64_t now_ns)
{
    if (now_ns >= atomic_load_explicit(&state_dump_deadline_ns, memory_order_relaxed))
        state_dump_write(now_ns);
}
