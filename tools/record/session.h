/* The steps of one run of `record` or `inject`, which the supervisor process executes. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "tools/launch/options.h"

struct record_session;

/* A path that the session does not have is empty. */
struct session_paths {
    char run_directory[PATH_MAX];
    char temp_trace_parent[PATH_MAX];
    char trace_directory[PATH_MAX];
};

/* command_pid replaces %p in the output directory. Returns nullptr, after a message, on failure. */
struct record_session *record_session_create(const struct launch_options *options,
                                             pid_t command_pid);
void record_session_get_paths(const struct record_session *session, struct session_paths *paths);
/* Returns a descriptor that is readable when a control request has arrived, or -1. */
int record_session_get_request_fd(const struct record_session *session);
/* Call a few times a second while the traced command runs. */
void record_session_poll(struct record_session *session);
/*
 * Finalizes the trace, and prints the summary if the traced command has_started. Returns false if
 * the run must fail even though that command succeeded.
 */
bool record_session_finish(struct record_session *session, bool has_started);
/* Removes all temporary files. */
void record_session_destroy(struct record_session *session);
