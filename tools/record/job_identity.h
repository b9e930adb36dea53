/* Identifies a recording as one of several that make up a parallel job's trace. */
#pragma once

#include "tools/storage/rank_set.h"

enum job_id_source {
    JOB_ID_INFERRED,      /* from values that all ranks share; the previous job's may be the same */
    JOB_ID_FROM_USER,     /* --job */
    JOB_ID_FROM_LAUNCHER, /* unique to this job */
};

struct job_identity {
    char directory_name[80]; /* in the job's directory; empty if the recording is not in a job */
    char job_id[13];
    enum job_id_source source;
};

/* Reads the launcher's variables, or the options of a torchrun command. job_name may be nullptr. */
struct job_identity job_identity_detect(char *const *command, const char *job_name);
