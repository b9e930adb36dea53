/* Records one call. interpose/call_path.c calls these in this order, and preserves errno. */
#pragma once

#include "trace/call_mode.h"

/* Immediately before the real function. The inputs of a timed call have been read. */
void recorder_begin_call(struct call *call, enum call_mode mode, struct real_api *real_api);
/* Immediately after it, for a timed call that was not skipped. */
void recorder_stop_host_timer(struct call *call);
/* Once the call's status is known, and before blastrace queues any GPU work of its own. */
void recorder_stop_gpu_timer(struct call *call, enum call_mode mode);
/* Writes the call's events, or counts it. */
void recorder_end_call(struct call *call, enum call_mode mode, struct real_api *real_api);
