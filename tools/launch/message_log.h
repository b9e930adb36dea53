/* Reads the message log of a run incrementally. */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "trace/ipc/message_payloads.h"

/* The arrays own their struct message elements, whose payloads are aligned. */
struct message_log {
    int fd;
    off_t offset; /* of the first byte that is not yet parsed */
    /* In arrival order. Duplicates are dropped, except of MESSAGE_RULE_FIRED, which is counted. */
    GPtrArray *messages;
    GHashTable *distinct_messages;
    /* Queues for these two types, which are not in `messages`. The consumer empties them. */
    GPtrArray *post_shutdown_calls;
    GPtrArray *snapshot_triggers;
};

/* Takes ownership of fd, which is open for reading and writing, or -1. */
void message_log_init(struct message_log *log, int fd);
/* Reads the records appended since the last call, and deallocates their space in the file. */
void message_log_read(struct message_log *log);
/* Returns the first element of log->messages with that type, or nullptr. */
const struct message *message_log_find(const struct message_log *log, enum message_type type);
void message_log_clear(struct message_log *log);
