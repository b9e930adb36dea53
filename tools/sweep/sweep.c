/* Sequences the phases of a sweep, and determines its exit status. */
#include "tools/sweep/sweep.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/format/warnings.h"
#include "tools/sweep/accept_file.h"
#include "tools/sweep/baseline.h"
#include "tools/sweep/output.h"
#include "tools/sweep/process_group.h"
#include "tools/sweep/scheduler.h"
#include "trace/base/clock.h"

/* Returns the exit status. */
static int report_results(const struct sweep_options *options, struct fault_points *points,
                          const GPtrArray *warnings)
{
    guint unmatched_count =
        options->accepted_entries ? accept_file_apply(options->accepted_entries, points) : 0;
    bool is_written =
        !options->accept_output_path ||
        accept_file_write(options->accept_output_path, points, options->failing_verdict_mask);
    struct sweep_results results = {points, &options->execution, options->failing_verdict_mask,
                                    warnings};
    (options->prints_json ? sweep_results_print_json : sweep_results_print_table)(&results);
    is_written &= (fflush(stdout) == 0 && !ferror(stdout)) ||
                  log_error("cannot write the output: %s.", g_strerror(errno));
    is_written &= !options->junit_path || sweep_results_write_junit(&results, options->junit_path);
    if (unmatched_count > 0 && options->shard_count == 1 && !options->accept_output_path) {
        g_autofree char *lines = format_count(unmatched_count, "line");
        log_message("%s of the --accept file matched no finding; remove %s with --write-accept.",
                    lines, unmatched_count > 1 ? "them" : "it");
    }
    return is_written ? sweep_results_count_failures(&results) > 0 : EXIT_INTERNAL_ERROR;
}

static int run_fault_points(const struct sweep_options *options, const struct execution *baseline)
{
    struct fault_points points =
        fault_points_enumerate(baseline, options->only, options->granularity);
    g_autoptr(GPtrArray) warnings = baseline_collect_warnings(baseline, &points);
    if (points.count == 0) {
        log_message("the command made no call that can fail%s, so there is nothing to sweep.",
                    options->only ? " and that matches --only" : "");
        warnings_log(warnings);
        return EXIT_INTERNAL_ERROR;
    }
    fault_points_select_shard(&points, options->shard_number, options->shard_count);

    struct scheduler scheduler = {options->execution, baseline, options->expected_message,
                                  options->job_count};
    if (!scheduler.execution_options.timeout_ns)
        scheduler.execution_options.timeout_ns =
            10 * NS_PER_SECOND + (4 + options->job_count) * baseline->duration_ns;
    g_autofree char *point_count = format_count(points.count, "point");
    log_message("the baseline run took %.2g s. Testing %s%s, with a timeout of %.3g s per run.",
                (double)baseline->duration_ns / 1e9, point_count,
                points.is_per_call && options->granularity == GRANULARITY_AUTO
                    ? " (per call, because the calls come from a language binding)"
                    : "",
                (double)scheduler.execution_options.timeout_ns / 1e9);
    return scheduler_run_points(&scheduler, &points) ? report_results(options, &points, warnings)
                                                     : EXIT_INTERNAL_ERROR;
}

static int run_baseline_and_points(const struct sweep_options *options)
{
    struct execution_options baseline_options = options->execution;
    if (!baseline_options.timeout_ns)
        baseline_options.timeout_ns = UINT64_MAX;
    struct execution *baseline = execution_run(&baseline_options, "", false);
    int status = baseline && baseline_validate(baseline, baseline_options.uses_standin)
                     ? run_fault_points(options, baseline)
                     : EXIT_INTERNAL_ERROR;
    execution_free(baseline);
    int signal_number = process_group_get_termination_signal();
    return signal_number ? 128 + signal_number : status;
}

int sweep_run(const struct sweep_options *options)
{
    /* Fork first: this process may have inherited children, which the sweep must not kill. */
    process_group_block_signals();
    pid_t pid = process_group_fork();
    if (pid == 0)
        return run_baseline_and_points(options);
    if (pid < 0) {
        log_message("cannot fork the sweep process: %s.", g_strerror(errno));
        return EXIT_INTERNAL_ERROR;
    }
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0)
        if (!process_group_wait(UINT64_MAX))
            kill(pid, process_group_get_termination_signal());
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
