/* The destination of a recording: the trace directory, its manifest, and the LTTng session. */
#pragma once

#include "tools/launch/run_directory.h"
#include "tools/record/job_identity.h"
#include "tools/record/relay.h"
#include "tools/record/sessiond.h"
#include "tools/storage/control_requests.h"

struct trace_output {
    struct run_directory *run;
    char *directory;
    char *display_path; /* of `directory`, as the user named it */
    char *temp_parent;  /* of a temporary trace; otherwise nullptr */
    int manifest_fd;
    struct sessiond sessiond;
    struct relay relay;
    struct request_queue requests; /* from `start`, `stop` and `snapshot` */
    GPtrArray *failure_snapshots;  /* their paths in `directory`, which the manifest lists */
};

/*
 * Prepares the directory and starts the LTTng session. command_pid replaces %p in the directory's
 * name. Returns nullptr, after a message, on failure.
 */
struct trace_output *trace_output_open(struct run_directory *run,
                                       const struct job_identity *identity, pid_t command_pid);
/* Writes a manifest with is_finished false. Returns false with errno. */
bool trace_output_mark_unfinished(const struct trace_output *output);
/* Writes a manifest with is_finished true, event_count and warnings. */
void trace_output_mark_finished(const struct trace_output *output, uint64_t event_count,
                                GPtrArray *warnings);
/* Returns the final manifest as text, for a relay. */
char *trace_output_serialize_manifest(const struct trace_output *output, GPtrArray *warnings);
/* Stops LTTng if it still runs, and removes a temporary trace. Accepts nullptr. */
void trace_output_close(struct trace_output *output);
