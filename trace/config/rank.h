/* This process's rank in a parallel job, from its launcher's variables. */
#pragma once

#include <stdint.h>

struct process_rank {
    int32_t index;      /* -1 outside a parallel job */
    int32_t world_size; /* 0 if unknown */
};

struct launcher_variables {
    const char *rank_variable;
    const char *world_size_variable;
    const char *job_variables[4]; /* equal in all ranks of a job; nullptr-terminated */
    bool has_unique_job_id; /* job_variables[0], if set, differs from that of any earlier job */
};

/* Ordered from the innermost launcher outward: srun or mpirun often starts torchrun. */
enum { LAUNCHER_COUNT = 5 };
extern const struct launcher_variables known_launchers[LAUNCHER_COUNT];

struct process_rank rank_read_from_launcher(const struct launcher_variables *launcher);
/* Returns the innermost launcher's rank, and the first world size that goes with that rank. */
struct process_rank rank_read(void);
