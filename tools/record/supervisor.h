/*
 * The supervisor is a process, in a session of its own, that owns a run's daemons and temporary
 * files. However the blastrace command ends, even by SIGKILL, the supervisor finalizes the trace
 * and cleans up.
 */
#pragma once

#include "tools/record/session.h"

struct supervisor {
    pid_t pid;
    int socket;
    struct session_paths paths;
};

/* Returns false, after a message, if the run cannot be set up. */
bool supervisor_start(struct supervisor *supervisor, const struct launch_options *options);
/* Waits for record_session_finish in the supervisor, and returns its result. */
bool supervisor_finish_session(struct supervisor *supervisor, bool has_started);
/* Lets the supervisor remove the temporary files, and waits for it to exit. */
void supervisor_stop(struct supervisor *supervisor);
