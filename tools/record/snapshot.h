/* Copies the retained stream files of a recording into a separate trace. */
#pragma once

#include "trace/ipc/retention_state.h"

/*
 * Hard-links the stream files that LTTng has closed, and copies the others. May advance
 * pin->start_ns to stay within retention->max_bytes. Returns false, with errno set, on failure.
 */
bool snapshot_copy_streams(const char *trace_directory, const char *snapshot_directory,
                           const struct retention_state *retention, struct retention_pin *pin);
/* Call after snapshot_copy_streams, once the metadata for those events is on disk. */
bool snapshot_copy_metadata(const char *trace_directory, const char *snapshot_directory);
