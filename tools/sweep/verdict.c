/* Compares a fault run with its control and repeat runs. */
#include "tools/sweep/verdict.h"

#include <string.h>

#define IN_CONTROL_RUN "in the control run (call skipped, success returned)"

/*
 * Among the processes of `execution` that reached process->fault_site, returns the first with the
 * same command line, or else the first, or nullptr.
 */
static const struct process_result *find_matching_process(const struct execution *execution,
                                                          const struct process_result *process)
{
    const struct process_result *first = nullptr;
    for (guint i = 0; i < execution->processes->len; i++) {
        const struct process_result *candidate = execution->processes->pdata[i];
        if (process_result_get_call_count(candidate, process->fault_site) == 0)
            continue;
        if (strcmp(candidate->command, process->command) == 0)
            return candidate;
        first = first ? first : candidate;
    }
    return first;
}

/* Returns nullptr if the matching process did not receive the fault in that run. */
static const struct process_result *get_rerun_process(const struct behavior *behavior,
                                                      enum rerun_kind kind)
{
    const struct verdict_context *context = behavior->context;
    const struct process_result *process =
        find_matching_process(context->get_rerun(context->rerun_data, kind), behavior->process);
    return process && process->fault_site ? process : nullptr;
}

/* Compares the sites in `usages` whose call count is deterministic. */
static bool has_same_deterministic_counts(const struct behavior *behavior,
                                          const struct process_result *other, const GArray *usages)
{
    for (guint i = 0; i < usages->len; i++) {
        const struct call_site *site = g_array_index(usages, struct site_usage, i).site;
        if (behavior_has_deterministic_call_count(behavior, site) &&
            process_result_get_call_count(behavior->process, site) !=
                process_result_get_call_count(other, site))
            return false;
    }
    return true;
}

static bool has_same_behavior(const struct behavior *behavior, const struct process_result *other)
{
    const struct process_result *process = behavior->process;
    guint line_tolerance = behavior_count_nondeterministic_lines(behavior);
    return process->exit_status == other->exit_status && process->signal == other->signal &&
           output_lines_count_missing(process->output, other->output) <= line_tolerance &&
           output_lines_count_missing(other->output, process->output) <= line_tolerance &&
           has_same_deterministic_counts(behavior, other, process->site_usages) &&
           has_same_deterministic_counts(behavior, other, other->site_usages);
}

/* Compares numbers too. `process` may be nullptr. */
static bool has_exact_line(const struct process_result *process, const struct output_line *line)
{
    const struct output_line *match = process ? output_lines_find(process->output, line) : nullptr;
    return match && strcmp(match->text, line->text) == 0;
}

/* Finds a line whose numbers match the baseline in two fault runs, but not in two control runs. */
static const char *find_line_matching_baseline(const struct behavior *behavior,
                                               const struct process_result *control_process)
{
    for (guint i = 0; i < control_process->output->items->len; i++) {
        const struct output_line *control_line = control_process->output->items->pdata[i];
        const struct output_line *baseline_line =
            output_lines_find(behavior->baseline_process->output, control_line);
        if (baseline_line && !baseline_line->has_time &&
            strcmp(baseline_line->text, control_line->text) != 0 &&
            has_exact_line(behavior->process, baseline_line) &&
            has_exact_line(get_rerun_process(behavior, RERUN_FAULT_REPEAT), baseline_line) &&
            has_exact_line(get_rerun_process(behavior, RERUN_CONTROL_REPEAT), control_line))
            return baseline_line->text;
    }
    return nullptr;
}

/* The two runs differ only in the status, so a difference in behavior shows that it was read. */
static struct verdict_result compare_with_control(const struct behavior *behavior,
                                                  struct verdict_result result,
                                                  const struct process_result *control_process)
{
    bool has_same_exit_status = control_process->exit_status == behavior->process->exit_status;
    bool matches_control = has_same_behavior(behavior, control_process);
    bool may_ignore_status = result.verdict == VERDICT_IGNORED || matches_control;
    const char *baseline_line =
        may_ignore_status && behavior->baseline_process && !behavior_has_failure_exit(behavior)
            ? find_line_matching_baseline(behavior, control_process)
            : nullptr;
    if (baseline_line)
        return verdict_result_format(
            VERDICT_RECOVERED, false,
            "printed the baseline run's result, which differs " IN_CONTROL_RUN ": %s",
            baseline_line);
    if (result.verdict == VERDICT_IGNORED && !has_same_exit_status)
        return verdict_result_format(VERDICT_RECOVERED, false,
                                     "exited normally, but not " IN_CONTROL_RUN);
    if (result.verdict != VERDICT_IGNORED && matches_control)
        return verdict_result_format(VERDICT_IGNORED, false,
                                     "behaves the same " IN_CONTROL_RUN "; %s", result.evidence);
    result.is_tentative = has_same_exit_status;
    return result;
}

static struct verdict_result classify_with_control(const struct behavior *behavior)
{
    struct verdict_result result = behavior_classify(*behavior);
    /* Only a fault that leaves wrong output values can be detected without reading the status. */
    bool leaves_wrong_output = behavior->context->point->kind != FAULT_INFO &&
                               api_uses_gpu(behavior->process->fault_site->function);
    const struct process_result *control_process = result.is_tentative && leaves_wrong_output
                                                       ? get_rerun_process(behavior, RERUN_CONTROL)
                                                       : nullptr;
    if (control_process)
        result = compare_with_control(behavior, result, control_process);
    else if (behavior_has_failure_exit(behavior))
        result.is_tentative = false;
    result.may_hide_retry =
        result.verdict == VERDICT_IGNORED && result.is_tentative &&
        !behavior_has_deterministic_call_count(behavior, behavior->process->fault_site);
    return result;
}

/* Compares the sites that `process` reached. */
static bool has_same_call_counts(const struct process_result *process,
                                 const struct process_result *other)
{
    for (guint i = 0; i < process->site_usages->len; i++) {
        const struct call_site *site =
            g_array_index(process->site_usages, struct site_usage, i).site;
        if (process_result_get_call_count(process, site) !=
            process_result_get_call_count(other, site))
            return false;
    }
    return true;
}

struct verdict_result verdict_decide(const struct verdict_context *context,
                                     const struct process_result *process)
{
    struct behavior behavior = {
        .context = context,
        .process = process,
        .baseline_process = find_matching_process(context->baseline, process),
        .repeat_process = process,
    };
    struct verdict_result result = classify_with_control(&behavior);
    if (result.verdict == VERDICT_IGNORED || !result.is_tentative)
        return result;

    /* Call counts with a small variance are often equal in two runs, so repeat until they differ.
     */
    bool depends_on_call_counts = behavior.baseline_process &&
                                  !has_same_call_counts(process, behavior.baseline_process) &&
                                  !behavior_has_failure_exit(&behavior);
    enum rerun_kind repeat = RERUN_FAULT_REPEAT;
    do
        behavior.repeat_process = get_rerun_process(&behavior, repeat++);
    while (depends_on_call_counts && repeat < RERUN_COUNT && behavior.repeat_process &&
           has_same_call_counts(process, behavior.repeat_process));
    return behavior.repeat_process ? classify_with_control(&behavior) : result;
}
