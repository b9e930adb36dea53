/*
 * Tracks each thread's open NVTX ranges. A range's events are written only once a call is recorded
 * inside it. Most ranges contain no call, and cost only a copy of their name.
 */
#pragma once

#include "trace/base/attributes.h"
#include "trace/loader/dynamic_symbols.h"

/* Longer names are truncated. */
enum { NVTX_RANGE_NAME_SIZE = 256 };

/* nullptr on a thread that has never opened a range. */
extern THREAD_LOCAL struct nvtx_range_stack *nvtx_thread_ranges;

/* Each domain has its own stack. nullptr is the default domain. */
void nvtx_ranges_push(const void *domain, const char *name);
void nvtx_ranges_pop(const void *domain);
/*
 * Opens a start/end range, which any thread may end in any order. Returns its id, or 0 if too many
 * are open.
 */
uint64_t nvtx_ranges_start(const char *name);
void nvtx_ranges_end(uint64_t id);

void nvtx_ranges_write_pending(struct nvtx_range_stack *ranges);
/* Call in the child of a fork, whose own trace has no event for the inherited ranges. */
void nvtx_ranges_after_fork(void);

/* Writes this thread's pending range events. Call before writing a call's event. */
static inline void nvtx_ranges_flush(void)
{
    if (nvtx_thread_ranges)
        nvtx_ranges_write_pending(nvtx_thread_ranges);
}
