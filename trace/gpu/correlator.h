/*
 * Joins CUPTI activity records to the calls that launched them, by correlation id or graph node id.
 * Its inputs are launch_queue.h and the functions below. Its only outputs are the functions of
 * time_event.h, which the unit test replaces at link time.
 */
#pragma once

#include "trace/gpu/time_event.h"

/*
 * Takes the correlator's lock and drains the launch queue. The functions below may be called only
 * between this and correlator_end_batch(). A batch may be empty.
 */
void correlator_begin_batch(void);
/*
 * Copies the activity, but not its name. An activity that no traced call launched is ignored.
 * clock_offset_ns converts its timestamps to the trace clock.
 */
void correlator_add_activity(const struct gpu_activity *activity, uint64_t clock_offset_ns);
/* For a record without valid timestamps. Warns if it belongs to a graph replay of a traced call. */
void correlator_add_untimed_activity(const struct gpu_activity *activity);
/*
 * Discards all pending graph replays, with a warning. Call it when no more records can arrive, in a
 * batch to which no activity was added.
 */
void correlator_drop_pending_replays(void);
/*
 * Writes a time event for each call and graph replay that is now complete, and releases the lock.
 * Returns the number that are still pending.
 */
size_t correlator_end_batch(void);
