/* Assigns the streams of CTF sources to decoding workers. */
#pragma once

#include "tools/decode/ctf_source.h"

/*
 * Returns one GPtrArray of sources per worker. Each source is a copy with `stream_names` set and
 * the original as its `owner`. Logs an error and returns nullptr if the streams exceed
 * RLIMIT_NOFILE.
 */
GPtrArray *partition_streams(GPtrArray *sources);
/*
 * Returns GPtrArrays of sources that each fit the memory and open-file limits. Consecutive sources
 * with the same `owner` are never split.
 */
GPtrArray *partition_into_batches(GPtrArray *sources);
/* Returns the total size of the stream files. */
uint64_t partition_get_total_bytes(GPtrArray *sources);
