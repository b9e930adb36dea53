/* Runs a sweep's command once, and reads each process's sweep profile and output. */
#include "tools/sweep/execution.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inject/rule_parser.h"
#include "tools/launch/coverage_warnings.h"
#include "tools/launch/environment.h"
#include "tools/launch/run_directory.h"
#include "tools/sweep/output_capture.h"
#include "tools/sweep/process_group.h"
#include "trace/base/clock.h"

/* How long processes may outlive the command before they are killed. */
#define GRACE_PERIOD_NS NS_PER_SECOND

static void free_process_result(void *data)
{
    struct process_result *process = data;
    g_free(process->command);
    g_array_unref(process->site_usages);
    g_hash_table_unref(process->call_counts);
    output_lines_free(process->output);
    g_free(process);
}

void execution_free(struct execution *execution)
{
    if (!execution)
        return;
    g_free(execution->unsupported_feature);
    g_ptr_array_unref(execution->warnings);
    g_ptr_array_unref(execution->processes);
    output_lines_free(execution->output);
    g_free(execution);
}

static void prepare_child(void *)
{
    sigset_t no_signals;
    sigemptyset(&no_signals);
    sigprocmask(SIG_SETMASK, &no_signals, nullptr);
    setsid();                                       /* concurrent runs cannot share the terminal */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* crashes are expected */
}

static pid_t spawn_command(const struct run_directory *run, struct output_capture *capture,
                           struct output_lines *lines)
{
    g_auto(GStrv) environment = environment_build_for_command(run->options, run->path);
    g_autoptr(GError) error = nullptr;
    int pipe_fds[2];
    GPid pid = 0;
    if (!environment || (pipe2(pipe_fds, O_CLOEXEC) != 0 &&
                         !log_error("cannot create a pipe: %s.", g_strerror(errno))))
        return 0;
    if (!g_spawn_async_with_fds(nullptr, run->options->command, environment,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_child,
                                nullptr, &pid, -1, pipe_fds[1], pipe_fds[1], &error))
        log_message("%s.", error->message);
    close(pipe_fds[1]);
    output_capture_add_pipe(capture, lines, pipe_fds[0]);
    return pid;
}

/* Stores the wait status of the command and of each orphan in wait_statuses, by pid. */
static void wait_for_processes(struct execution *execution, pid_t command, uint64_t timeout_ns,
                               GHashTable *wait_statuses)
{
    uint64_t start_ns = clock_get_ns();
    uint64_t deadline_ns = start_ns + MIN(timeout_ns, UINT64_MAX - start_ns);
    execution->timed_out = true;
    int status = 0;
    for (pid_t ended_pid; (ended_pid = waitpid(-1, &status, WNOHANG)) >= 0;) {
        if (ended_pid > 0)
            g_hash_table_insert(wait_statuses, GINT_TO_POINTER(ended_pid), GINT_TO_POINTER(status));
        else if (clock_get_ns() >= deadline_ns || !process_group_wait(deadline_ns))
            break;
        if (ended_pid == command) {
            execution->exit_status =
                WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
            execution->timed_out = false;
            execution->duration_ns = clock_get_ns() - start_ns;
            deadline_ns = clock_get_ns() + GRACE_PERIOD_NS;
        }
    }
    process_group_kill_descendants();
}

static bool is_site_valid(const struct sweep_profile *profile, const struct site_profile *site)
{
    bool is_valid = site->function_id < API_FUNCTION_COUNT && site->frame_count <= MAX_SITE_FRAMES;
    for (unsigned i = 0; is_valid && i < site->frame_count; i++)
        is_valid = site->module_indexes[i] < MAX_PROFILE_MODULES &&
                   memchr(profile->module_paths[site->module_indexes[i]], 0, PATH_MAX);
    return is_valid;
}

