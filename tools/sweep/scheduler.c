/* Keeps up to job_count workers running, and reports progress. */
#include "tools/sweep/scheduler.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/sweep/evaluator.h"
#include "tools/sweep/process_group.h"
#include "trace/base/clock.h"

/* Runs in a worker, and exits it if the command cannot be run. */
static struct execution *run_command(void *execution_options, const char *rules, bool is_control)
{
    struct execution *execution = execution_run(execution_options, rules, is_control);
    if (!execution)
        _exit(EXIT_INTERNAL_ERROR);
    return execution;
}

static struct fault_point *find_persistent_point(const struct fault_points *points, size_t index)
{
    return index + 1 < points->count && points->items[index + 1].kind == FAULT_PERSISTENT
               ? &points->items[index + 1]
               : nullptr;
}

/* Returns the worker's pid, or logs an error and returns -1. */
static pid_t start_worker(const struct scheduler *scheduler, struct fault_point *point,
                          struct fault_point *persistent_point)
{
    pid_t pid = process_group_fork();
    if (pid < 0)
        log_message("cannot fork a sweep worker: %s.", g_strerror(errno));
    if (pid != 0)
        return pid;
    struct execution_options options = scheduler->execution_options;
    struct point_evaluator evaluator = {scheduler->baseline, scheduler->expected_message,
                                        run_command, &options};
    evaluator_run_point(&evaluator, point, persistent_point);
    _exit(0);
}

static void show_progress(size_t done_count, size_t total_count, uint64_t *last_logged_ns)
{
    bool is_running = done_count < total_count;
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, is_running ? "\rblastrace: %zu of %zu points" : "\r\033[K", done_count,
                total_count);
    } else if (is_running && clock_get_ns() - *last_logged_ns > 30 * NS_PER_SECOND) {
        /* CI systems cancel a job that prints nothing for too long. */
        log_message("%zu of %zu points", done_count, total_count);
        *last_logged_ns = clock_get_ns();
    }
}

static void stop_workers(GHashTable *workers)
{
    g_autoptr(GList) pids = g_hash_table_get_keys(workers);
    for (const GList *pid = pids; pid; pid = pid->next)
        kill(GPOINTER_TO_INT(pid->data), SIGTERM);
    for (const GList *pid = pids; pid; pid = pid->next)
        waitpid(GPOINTER_TO_INT(pid->data), nullptr, 0);
    process_group_kill_descendants();
}

bool scheduler_run_points(const struct scheduler *scheduler, struct fault_points *points)
{
    /* Maps the pid of each running worker to the number of points that it evaluates. */
    g_autoptr(GHashTable) workers = g_hash_table_new(nullptr, nullptr);
    uint64_t last_logged_ns = clock_get_ns();
    size_t next_index = 0;
    size_t done_count = 0;
    bool is_ok = true;
    while (is_ok && done_count < points->count) {
        int status = 0;
        pid_t pid = waitpid(-1, &status, WNOHANG);
        if (pid > 0 && g_hash_table_contains(workers, GINT_TO_POINTER(pid))) {
            done_count += GPOINTER_TO_SIZE(g_hash_table_lookup(workers, GINT_TO_POINTER(pid)));
            g_hash_table_remove(workers, GINT_TO_POINTER(pid));
            if (WIFSIGNALED(status))
                log_message("sweep worker %d was terminated by signal %d.", pid, WTERMSIG(status));
            is_ok = status == 0;
        } else if (next_index < points->count &&
                   g_hash_table_size(workers) < scheduler->job_count) {
            struct fault_point *persistent_point = find_persistent_point(points, next_index);
            size_t point_count = persistent_point ? 2 : 1;
            pid = start_worker(scheduler, &points->items[next_index], persistent_point);
            next_index += point_count;
            is_ok = pid > 0;
            if (is_ok)
                g_hash_table_insert(workers, GINT_TO_POINTER(pid), GSIZE_TO_POINTER(point_count));
        } else if (pid <= 0) {
            show_progress(done_count, points->count, &last_logged_ns);
            is_ok = process_group_wait(clock_get_ns() + 10 * NS_PER_SECOND);
        }
    }
    stop_workers(workers);
    show_progress(points->count, points->count, &last_logged_ns);
    return is_ok && process_group_wait(0);
}
