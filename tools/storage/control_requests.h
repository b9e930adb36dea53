/*
 * Carries `start`, `stop` and `snapshot` to a running recording. Requests are files in the trace
 * directory, so they work from any host that shares the file system.
 */
#pragma once

#include <glib.h>

enum control_request {
    CONTROL_REQUEST_START,
    CONTROL_REQUEST_STOP,
    CONTROL_REQUEST_SNAPSHOT,
    CONTROL_REQUEST_COUNT
};

/*
 * Sends the request to the recording in `directory`, or to each rank's, and logs the replies.
 * Returns false if any of them failed.
 */
bool control_request_send(const char *directory, enum control_request request);

/* The receiving end, in the supervisor. */
struct request_queue {
    char *directory;
    int inotify_fd; /* readable after a request from this host; may be -1 */
};

void request_queue_open(struct request_queue *queue, const char *trace_directory);
/* Returns the id of a pending request, to be freed with g_free(), or nullptr if there is none. */
char *request_queue_pop(const struct request_queue *queue, enum control_request *request);
/* The sender prints `text` after the recording's path. */
void request_queue_reply(const struct request_queue *queue, const char *request_id, bool is_success,
                         const char *text);
/* Accepts a zeroed or already closed queue. */
void request_queue_close(struct request_queue *queue);
