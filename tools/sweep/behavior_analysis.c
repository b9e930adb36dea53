/* Applies the verdict rules to a process's exit status, output and call counts. */
#include "tools/sweep/behavior_analysis.h"

#include <signal.h>
#include <string.h>

#define CRASH_PATTERN                                                                              \
    "SIG(SEGV|BUS|ILL|FPE)\\b|segmentation fault|bus error|AddressSanitizer|stack smashing|"       \
    "double free|(free|malloc|realloc|munmap_chunk)\\(\\): |corrupted (top|size|double)"
#define FAILURE_PATTERN                                                                            \
    "fail|error|warn|retry|again|fall\\w* ?back|instead|skip|unable|cannot|can't|could ?n|"        \
    "exception|singular|not positive|converge|out of memory|cublas|cusolver|status|\\bcpu\\b|"     \
    "\\binfo\\b"

struct verdict_result verdict_result_format(enum verdict verdict, bool is_tentative,
                                            const char *evidence_format, ...)
{
    struct verdict_result result = {.verdict = verdict, .is_tentative = is_tentative};
    va_list arguments;
    va_start(arguments, evidence_format);
    g_vsnprintf(result.evidence, sizeof result.evidence, evidence_format, arguments);
    va_end(arguments);
    return result;
}

guint behavior_count_nondeterministic_lines(const struct behavior *behavior)
{
    if (!behavior->baseline_process)
        return 0;
    const struct output_lines *output = behavior->process->output;
    guint count = output_lines_count_missing(behavior->repeat_process->output, output);
    guint max_count = output_lines_count_missing(output, behavior->baseline_process->output);
    return count <= max_count ? count : 0;
}

static bool has_printed_line(const struct execution *execution, const struct output_line *line)
{
    for (guint i = 0; i < execution->processes->len; i++) {
        const struct process_result *process = execution->processes->pdata[i];
        if (output_lines_find(process->output, line))
            return true;
    }
    return false;
}

static GPtrArray *collect_new_lines(const struct behavior *behavior)
{
    const GPtrArray *lines = behavior->process->output->items;
    bool is_deterministic = behavior_count_nondeterministic_lines(behavior) == 0;
    GPtrArray *new_lines = g_ptr_array_new();
    for (guint i = 0; i < lines->len; i++) {
        const struct output_line *line = lines->pdata[i];
        if (!has_printed_line(behavior->context->baseline, line) &&
            (is_deterministic || output_lines_find(behavior->repeat_process->output, line)))
            g_ptr_array_add(new_lines, line->text);
    }
    return new_lines;
}

static const char *find_line_by_regex(const GPtrArray *lines, const GRegex *regex)
{
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *text = g_utf8_make_valid(lines->pdata[i], -1);
        if (g_regex_match(regex, text, 0, nullptr))
            return lines->pdata[i];
    }
    return nullptr;
}

/* Ignores case. */
static const char *find_line_by_pattern(const GPtrArray *lines, const char *pattern)
{
    if (lines->len == 0)
        return nullptr;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, nullptr);
    return find_line_by_regex(lines, regex);
}

/* A line with the injected status, by name or number, proves that the process read the status. */
static const char *find_status_line(const struct behavior *behavior)
{
    const struct fault_point *point = behavior->context->point;
    if (point->kind == FAULT_INFO)
        return nullptr;
    g_autofree char *pattern = g_strdup_printf("%s|(status|code|error)\\W+%d\\b(?!\\.\\d)",
                                               fault_point_get_error_name(point),
                                               point->site->function->default_failure_status);
    return find_line_by_pattern(behavior->new_lines, pattern);
}

static const char *find_failure_message(const struct behavior *behavior)
{
    const GRegex *expected = behavior->context->expected_message;
    const char *line = expected ? find_line_by_regex(behavior->new_lines, expected) : nullptr;
    line = line ? line : find_status_line(behavior);
    return line ? line : find_line_by_pattern(behavior->new_lines, FAILURE_PATTERN);
}

bool behavior_has_failure_exit(const struct behavior *behavior)
{
    int status = behavior->process->exit_status;
    return behavior->process->signal == SIGABRT ||
           (status > 0 &&
            (!behavior->baseline_process || status != behavior->baseline_process->exit_status));
}

/* Excludes sites that the baseline run did not reach: those are part of the error handling. */
static const struct site_usage *find_failed_output_consumer(const struct behavior *behavior)
{
    const GArray *usages = behavior->process->site_usages;
    for (guint i = 0; i < usages->len; i++) {
        const struct site_usage *usage = &g_array_index(usages, struct site_usage, i);
        if (usage->counters.consumed_tainted_output &&
            execution_has_reached_site(behavior->context->baseline, usage->site))
            return usage;
    }
    return nullptr;
}

static struct verdict_result classify_failure_exit(const struct behavior *behavior)
{
    const struct process_result *process = behavior->process;
    const GPtrArray *new_lines = behavior->new_lines;
    const GRegex *expected = behavior->context->expected_message;
    g_autofree char *termination =
        process->signal ? g_strdup("aborted")
                        : g_strdup_printf("exited with status %d", process->exit_status);
    if (new_lines->len == 0)
        return verdict_result_format(VERDICT_INCONCLUSIVE, true, "%s and printed no new output",
                                     termination);
    const char *message = find_failure_message(behavior);
    message = message ? message : new_lines->pdata[new_lines->len - 1];
    bool is_expected = !expected || find_line_by_regex(new_lines, expected);
    return verdict_result_format(is_expected ? VERDICT_REPORTED : VERDICT_INCONCLUSIVE,
                                 !find_status_line(behavior), "%s%s: %s", termination,
                                 is_expected ? "" : ", and no message matches --expect", message);
}

