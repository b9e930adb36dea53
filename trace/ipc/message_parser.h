/* Finds the intact records in the bytes of a message log. */
#pragma once

#include "trace/ipc/message.h"

/*
 * Finds the next usable record in log_bytes at or after *offset, and advances *offset past it. The
 * payload points into log_bytes, and may be unaligned. Skips truncated and malformed records, and
 * records whose function ids are those of another build. If there is none, returns false with
 * *offset at the first byte that a write in progress may still complete.
 */
bool message_parse_next(const char *log_bytes, size_t log_size, size_t *offset,
                        struct message *message);
