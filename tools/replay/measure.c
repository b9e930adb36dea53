/* Starts the worker, and assigns the times in its trace to the plan's entries. */
#include "tools/replay/measure.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/common/install_paths.h"
#include "tools/elf/standin_exports.h"
#include "tools/format/warnings.h"
#include "tools/launch/child_process.h"
#include "tools/read/recording.h"
#include "tools/record/record.h"

/* Static because the callback that receives the worker's trace has no context argument. */
static struct {
    struct replay_plan *plan;
    GPtrArray *entries; /* one for each task */
    struct work_queue *queue;
    /* The trace of one worker has the calls of its tasks in order, from first_task_index. */
    size_t first_task_index;
    size_t task_index;
    unsigned read_call_count; /* of the task at task_index */
    bool has_call_mismatch;
} measurement;

unsigned measure_get_run_count(const struct plan_entry *entry, unsigned repeat_count)
{
    enum { MIN_RUNS = 3, MAX_RUNS = 25, TIME_BUDGET_NS = 1000000000 };
    uint64_t runs_in_budget = TIME_BUDGET_NS / MAX(call_timing_get_median_ns(&entry->traced), 1);
    return repeat_count ? repeat_count : CLAMP(runs_in_budget, MIN_RUNS, MAX_RUNS);
}

static void handle_call(struct traced_call *traced, void *)
{
    const struct work_queue *queue = measurement.queue;
    if (traced->call.depth > 0 || !api_uses_gpu(traced->call.function))
        return;
    while (measurement.task_index < queue->task_count &&
           measurement.read_call_count == queue->tasks[measurement.task_index].started_call_count) {
        measurement.task_index++;
        measurement.read_call_count = 0;
    }
    measurement.has_call_mismatch |=
        measurement.task_index == queue->task_count ||
        queue->tasks[measurement.task_index].function_id != traced->call.function->id;
    /* The first call of a task is the warm-up. */
    if (measurement.has_call_mismatch || measurement.read_call_count++ == 0)
        return;
    struct plan_entry *entry = measurement.entries->pdata[measurement.task_index];
    call_timing_add_call(traced->user_data = &entry->replayed, traced);
}

static void handle_gpu_run(void *timing, struct call_cost, const struct gpu_run *run, void *)
{
    if (timing)
        call_timing_add_gpu_run(timing, run);
}

static void read_worker_trace(const char *trace_directory)
{
    const struct work_queue *queue = measurement.queue;
    uint64_t started_call_count = 0;
    for (size_t i = measurement.first_task_index; i < queue->task_count; i++)
        started_call_count += queue->tasks[i].started_call_count;
    if (started_call_count == 0)
        return;
    measurement.task_index = measurement.first_task_index;
    measurement.read_call_count = 0;
    measurement.has_call_mismatch = false;
    struct read_result *result = reader_read_traces(
        (char *[]){(char *)trace_directory, nullptr}, &FILTER_NONE,
        &(struct trace_visitor){.on_call = handle_call, .on_detached_gpu_run = handle_gpu_run});
    if (!result)
        return;
    /* If a call is missing, the times of later calls would be assigned to the wrong tasks. */
    if (measurement.has_call_mismatch || result->lost_event_count > 0) {
        read_result_add_warning(
            result,
            "Calls are missing from the replay's own trace, so its GPU times are not used.");
        for (size_t i = measurement.first_task_index; i < queue->task_count; i++)
            call_timing_clear(&((struct plan_entry *)measurement.entries->pdata[i])->replayed);
    }
    if (measurement.plan->replay_result) {
        for (guint i = 0; i < result->warnings->len; i++)
            read_result_add_warning(measurement.plan->replay_result, "%s",
                                    (char *)result->warnings->pdata[i]);
        read_result_free(result);
    } else {
        measurement.plan->replay_result = result;
    }
}

static bool is_preloaded(const char *library_name)
{
    const char *preload_list = g_getenv("LD_PRELOAD");
    return preload_list && strstr(preload_list, library_name);
}

/* Under `record` or `inject`, the worker inherits the preload, which cannot be nested. */
static int run_worker(char **command, bool uses_standin)
{
    if (!is_preloaded("libblastrace.so")) {
        g_unsetenv("BLASTRACE_ONLY");
        return record_run_command(&(struct launch_options){.command = command,
                                                           .standin = uses_standin,
                                                           .is_recording = true,
                                                           .show_trace = read_worker_trace});
    }
    struct child_process child;
    child_process_init(&child);
    return child_process_run(&child, command, environ);
}

/* False for a signal that was sent from outside, such as SIGINT. */
static bool is_worker_failure(int status)
{
    int signal = status - 128;
    return signal < 0 || signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT ||
           signal == SIGFPE || signal == SIGILL;
}

