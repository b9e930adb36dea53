/* Tracks the NVTX ranges that are open on each thread while a trace is read in timestamp order. */
#pragma once

#include "tools/read/filter.h"
#include "tools/read/types.h"

struct range_tracker;

/* `visitor->on_range` receives each range that overlaps the filter's time interval. */
struct range_tracker *range_tracker_new(const struct call_filter *filter,
                                        const struct trace_visitor *visitor);
/* Handles a blastrace:range event. `time_ns` is when the range began or ended. */
void range_tracker_handle_event(struct range_tracker *tracker, const struct traced_process *process,
                                const union value *values, int64_t time_ns);
/* Returns the interned name of the thread's innermost open range, or nullptr. */
const char *range_tracker_get_innermost(const struct range_tracker *tracker,
                                        const struct traced_process *process, int32_t tid);
/* Delivers the ranges that are still open as ending at `end_ns`, and frees `tracker`. */
void range_tracker_finish(struct range_tracker *tracker, int64_t end_ns);
