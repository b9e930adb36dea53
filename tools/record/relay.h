/* Names a recording at an lttng-relayd, and detects when that relay becomes unreachable. */
#pragma once

#include "tools/record/job_identity.h"

struct relay {
    char *address;       /* the value of --relay, or nullptr */
    char *url;           /* the address plus the recording's path; nullptr unless streaming */
    char *job_directory; /* the name of the job's directory at the relay */
    int keepalive_fd;    /* an idle connection, which closes when the relay exits */
    bool is_disconnected;
};

/* Accepts net://HOST[:PORT[:PORT]] and net6://[HOST][:PORT[:PORT]]. Otherwise logs an error. */
bool relay_validate_address(const char *address);
/*
 * Connects to the relay. The last component of trace_path is the prefix of job_directory. If the
 * relay does not answer, it is disabled and the result is still true. Logs an error and returns
 * false if the job has no unique id.
 */
bool relay_open(struct relay *relay, const char *address, const char *trace_path,
                const struct job_identity *identity);
/* Logs `reason` and clears relay->url, so that the trace is written locally. */
void relay_disable(struct relay *relay, const char *reason);
/* Sets relay->is_disconnected and logs a message, once, when the connection has closed. */
void relay_poll_connection(struct relay *relay);
void relay_close(struct relay *relay);
