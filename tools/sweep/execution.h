/* One run of a sweep's command, and what each process in it did. */
#pragma once

#include "tools/launch/options.h"
#include "tools/sweep/call_sites.h"
#include "tools/sweep/output_lines.h"
#include "trace/ipc/sweep_profile.h"

struct site_usage {
    const struct call_site *site;
    struct site_profile counters;
};

/* A process that called cuBLAS or cuSOLVER. */
struct process_result {
    uint64_t id;
    char *command;
    bool is_interpreted;
    bool has_too_many_sites;
    int exit_status;                    /* -1 if it did not exit */
    int signal;                         /* 0 if none is known to have ended it */
    bool timed_out;                     /* it was killed at the timeout */
    const struct call_site *fault_site; /* nullptr if no fault was injected */
    GArray *site_usages;
    GHashTable *call_counts; /* by call_site.key */
    struct output_lines *output;
};

struct execution {
    int exit_status; /* the command's, with 128 + N after signal N */
    bool timed_out;
    uint64_t duration_ns;
    char *unsupported_feature; /* of the stand-in, or nullptr */
    GPtrArray *warnings;
    GPtrArray *processes;
    struct output_lines *output; /* the command's combined output */
};

struct execution_options {
    char **command;
    const char *only_selector; /* may be nullptr */
    bool uses_standin;
    uint64_t timeout_ns;
};

/*
 * Call in a child of process_group_fork. With empty rules no fault is injected. Returns nullptr on
 * failure, or if the sweep got a termination signal.
 */
struct execution *execution_run(const struct execution_options *options, const char *rules,
                                bool is_control);
void execution_free(struct execution *execution);
/* Whether any of its processes made a call at that site. */
bool execution_has_reached_site(const struct execution *execution, const struct call_site *site);

static inline uint64_t process_result_get_call_count(const struct process_result *process,
                                                     const struct call_site *site)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(process->call_counts, site->key));
}
