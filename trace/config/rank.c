/* Reads this process's rank from the variables of torchrun, MPI launchers and Slurm. */
#include "trace/config/rank.h"

#include <stdlib.h>

const struct launcher_variables known_launchers[] = {
    /* torchrun's id is "none" or chosen by the user, so the next job may reuse it. */
    {"RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"}, false},
    /*
     * Open MPI 4 derives its namespace from a pid, which repeats in containers; its key is random.
     */
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
     true},
    {"PMIX_RANK", nullptr, {nullptr}, false},
    {"PMI_RANK", "PMI_SIZE", {nullptr}, false},
    /* Not SLURM_NTASKS: a batch script has it and SLURM_PROCID too, but is not a rank. */
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_STEP_ID", "SLURM_RESTART_COUNT"}, true},
};

/* Returns -1 unless the variable is set to a non-negative int32_t. */
static int32_t read_integer_variable(const char *variable)
{
    char *end = nullptr;
    const char *text = variable ? getenv(variable) : nullptr;
    long number = text ? strtol(text, &end, 10) : -1;
    return number >= 0 && number <= INT32_MAX && end != text && !*end ? (int32_t)number : -1;
}

struct process_rank rank_read_from_launcher(const struct launcher_variables *launcher)
{
    int32_t index = read_integer_variable(launcher->rank_variable);
    int32_t world_size = read_integer_variable(launcher->world_size_variable);
    return (struct process_rank){index, index >= 0 && world_size > index ? world_size : 0};
}

struct process_rank rank_read(void)
{
    struct process_rank rank = {-1, 0};
    for (size_t i = 0; i < LAUNCHER_COUNT && rank.world_size == 0; i++) {
        struct process_rank candidate = rank_read_from_launcher(&known_launchers[i]);
        if (rank.index < 0 || candidate.index == rank.index)
            rank = candidate;
    }
    return rank;
}
