/* Explains why a run may have made calls that were not traced. */
#include "tools/launch/coverage_warnings.h"

#include <string.h>

#include "tools/elf/executable_info.h"
#include "trace/base/clock.h"
#include "trace/config/environment.h"

#define LEFTOVER_TIMEOUT_NS (2 * NS_PER_SECOND)

/* Identifies them by their environment, which survives daemonizing; parent and group do not. */
static guint list_leftover_processes(const char *run_directory, GString *list)
{
    enum { MAX_NAMED_PROCESSES = 3 };
    g_autofree char *variable = g_strconcat(RUN_DIRECTORY_VARIABLE "=", run_directory, nullptr);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, nullptr);
    guint count = 0;
    g_string_truncate(list, 0);
    for (const char *pid; processes && (pid = g_dir_read_name(processes));) {
        g_autofree char *environment_path = g_build_filename("/proc", pid, "environ", nullptr);
        g_autofree char *name_path = g_build_filename("/proc", pid, "comm", nullptr);
        g_autofree char *environment = nullptr;
        g_autofree char *name = nullptr;
        size_t size = 0;
        if (g_ascii_isdigit(*pid) &&
            g_file_get_contents(environment_path, &environment, &size, nullptr) &&
            memmem(environment, size, variable, strlen(variable) + 1) &&
            g_file_get_contents(name_path, &name, nullptr, nullptr) &&
            count++ < MAX_NAMED_PROCESSES)
            g_string_append_printf(list, "%s%s (pid %s)", list->len ? ", " : "", g_strchomp(name),
                                   pid);
    }
    if (count > MAX_NAMED_PROCESSES)
        g_string_append_printf(list, " and %u more", count - MAX_NAMED_PROCESSES);
    return count;
}

void coverage_wait_for_leftover_processes(const struct run_directory *run, GPtrArray *warnings)
{
    g_autoptr(GString) list = g_string_new(nullptr);
    uint64_t deadline_ns = clock_get_ns() + LEFTOVER_TIMEOUT_NS;
    while (list_leftover_processes(run->path, list) > 0 && clock_get_ns() < deadline_ns)
        clock_sleep_ns(20 * NS_PER_MS);
    if (list->len > 0)
        g_ptr_array_add(warnings, g_strdup_printf("The command left %s still running, whose later "
                                                  "calls are missing. Run it in the foreground.",
                                                  list->str));
}

static bool is_multi_node_launcher(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return strcmp(name, "srun") == 0 || g_str_has_prefix(name, "mpirun") ||
           g_str_has_prefix(name, "mpiexec");
}

void coverage_warn_of_remote_ranks(const struct run_directory *run, GPtrArray *warnings)
{
    bool has_run_launcher = is_multi_node_launcher(run->options->command[0]);
    for (guint i = 0; i < run->log.messages->len; i++) {
        const struct message *message = run->log.messages->pdata[i];
        has_run_launcher |=
            message->type == MESSAGE_EXEC && is_multi_node_launcher(message->payload);
    }
    struct rank_set ranks = run_directory_get_ranks(run);
    if (has_run_launcher && !ranks.ranks)
        g_ptr_array_add(warnings, g_strdup("No rank was seen on this machine. " REMOTE_RANKS_HINT));
    rank_set_clear(&ranks);
}

static void add_unique_warning(GPtrArray *warnings, const char *warning)
{
    enum { MAX_WARNINGS = 40 };
    if (warnings->len < MAX_WARNINGS &&
        !g_ptr_array_find_with_equal_func(warnings, warning, g_str_equal, nullptr))
        g_ptr_array_add(warnings, g_strdup(warning));
}

static void add_executable_warning(GPtrArray *warnings, const char *name,
                                   const struct executable_info *program, bool keeps_environment)
{
    g_autofree char *warning = executable_info_get_warning(name, program, keeps_environment);
    if (warning)
        add_unique_warning(warnings, warning);
}

static void add_warnings_for_file(GPtrArray *warnings, const char *name, bool keeps_environment)
{
    struct executable_info program;
    struct executable_info interpreter = {};
    if (!executable_info_read(name, &program))
        program.may_call_cublas = true; /* it has been removed since it ran */
    add_executable_warning(warnings, name, &program, keeps_environment);
    if (program.interpreter && executable_info_read(program.interpreter, &interpreter))
        add_executable_warning(warnings, program.interpreter, &interpreter, true);
    executable_info_clear(&interpreter);
    executable_info_clear(&program);
}

void coverage_add_warnings(const struct run_directory *run, const struct process_states *states,
                           GPtrArray *warnings)
{
    bool has_leftover_warning = warnings->len > 0;
    add_warnings_for_file(warnings, run->options->command[0], true);
    for (guint i = 0; i < run->log.messages->len; i++) {
        const struct message *message = run->log.messages->pdata[i];
        if (message->type == MESSAGE_WARNING)
            add_unique_warning(warnings, message->payload);
        else if (message->type == MESSAGE_EXEC || message->type == MESSAGE_GPU_LIBRARY)
            add_warnings_for_file(warnings, message->payload, true);
        else if (message->type == MESSAGE_EXEC_WITHOUT_PRELOAD)
            add_warnings_for_file(warnings, message->payload, false);
    }
    if (states->running_count > 0 && !has_leftover_warning)
        add_unique_warning(
            warnings,
            "A process that calls cuBLAS outlived the command, and its later calls are missing.");
    if (states->incompatible_count > 0)
        add_unique_warning(
            warnings,
            "A process loaded another build of libblastrace.so, so its calls are not counted.");
    if (states->process_count == 0)
        add_unique_warning(warnings,
                           warnings->len > 0
                               ? "No call to cuBLAS or cuSOLVER was seen."
                               : "No call to cuBLAS or cuSOLVER was seen. If you expected some, "
                                 "`blastrace doctor -- CMD` looks for the cause.");
}