static bool uses_cuda(const struct call_site *site)
{
    return api_uses_gpu(site->function) || api_initializes_cuda(site->function);
}

bool behavior_has_deterministic_call_count(const struct behavior *behavior,
                                           const struct call_site *site)
{
    return process_result_get_call_count(behavior->process, site) ==
           process_result_get_call_count(behavior->repeat_process, site);
}

/* Finds a site that is reached after the fault, in the repeat too, but not in the baseline run. */
static const struct call_site *find_fallback_site(const struct behavior *behavior)
{
    const struct process_result *process = behavior->process;
    for (guint i = 0; i < process->site_usages->len; i++) {
        const struct site_usage *usage = &g_array_index(process->site_usages, struct site_usage, i);
        bool can_replace_call =
            uses_cuda(usage->site) || usage->site->function == process->fault_site->function;
        if (usage->counters.post_fault_call_count > 0 && can_replace_call &&
            process_result_get_call_count(behavior->repeat_process, usage->site) > 0 &&
            !execution_has_reached_site(behavior->context->baseline, usage->site))
            return usage->site;
    }
    return nullptr;
}

static bool has_retried_call(const struct behavior *behavior)
{
    const struct call_site *site = behavior->process->fault_site;
    return behavior_has_deterministic_call_count(behavior, site) &&
           process_result_get_call_count(behavior->process, site) >
               process_result_get_call_count(behavior->baseline_process, site);
}

static bool has_skipped_calls(const struct behavior *behavior)
{
    const GArray *usages = behavior->baseline_process->site_usages;
    for (guint i = 0; i < usages->len; i++) {
        const struct call_site *site = g_array_index(usages, struct site_usage, i).site;
        if (uses_cuda(site) && behavior_has_deterministic_call_count(behavior, site) &&
            process_result_get_call_count(behavior->process, site) <
                process_result_get_call_count(behavior->baseline_process, site))
            return true;
    }
    return false;
}

static struct verdict_result classify_normal_exit(const struct behavior *behavior)
{
    const char *message = find_failure_message(behavior);
    if (message)
        return verdict_result_format(VERDICT_RECOVERED, !find_status_line(behavior),
                                     "exited normally and printed: %s", message);
    if (!behavior->baseline_process)
        return verdict_result_format(VERDICT_INCONCLUSIVE, false,
                                     "no process reached this call site in the baseline run");
    if (has_retried_call(behavior))
        return verdict_result_format(VERDICT_RECOVERED, true,
                                     "retried the call and exited normally");
    const struct call_site *fallback = find_fallback_site(behavior);
    if (fallback)
        return verdict_result_format(VERDICT_RECOVERED, true,
                                     "fell back to %s at %s and exited normally",
                                     fallback->function->name, fallback->location);

    const struct output_lines *baseline_output = behavior->baseline_process->output;
    bool has_all_output = output_lines_count_missing(behavior->process->output, baseline_output) <=
                          behavior_count_nondeterministic_lines(behavior);
    bool has_all_calls = !has_skipped_calls(behavior);
    if (!has_all_calls && has_all_output && baseline_output->items->len > 0)
        return verdict_result_format(
            VERDICT_RECOVERED, true,
            "skipped later calls, but printed every line of the baseline run (numbers aside)");
    if (!has_all_calls || !has_all_output)
        return verdict_result_format(
            VERDICT_INCONCLUSIVE, true,
            "omitted calls or output of the baseline run, and exited with no error message");
    if (behavior->new_lines->len > 0)
        return verdict_result_format(VERDICT_INCONCLUSIVE, true,
                                     "exited normally, with new output that mentions no error: %s",
                                     (const char *)behavior->new_lines->pdata[0]);
    return verdict_result_format(VERDICT_IGNORED, true,
                                 "continued with no retry, fallback or error message");
}

static bool is_crash_signal(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGTRAP;
}

/* The first rule that applies gives the verdict. */
static struct verdict_result classify_termination(const struct behavior *behavior)
{
    const struct process_result *process = behavior->process;
    const char *crash_message =
        process->exit_status ? find_line_by_pattern(behavior->new_lines, CRASH_PATTERN) : nullptr;
    if (process->timed_out && !crash_message)
        return verdict_result_format(VERDICT_HUNG, false, "still running at the timeout");
    if (is_crash_signal(process->signal))
        return verdict_result_format(VERDICT_CRASHED, false, "terminated by SIG%s",
                                     sigabbrev_np(process->signal));
    if (crash_message)
        return verdict_result_format(VERDICT_CRASHED, false, "printed a crash report: %s",
                                     crash_message);

    /* FAULT_INFO leaves the output correct, so a failure exit shows that devInfo was read later. */
    bool has_read_dev_info =
        behavior->context->point->kind == FAULT_INFO && behavior_has_failure_exit(behavior);
    const struct site_usage *consumer = find_failed_output_consumer(behavior);
    if (consumer && !has_read_dev_info)
        return verdict_result_format(VERDICT_IGNORED, false,
                                     "passed the failed call's output to %s at %s",
                                     consumer->site->function->name, consumer->site->location);
    if (behavior_has_failure_exit(behavior))
        return classify_failure_exit(behavior);
    if (process->exit_status < 0)
        return verdict_result_format(VERDICT_INCONCLUSIVE, false,
                                     "was killed, or called exec; its exit status is unknown");
    return classify_normal_exit(behavior);
}

struct verdict_result behavior_classify(struct behavior behavior)
{
    g_autoptr(GPtrArray) new_lines = collect_new_lines(&behavior);
    behavior.new_lines = new_lines;
    return classify_termination(&behavior);
}
