/* Joins each call with its GPU time, devInfo and graph replays, in bounded memory. */
#pragma once

#include "tools/read/filter.h"
#include "tools/read/read_result.h"
#include "tools/read/types.h"

/* Beyond each limit, the oldest calls stop waiting for events. */
enum {
    MAX_PENDING_BYTES = 24 << 20,    /* calls whose on_call() is deferred */
    MAX_INCOMPLETE_BYTES = 40 << 20, /* those, plus delivered calls that still expect an event */
    MAX_CAPTURED_BYTES = 64 << 20,   /* calls captured in CUDA graphs */
};

struct call_joiner;

/* `visitor` is copied, and receives only the calls that `filter` accepts. */
struct call_joiner *call_joiner_new(const struct call_filter *filter,
                                    const struct trace_visitor *visitor);
/* The joiner copies what it stores, so no argument of the add functions needs to persist. */
void call_joiner_add_call(struct call_joiner *joiner, struct traced_call *call);
/* Adds a captured call that is not delivered itself; only its graph replays are. */
void call_joiner_add_capture(struct call_joiner *joiner, const struct traced_call *call);
/* May precede its call, unless `run` is a graph replay. */
void call_joiner_add_gpu_run(struct call_joiner *joiner, const struct traced_process *process,
                             uint64_t call_id, const struct gpu_run *run);
/* Must follow its call. */
void call_joiner_add_dev_info(struct call_joiner *joiner, const struct traced_process *process,
                              uint64_t call_id, int32_t info, int64_t batch_index);
/* Delivers the deferred calls and drops all stored ones. Call it when their processes have ended.
 */
void call_joiner_flush(struct call_joiner *joiner);
/* Flushes, adds warnings about unmatched events to `result`, and frees `joiner`. */
void call_joiner_finish(struct call_joiner *joiner, struct read_result *result);
