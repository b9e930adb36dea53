/* Detects the parallel job that a recording belongs to, from variables or torchrun's options. */
#include "tools/record/job_identity.h"

#include <string.h>
#include <unistd.h>

static void append_id_part(GString *id, const char *text)
{
    g_string_append_printf(id, "%s\n", text ? text : "");
}

static bool detect_rank(struct job_identity *identity, GString *id)
{
    /* The shell of `srun --pty` is a Slurm task, but its commands are not ranks of a job. */
    size_t launcher_count = LAUNCHER_COUNT - (g_getenv("SLURM_PTY_PORT") && isatty(STDERR_FILENO));
    int32_t world_size = 0;
    /* An outer launcher with the same world size is the real one: a script copied its variables. */
    for (size_t i = 0; i < launcher_count && identity->source != JOB_ID_FROM_LAUNCHER; i++) {
        const struct launcher_variables *launcher = &known_launchers[i];
        struct process_rank rank = rank_read_from_launcher(launcher);
        if (rank.world_size < 2 || (world_size && rank.world_size != world_size))
            continue;
        if (!world_size)
            g_snprintf(identity->directory_name, sizeof identity->directory_name, "rank-%d",
                       rank.index);
        world_size = rank.world_size;
        for (const char *const *variable = launcher->job_variables; *variable; variable++)
            append_id_part(id, g_getenv(*variable));
        /* torchrun generates a UUID unless the user sets the id. */
        const char *job_id =
            launcher->job_variables[0] ? g_getenv(launcher->job_variables[0]) : nullptr;
        if (job_id && (launcher->has_unique_job_id || g_uuid_string_is_valid(job_id)))
            identity->source = JOB_ID_FROM_LAUNCHER;
    }
    g_string_append_printf(id, "%d\n", world_size);
    return world_size > 0;
}

/* torchrun accepts --node-rank=1, --node-rank 1 and --node_rank 1. */
static const char *find_torchrun_option(char *const *argv, const char *name)
{
    size_t length = strlen(name);
    for (; *argv; argv++) {
        g_autofree char *argument = g_strdelimit(g_strdup(*argv), "_", '-');
        if (g_str_has_prefix(argument, name) && (!argument[length] || argument[length] == '='))
            return argument[length] ? *argv + length + 1 : argv[1];
    }
    return nullptr;
}

/* A multi-node torchrun is started once on each machine, which only its options reveal. */
static bool detect_multi_node_torchrun(char *const *argv, GString *id)
{
    static const char *const job_options[] = {"--nnodes", "--rdzv-id", "--rdzv-endpoint",
                                              "--master-addr", "--master-port"};
    while (*argv && !g_str_has_suffix(*argv, "torchrun") &&
           !g_str_has_prefix(*argv, "torch.distributed."))
        argv++;
    const char *node_count = find_torchrun_option(argv, "--nnodes");
    if (!node_count || strcmp(node_count, "1") == 0 || strcmp(node_count, "1:1") == 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(job_options); i++)
        append_id_part(id, find_torchrun_option(argv, job_options[i]));
    return true;
}

static void set_node_directory_name(struct job_identity *identity, char *const *command)
{
    const char *node_rank = find_torchrun_option(command, "--node-rank");
    g_snprintf(identity->directory_name, sizeof identity->directory_name,
               node_rank ? "node-%s" : "host-%s", node_rank ? node_rank : g_get_host_name());
    g_strcanon(identity->directory_name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
}

struct job_identity job_identity_detect(char *const *command, const char *job_name)
{
    struct job_identity identity = {};
    g_autoptr(GString) id = g_string_new(nullptr);
    if (!detect_rank(&identity, id) && (detect_multi_node_torchrun(command, id) || job_name))
        set_node_directory_name(&identity, command);
    append_id_part(id, g_getenv("SLURM_JOB_ID"));
    if (job_name) {
        g_string_assign(id, job_name);
        identity.source = JOB_ID_FROM_USER;
    }
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id->str, -1);
    g_strlcpy(identity.job_id, digest, sizeof identity.job_id);
    return identity;
}
