/* Builds the result of a sweep's run from a description, so that no process has to be started. */
#pragma once

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/cmocka_support.h"
#include "tools/sweep/fault_points.h"

#define DEFINE_SITE(variable, function_name, offset)                                               \
    [[maybe_unused]] static const struct call_site variable = {                                    \
        .function = &api_functions[API_##function_name],                                           \
        .addresses = "solver+" #offset,                                                            \
        .key = #variable,                                                                          \
        .location = #variable " (solver.c:1)"}

/* The default program calls these two once each, and prints DEFAULT_OUTPUT. */
DEFINE_SITE(gemm_site, cublasSgemm_v2, 0x10);
DEFINE_SITE(potrf_site, cusolverDnSpotrf, 0x20);
#define DEFAULT_OUTPUT "solved in 12 ms\nresidual 0.5\n"

DEFINE_SITE(fallback_site, cublasSgemv_v2, 0x30);
DEFINE_SITE(create_site, cublasCreate_v2, 0x40);
DEFINE_SITE(destroy_site, cublasDestroy_v2, 0x50);
DEFINE_SITE(getter_site, cublasGetVersion_v2, 0x60);

enum { MAX_SPEC_SITES = 4 };

struct site_spec {
    const struct call_site *site;
    uint64_t call_count;
    uint64_t post_fault_call_count;
    bool consumes_failed_output;
};

/* With all fields zero: the default program, which exits with status 0. */
struct process_spec {
    const char *command;
    const char *output;
    struct site_spec sites[MAX_SPEC_SITES];
    int exit_status;
    int signal;
    bool timed_out;
    bool misses_fault;
    const char *unsupported_feature; /* of the run; read from its first process */
    const struct process_spec *next; /* the next process of the same run */
};

#define PROCESS(...) (&(const struct process_spec){__VA_ARGS__})

static inline struct output_lines *build_output(const char *text)
{
    int fd = memfd_create("output", MFD_CLOEXEC);
    assert_int_equal(pwrite(fd, text, strlen(text), 0), strlen(text));
    struct output_lines *lines = output_lines_new();
    output_lines_read(lines, fd, -1);
    close(fd);
    return lines;
}

static inline struct process_result *build_process(const struct process_spec *spec,
                                                   const struct call_site *fault_site)
{
    static const struct site_spec default_sites[MAX_SPEC_SITES] = {{&gemm_site, 1, 0, false},
                                                                   {&potrf_site, 1, 0, false}};
    struct process_result process = {
        .command = g_strdup(spec->command ? spec->command : "./solver"),
        .exit_status = spec->signal || spec->timed_out ? -1 : spec->exit_status,
        .signal = spec->signal,
        .timed_out = spec->timed_out,
        .fault_site = spec->misses_fault ? nullptr : fault_site,
        .site_usages = g_array_new(FALSE, FALSE, sizeof(struct site_usage)),
        .call_counts = g_hash_table_new(nullptr, nullptr),
        .output = build_output(spec->output ? spec->output : DEFAULT_OUTPUT),
    };
    const struct site_spec *sites = spec->sites[0].site ? spec->sites : default_sites;
    for (size_t i = 0; i < MAX_SPEC_SITES && sites[i].site; i++) {
        struct site_usage usage = {sites[i].site,
                                   {.call_count = sites[i].call_count,
                                    .post_fault_call_count = sites[i].post_fault_call_count,
                                    .consumed_tainted_output = sites[i].consumes_failed_output}};
        g_array_append_val(process.site_usages, usage);
        g_hash_table_insert(process.call_counts, (void *)usage.site->key,
                            GSIZE_TO_POINTER(sites[i].call_count));
    }
    return g_memdup2(&process, sizeof process);
}

static inline void free_built_process(void *data)
{
    struct process_result *process = data;
    g_free(process->command);
    g_array_unref(process->site_usages);
    g_hash_table_unref(process->call_counts);
    output_lines_free(process->output);
    g_free(process);
}

/* fault_site is nullptr for the baseline run. Free the result with execution_free(). */
static inline struct execution *build_execution(const struct process_spec *first_process,
                                                const struct call_site *fault_site)
{
    struct execution execution = {
        .unsupported_feature = g_strdup(first_process->unsupported_feature),
        .warnings = g_ptr_array_new(),
        .processes = g_ptr_array_new_with_free_func(free_built_process),
        .output = output_lines_new(),
    };
    for (const struct process_spec *spec = first_process; spec; spec = spec->next)
        g_ptr_array_add(execution.processes, build_process(spec, fault_site));
    return g_memdup2(&execution, sizeof execution);
}

#define ASSERT_VERDICT(result, expected_name)                                                      \
    assert_string_equal(verdict_names[(result).verdict], expected_name)
#define ASSERT_CONTAINS(text, substring) assert_non_null(strstr(text, substring))
