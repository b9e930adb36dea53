/* The per-rank recordings of a parallel job, in a job directory or at a relay. */
#pragma once

#include "tools/read/recording.h"

/* Adds each rank's recording. For a directory that is not a job's, it calls recordings_open(). */
bool job_recordings_open(const char *directory, GPtrArray *recordings);
/* Calls recording_summarize() for each recording, and merges the warnings that ranks share. */
bool job_recordings_summarize(struct read_result *result);
/* Adds warnings for missing ranks and for ranks that were recorded more than once. */
void job_recordings_check_ranks(struct read_result *result);
