/* Runs a recording's private lttng-sessiond, and controls its single session. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "tools/lttng_control/protocol.h"

/* The caller keeps SIGUSR1 and SIGCHLD blocked while it uses these functions. */
struct sessiond {
    pid_t pid; /* also the id of the process group that contains the consumer daemon */
    char **environment;
    char *log_path;
    char *trace_directory;
    char *control_error; /* why the last failed session operation failed, or nullptr */
    bool has_rejected_operation;
};

enum sessiond_result { SESSIOND_OK, SESSIOND_TOO_MANY_OPEN_FILES, SESSIOND_FAILED };

/* Logs an error and returns false on failure. Call sessiond_kill() in either case. */
bool sessiond_start(struct sessiond *sessiond, const char *run_directory);
/* retention_size is the value of --keep-last, or 0. Logs an error and returns false on failure. */
bool sessiond_start_session(struct sessiond *sessiond, const char *trace_directory,
                            uint64_t retention_size);
/* On failure, logs nothing and returns false, with the reason in sessiond->control_error. */
bool sessiond_start_relayed_session(struct sessiond *sessiond, const char *trace_directory,
                                    const char *url);
/* Undoes a SIGSTOP of the daemons, which would otherwise block the traced processes. */
void sessiond_send_sigcont(const struct sessiond *sessiond);
/* Writes all buffered events to the trace. Events that are emitted in the meantime are dropped. */
bool sessiond_flush_session(struct sessiond *sessiond);
/* Stops the session, and waits until all buffered events are in the trace. */
enum sessiond_result sessiond_stop_session(struct sessiond *sessiond);
/* Kills and reaps the daemons, and clears *sessiond. Accepts a zeroed struct. */
void sessiond_kill(struct sessiond *sessiond);
