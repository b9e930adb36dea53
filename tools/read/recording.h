/* The trace of one LTTng session: its CTF sources, manifest and processes. */
#pragma once

#include "tools/read/process_table.h"
#include "tools/read/read_result.h"
#include "tools/storage/manifest.h"

enum recording_kind { RECORDING_MANUAL_SESSION, RECORDING_LOCAL, RECORDING_RELAYED };

struct recording {
    char *directory;
    const char *real_path; /* interned */
    const char *job_id;    /* interned; nullptr unless the recording is part of a parallel job */
    bool is_relayed;       /* its manifest is then its last event, not a file */
    bool has_manifest;     /* false for a manual LTTng session */
    struct manifest manifest;
    GPtrArray *sources; /* struct ctf_source */
    struct process_table processes;
    bool has_blastrace_events;
};

/* Detects the kind of `directory` and adds it. Logs an error and returns false if it is no trace.
 */
bool recordings_open(const char *directory, GPtrArray *recordings);
/* Adds `directory` unless `recordings` already has it. Logs an error and returns false on failure.
 */
bool recordings_add(const char *directory, enum recording_kind kind, const char *job_id,
                    GPtrArray *recordings);
void recording_free(void *data);
/*
 * After reading, adds the recording's processes, warnings and lost events to `result`. Logs an
 * error and returns false if the recording is unusable.
 */
bool recording_summarize(const struct recording *recording, struct read_result *result);