static struct process_result *create_process_result(const struct process_state *state,
                                                    const struct sweep_profile *profile,
                                                    GHashTable *wait_statuses, bool timed_out)
{
    struct process_result process = {
        .id = state->process_id,
        .command = g_strndup(profile->command, sizeof profile->command),
        .is_interpreted = profile->is_interpreted,
        .has_too_many_sites = profile->is_full,
        .exit_status = profile->has_exited && !profile->last_signal ? profile->exit_status : -1,
        .signal = profile->last_signal,
        .site_usages = g_array_new(FALSE, FALSE, sizeof(struct site_usage)),
        .call_counts = g_hash_table_new(nullptr, nullptr)};
    void *wait_status = nullptr;
    if (g_hash_table_lookup_extended(wait_statuses, GINT_TO_POINTER(state->pid), nullptr,
                                     &wait_status)) {
        int status = GPOINTER_TO_INT(wait_status);
        process.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
        process.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    }
    process.timed_out = timed_out && process.exit_status < 0 && !process.signal;
    /* After a fault, the program may have overwritten its profile. */
    for (int i = 0; i < (int)MIN(profile->site_count, MAX_PROFILE_SITES) &&
                    is_site_valid(profile, &profile->sites[i]);
         i++) {
        struct site_usage usage = {call_site_intern(profile, &profile->sites[i]),
                                   profile->sites[i]};
        g_array_append_val(process.site_usages, usage);
        g_hash_table_insert(process.call_counts, (void *)usage.site->key,
                            GSIZE_TO_POINTER(process_result_get_call_count(&process, usage.site) +
                                             usage.counters.call_count));
        process.fault_site = i == profile->fault_site_index ? usage.site : process.fault_site;
    }
    return g_memdup2(&process, sizeof process);
}

static int compare_process_ids(const void *left, const void *right)
{
    uint64_t left_id = (*(struct process_result *const *)left)->id;
    uint64_t right_id = (*(struct process_result *const *)right)->id;
    return (left_id > right_id) - (left_id < right_id);
}

struct profile_visitor {
    struct execution *execution;
    struct output_capture *capture;
    GHashTable *wait_statuses;
};

static void add_process_result(const struct process_state *state,
                               const struct sweep_profile *profile, void *context)
{
    const struct profile_visitor *visitor = context;
    struct process_result *process = create_process_result(state, profile, visitor->wait_statuses,
                                                           visitor->execution->timed_out);
    process->output = output_capture_take_lines(visitor->capture, process->id);
    g_ptr_array_add(visitor->execution->processes, process);
}

static void read_results(struct run_directory *run, struct profile_visitor visitor)
{
    struct execution *execution = visitor.execution;
    process_states_visit_sweep_profiles(run->path, add_process_result, &visitor);
    g_ptr_array_sort(execution->processes, compare_process_ids);
    run_directory_collect_all(run, false);
    const struct message *unsupported = message_log_find(&run->log, MESSAGE_STANDIN_UNSUPPORTED);
    if (unsupported)
        execution->unsupported_feature = sanitize_text(unsupported->payload);
    if (run->options->rules.count == 0)
        coverage_add_warnings(run, &run->states, execution->warnings);
}

static struct execution *run_and_collect(struct run_directory *run, uint64_t timeout_ns)
{
    struct execution *execution = g_new0(struct execution, 1);
    execution->warnings = g_ptr_array_new_with_free_func(g_free);
    execution->processes = g_ptr_array_new_with_free_func(free_process_result);
    execution->output = output_lines_new();
    g_autoptr(GHashTable) wait_statuses = g_hash_table_new(nullptr, nullptr);
    struct output_capture capture;
    pid_t command = output_capture_start(&capture, run->path)
                        ? spawn_command(run, &capture, execution->output)
                        : 0;
    if (command)
        wait_for_processes(execution, command, timeout_ns, wait_statuses);
    output_capture_finish(&capture);
    if (command && !process_group_get_termination_signal()) {
        read_results(run, (struct profile_visitor){execution, &capture, wait_statuses});
    } else {
        g_clear_pointer(&execution, execution_free);
    }
    output_capture_clear(&capture);
    return execution;
}

struct execution *execution_run(const struct execution_options *options, const char *rules,
                                bool is_control)
{
    g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(settings,
                    g_strconcat(SWEEP_MODE_VARIABLE "=",
                                is_control ? SWEEP_MODE_CONTROL_VALUE : SWEEP_MODE_PROFILE_VALUE,
                                nullptr));
    g_ptr_array_add(settings, g_strconcat("BLASTRACE_ONLY=", options->only_selector, nullptr));
    struct launch_options launch_options = {
        .command = options->command, .settings = settings, .standin = options->uses_standin};
    struct parse_error error;
    struct run_directory *run = nullptr;
    struct execution *execution = nullptr;
    if (!rule_list_parse(&launch_options.rules, rules, &error))
        parse_error_print(&error, "rule", rules);
    else if ((run = run_directory_create(&launch_options)))
        execution = run_and_collect(run, options->timeout_ns);
    run_directory_destroy(run);
    rule_list_clear(&launch_options.rules);
    return execution;
}

bool execution_has_reached_site(const struct execution *execution, const struct call_site *site)
{
    for (guint i = 0; i < execution->processes->len; i++)
        if (process_result_get_call_count(execution->processes->pdata[i], site) > 0)
            return true;
    return false;
}
