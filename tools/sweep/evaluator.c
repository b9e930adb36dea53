/* Requests the runs of one fault point, and combines the verdicts of their processes. */
#include "tools/sweep/evaluator.h"

#include "tools/common/message.h"
#include "tools/sweep/verdict.h"

struct rerun_cache {
    const struct point_evaluator *evaluator;
    struct fault_point *point;
    struct execution *executions[RERUN_COUNT];
};

static void set_verdict(struct fault_point *point, enum verdict verdict, const char *evidence)
{
    g_autofree char *sanitized = sanitize_text(evidence);
    point->verdict = verdict;
    g_strlcpy(point->evidence, sanitized, sizeof point->evidence);
    /* Truncation can split a UTF-8 sequence. */
    const char *valid_end = nullptr;
    g_utf8_validate(point->evidence, -1, &valid_end);
    point->evidence[valid_end - point->evidence] = '\0';
}

/*
 * Extends persistent_point to the retries and fallbacks that `process` made after a single fault.
 * Returns false if it made none.
 */
static bool add_retry_rules(struct fault_point *persistent_point,
                            const struct process_result *process, const struct execution *baseline)
{
    bool has_retries = false;
    const struct call_site *fault_site = persistent_point->site;
    for (guint i = 0; i < process->site_usages->len; i++) {
        const struct site_usage *usage = &g_array_index(process->site_usages, struct site_usage, i);
        const struct call_site *site = usage->site;
        if (usage->counters.post_fault_call_count == 0 ||
            site->function->error_channel == ERROR_CHANNEL_NONE)
            continue;
        bool can_replace_call = site->function == fault_site->function ||
                                (call_site_is_compute(site) && call_site_is_compute(fault_site));
        bool is_fallback = can_replace_call && !execution_has_reached_site(baseline, site);
        if (site->key != fault_site->key && !is_fallback)
            continue;
        has_retries = true;
        uint64_t pre_fault_call_count =
            usage->counters.call_count - usage->counters.post_fault_call_count;
        if (site != fault_site)
            fault_point_add_rule(persistent_point, site, pre_fault_call_count + 1);
    }
    return has_retries;
}

static struct execution *run_with_fault(const struct point_evaluator *evaluator,
                                        struct fault_point *point, bool is_control)
{
    point->run_count++;
    return evaluator->run_command(evaluator->run_data, point->rules, is_control);
}

static const struct execution *get_cached_rerun(void *data, enum rerun_kind kind)
{
    struct rerun_cache *cache = data;
    bool is_control = kind == RERUN_CONTROL || kind == RERUN_CONTROL_REPEAT;
    if (!cache->executions[kind])
        cache->executions[kind] = run_with_fault(cache->evaluator, cache->point, is_control);
    return cache->executions[kind];
}

/*
 * Gives `point` the worst verdict of the processes that received the fault. Returns true if
 * persistent_point is not nullptr and needs its own run.
 */
static bool evaluate_fault(const struct point_evaluator *evaluator, struct fault_point *point,
                           struct fault_point *persistent_point)
{
    struct rerun_cache cache = {.evaluator = evaluator, .point = point};
    struct verdict_context context = {point, evaluator->baseline, evaluator->expected_message,
                                      get_cached_rerun, &cache};
    struct execution *execution = run_with_fault(evaluator, point, false);
    struct verdict_result worst =
        execution->unsupported_feature
            ? verdict_result_format(VERDICT_UNSUPPORTED, false,
                                    "needed %s, which the stand-in does not support",
                                    execution->unsupported_feature)
            : verdict_result_format(VERDICT_UNREACHED, false,
                                    "the command did not make this call in the fault run");
    bool has_retries = false;
    for (guint i = 0; i < execution->processes->len && !execution->unsupported_feature; i++) {
        const struct process_result *process = execution->processes->pdata[i];
        if (!process->fault_site)
            continue;
        struct verdict_result result = verdict_decide(&context, process);
        worst = result.verdict > worst.verdict ? result : worst;
        has_retries |=
            persistent_point && add_retry_rules(persistent_point, process, evaluator->baseline);
    }
    set_verdict(point, worst.verdict, worst.evidence);
    point->may_hide_retry = worst.may_hide_retry;
    execution_free(execution);
    for (enum rerun_kind kind = 0; kind < RERUN_COUNT; kind++)
        execution_free(cache.executions[kind]);
    return has_retries;
}

void evaluator_run_point(const struct point_evaluator *evaluator, struct fault_point *point,
                         struct fault_point *persistent_point)
{
    if (evaluate_fault(evaluator, point, persistent_point))
        evaluate_fault(evaluator, persistent_point, nullptr);
    else if (persistent_point)
        set_verdict(persistent_point, point->verdict, point->evidence);
    /* Where retries cannot be counted, the persistent fault shows whether the status is read. */
    if (point->may_hide_retry && persistent_point && persistent_point->verdict != VERDICT_IGNORED)
        set_verdict(
            point, VERDICT_INCONCLUSIVE,
            "the call count at this site varies between runs, so a retry is not detectable");
}
