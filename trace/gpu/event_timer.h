/*
 * Times each call with a pair of CUDA events, for when CUPTI is unavailable. The events are queried
 * on the program's threads, because another thread cannot know that their context still exists.
 */
#pragma once

#include "trace/api/call.h"

void event_timer_begin_call(const struct call *call);
/* Returns GPU_WORK_QUEUED if both events were recorded, or else GPU_WORK_UNMEASURED. */
enum gpu_work event_timer_end_call(const struct call *call);
/*
 * Writes the time events of the current context's completed pairs. Unless should_query_all, it
 * stops at the first incomplete pair and does not wait for the context's lock.
 */
void event_timer_collect(bool should_query_all);
/* Collects from every context that is alive. Returns 0 if nothing is pending. */
size_t event_timer_collect_at_exit(void);
