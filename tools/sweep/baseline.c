/* Turns the baseline run's failures and limits into error messages and warnings. */
#include "tools/sweep/baseline.h"

#include <inttypes.h>

#include "tools/common/message.h"

enum { MAX_LOGGED_LINES = 10 };

bool baseline_validate(const struct execution *baseline, bool uses_standin)
{
    if (!baseline->timed_out && baseline->exit_status == 0)
        return true;
    if (baseline->unsupported_feature)
        log_message("cannot sweep with --standin: the command needs %s, which the stand-in does "
                    "not support.",
                    baseline->unsupported_feature);
    else if (baseline->timed_out)
        log_message("the command exceeds --timeout even without faults.");
    else
        log_message("the command already fails without faults, with status %d.",
                    baseline->exit_status);
    const GPtrArray *lines = baseline->output->items;
    for (guint i = lines->len - MIN(lines->len, MAX_LOGGED_LINES); i < lines->len; i++)
        log_message("  | %s", ((const struct output_line *)lines->pdata[i])->text);
    if (!uses_standin && !baseline->timed_out)
        log_message(STANDIN_HINT);
    return false;
}

/* The command succeeded, so it recovered from these failures or ignored them. */
static void add_failed_call_warnings(GPtrArray *warnings, const struct process_result *process,
                                     GHashTable *reported_site_keys)
{
    for (guint i = 0; i < process->site_usages->len; i++) {
        const struct site_usage *usage = &g_array_index(process->site_usages, struct site_usage, i);
        const struct api_function *function = usage->site->function;
        if (!usage->counters.last_failure_status || !api_uses_gpu(function) ||
            !g_hash_table_add(reported_site_keys, (void *)usage->site->key))
            continue;
        const char *status =
            api_get_label(api_get_status_enum(function), usage->counters.last_failure_status);
        g_ptr_array_add(
            warnings,
            g_strdup_printf("%s at %s returned %s even without faults%s. Run `blastrace record` "
                            "and `blastrace check` to find the cause.",
                            function->name, usage->site->location, status ? status : "an error",
                            usage->counters.first_eligible_call ? "" : ", so it was not swept"));
    }
}

static void add_hidden_caller_warning(GPtrArray *warnings, const struct execution *baseline,
                                      const struct fault_point *point)
{
    if (point->kind != FAULT_ONCE || !point->site->has_hidden_callers)
        return;
    uint64_t call_count = 0;
    for (guint i = 0; i < baseline->processes->len; i++)
        call_count = MAX(call_count,
                         process_result_get_call_count(baseline->processes->pdata[i], point->site));
    if (call_count > 1)
        g_ptr_array_add(
            warnings,
            g_strdup_printf("C++ standard library frames hide the callers of the %" PRIu64
                            " calls of %s at %s, so they count as one site. Use "
                            "--points call to fail each call.",
                            call_count, point->site->function->name, point->site->location));
}

GPtrArray *baseline_collect_warnings(const struct execution *baseline,
                                     const struct fault_points *points)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < baseline->warnings->len; i++)
        g_ptr_array_add(warnings, sanitize_text(baseline->warnings->pdata[i]));
    g_autoptr(GHashTable) reported_site_keys = g_hash_table_new(nullptr, nullptr);
    bool has_too_many_sites = false;
    for (guint i = 0; i < baseline->processes->len; i++) {
        const struct process_result *process = baseline->processes->pdata[i];
        add_failed_call_warnings(warnings, process, reported_site_keys);
        has_too_many_sites |= process->has_too_many_sites;
    }
    for (size_t i = 0; i < points->count && !points->is_per_call; i++)
        add_hidden_caller_warning(warnings, baseline, &points->items[i]);
    if (has_too_many_sites)
        g_ptr_array_add(warnings, g_strdup_printf("A process exceeds the limit of %d call sites or "
                                                  "%d modules; the remaining sites were not swept.",
                                                  MAX_PROFILE_SITES, MAX_PROFILE_MODULES));
    if (points->omitted_call_count > 0) {
        g_autofree char *omitted_calls = format_count(points->omitted_call_count, "later call");
        g_ptr_array_add(warnings, g_strdup_printf("The sweep is limited to %d calls and omitted "
                                                  "%s. Use --only to select other calls.",
                                                  MAX_SWEPT_CALLS, omitted_calls));
    }
    return warnings;
}
