/*
 * Decodes CTF streams in forked workers and merges their events. The workers are processes, not
 * threads, so that a trace that crashes Babeltrace is reported as damaged.
 */
#pragma once

#include "tools/decode/ctf_source.h"
#include "tools/decode/event_decoder.h"

/* `values` holds the event's members, and `time_ns` is Unix time. Returns false to stop reading. */
typedef bool decoded_event_handler(const struct event_decoder *decoder, const union value *values,
                                   int64_t time_ns, const struct ctf_source *source, void *context);

/*
 * Delivers blastrace's events in timestamp order. Logs an error and returns false if it cannot
 * start.
 */
bool worker_pool_read(GPtrArray *sources, decoded_event_handler *handle_event, void *context);

#define TIME_UNKNOWN INT64_MAX
/*
 * Like worker_pool_read(), but reads a batch of owners at a time, which bounds memory and open
 * files, and calls `end_batch` after each. If there are several batches, `*first_time_ns` is
 * lowered to the earliest timestamp of any batch before the first event is delivered.
 */
bool worker_pool_read_in_batches(GPtrArray *sources, int64_t *first_time_ns,
                                 decoded_event_handler *handle_event,
                                 void (*end_batch)(void *context), void *context);