/* After a crash or a sticky CUDA error, a new worker continues with the next task. */
static int run_tasks(int fd, bool uses_standin)
{
    struct work_queue *queue = measurement.queue;
    g_autofree char *program = install_get_library_path("blastrace/replayer");
    g_autofree char *fd_argument = g_strdup_printf("%d", fd);
    while ((measurement.first_task_index = queue->next_task_index) < queue->task_count) {
        int status = run_worker((char *[]){program, fd_argument, nullptr}, uses_standin);
        if (queue->is_task_running && is_worker_failure(status)) {
            g_snprintf(queue->tasks[queue->next_task_index++].error_message, TASK_ERROR_SIZE,
                       status > 128 ? "crashed with signal %d"
                                    : "exited the process with status %d",
                       status > 128 ? status - 128 : status);
            queue->is_task_running = false;
        } else if (!is_worker_failure(status) ||
                   queue->next_task_index == measurement.first_task_index) {
            return status > 128 ? status : EXIT_CALL_FAILED;
        }
    }
    return 0;
}

static void select_runnable_entries(const struct replay_plan *plan, bool uses_standin)
{
    for (guint i = 0; i < plan->entries->len; i++) {
        struct plan_entry *entry = plan->entries->pdata[i];
        const struct call *call = &entry->replay_call.call;
        if (entry->skip_reason)
            continue;
        if (call->status == STATUS_NEVER_RETURNED)
            entry->skip_reason =
                g_strdup("the traced call never returned; only --emit-c includes it");
        else if (uses_standin && !standin_implements_function(call->function))
            entry->skip_reason = g_strdup("the stand-in does not support the function");
        else
            g_ptr_array_add(measurement.entries, entry);
    }
}

static void fill_work_queue(const struct measure_options *options)
{
    struct work_queue *queue = measurement.queue;
    g_autofree char *libraries = JOIN_PROCESS_FIELD(measurement.plan->trace_result, libraries);
    g_autofree char *gpus = JOIN_PROCESS_FIELD(measurement.plan->trace_result, gpus);
    g_strlcpy(queue->traced_libraries, libraries, PROCESS_INFO_SIZE);
    g_strlcpy(queue->traced_gpus, gpus, PROCESS_INFO_SIZE);
    queue->api_checksum = api_checksum;
    queue->cache_state = options->cache_state;
    queue->task_count = measurement.entries->len;
    for (size_t i = 0; i < queue->task_count; i++) {
        const struct plan_entry *entry = measurement.entries->pdata[i];
        queue->tasks[i] = (struct replay_task){
            .replay_call = entry->replay_call,
            .function_id = entry->replay_call.call.function->id,
            .timed_run_count = measure_get_run_count(entry, options->repeat_count)};
    }
}

static void store_task_result(struct plan_entry *entry, const struct replay_task *task)
{
    struct call_timing *timing = &entry->replayed;
    if (*task->error_message) {
        entry->failure_reason = g_strndup(task->error_message, TASK_ERROR_SIZE);
        entry->fails_as_traced = task->status ? task->status == entry->replay_call.call.status
                                              : task->dev_info && task->dev_info == entry->dev_info;
        call_timing_clear(timing);
        return;
    }
    entry->timed_run_count = task->timed_run_count;
    if (call_timing_get_source(timing) == TIMING_SOURCE_NONE) {
        histogram_add(&timing->approximate_ns, task->wall_ns);
        timing->approximate_source = TIMING_SOURCE_WALL_CLOCK;
    }
}

int measure_plan(struct replay_plan *plan, const struct measure_options *options)
{
    bool has_standin = is_preloaded("libblastrace-device.so");
    if (options->uses_standin && !has_standin && is_preloaded("libblastrace.so")) {
        log_message(
            "pass --standin to the outer command, as in `blastrace record --standin -- blastrace "
            "replay`.");
        return EXIT_BAD_INPUT;
    }
    g_autoptr(GPtrArray) entries = measurement.entries = g_ptr_array_new();
    measurement.plan = plan;
    select_runnable_entries(plan, plan->uses_standin = options->uses_standin || has_standin);

    size_t size = work_queue_get_size(entries->len);
    int memfd = memfd_create("blastrace-replay", MFD_CLOEXEC);
    int fd = fcntl(memfd, F_DUPFD, STDERR_FILENO + 1); /* without FD_CLOEXEC, for the worker */
    close(memfd);
    if (fd < 0 || ftruncate(fd, (off_t)size) != 0 ||
        (measurement.queue = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) ==
            MAP_FAILED) {
        log_message("cannot create the shared memory for the replay worker: %s.",
                    g_strerror(errno));
        return EXIT_CALL_FAILED;
    }
    fill_work_queue(options);
    int status = run_tasks(fd, options->uses_standin);
    for (guint i = 0; status == 0 && i < entries->len; i++)
        store_task_result(entries->pdata[i], &measurement.queue->tasks[i]);
    munmap(measurement.queue, size);
    close(fd);
    return status;
}
