/*
 * Reads and writes blastrace.json, the manifest beside LTTng's files. It marks the directory as a
 * trace and states its expected contents, so that a reader can detect a truncated trace.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "tools/storage/rank_set.h"

#define MANIFEST_NAME "blastrace.json"
/* Marks the directory of a parallel job, which contains one recording per rank. */
#define JOB_MARKER_NAME "blastrace-job.json"

/* The part of a run that a trace is meant to cover. Zeroed, it stands for the entire run. */
struct recorded_interval {
    char *description; /* complete sentences */
    bool is_excerpt;   /* a subset of the written events, so event counts do not apply */
    uint64_t begin_ns; /* on the trace's clock; the files may also contain calls outside it */
    uint64_t end_ns;
};

struct manifest {
    bool is_finished;
    bool uses_standin;
    uint64_t event_count; /* as blastrace:count defines it, summed over all processes */
    GPtrArray *warnings;
    struct rank_set rank_set;  /* the ranks that ran under this recording */
    char *relay_job_directory; /* nullptr unless the events were streamed to a relay */
    struct recorded_interval interval;
};

/* Returns whether `path` is a JSON file with blastrace's format version key. */
bool manifest_exists(const char *path);
/* Returns whether a running recording holds the lock that manifest_create() takes. */
bool manifest_is_locked(const char *path);
/* Creates an unfinished manifest. Returns a descriptor that holds its lock, or -1 with errno. */
int manifest_create(const char *path);
/* Returns false with errno. */
bool manifest_write(int fd, const struct manifest *manifest);
/* Returns one line of JSON for the blastrace:manifest event, since a relay accepts no files. */
char *manifest_serialize(const struct manifest *manifest);
/*
 * These two log an error and return false if the manifest is malformed or its format is too new.
 * Free the result with manifest_clear().
 */
bool manifest_read(const char *path, struct manifest *manifest);
bool manifest_parse(const char *trace_path, const char *text, struct manifest *manifest);
void manifest_clear(struct manifest *manifest);
/* Logs an error and returns false if `version` is newer than TRACE_FORMAT_VERSION. */
bool manifest_check_version(const char *trace_path, uint64_t version);

/* Returns false with errno. */
bool job_marker_create(const char *directory, const char *job_id);
/* Returns the job id in the directory's marker, to be freed with g_free(), or nullptr. */
char *job_marker_read(const char *directory);
