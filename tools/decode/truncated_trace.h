/*
 * Babeltrace rejects a whole CTF directory if one file ends inside a packet. This module creates a
 * temporary copy that it accepts, and never modifies the original.
 */
#pragma once

#include "tools/decode/ctf_source.h"

/* Copies the metadata and `source->stream_names`. Returns the interned directory, or nullptr. */
const char *truncated_trace_create_copy(const struct ctf_source *source);
/*
 * Switches `source` to a repaired copy if its metadata ends inside a packet. Call it before
 * reading, because Babeltrace 2.0 hangs on such metadata.
 */
void truncated_trace_check_metadata(struct ctf_source *source);
void truncated_trace_remove_copies(void);
