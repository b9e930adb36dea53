/* Compares traced and replayed times, and formats a row for each plan entry. */
#include "tools/replay/output.h"

#include <math.h>

#include "tools/common/message.h"
#include "tools/format/table.h"
#include "tools/format/warnings.h"
#include "tools/replay/labels.h"
#include "trace/api/operands.h"

static const struct table_column columns[] = {
    CALLS_COLUMN,
    {.title = "TRACED", .format = CELL_DURATION},
    {.title = "REPLAYED", .format = CELL_DURATION},
    CHANGE_COLUMN,
    TFLOPS_COLUMN,
};

/* Times from different sources include different overheads. */
static bool is_comparable(const struct plan_entry *entry)
{
    return call_timing_get_source(&entry->traced) == call_timing_get_source(&entry->replayed) &&
           call_timing_get_median_ns(&entry->traced) > 0;
}

static double compute_change_percent(double traced_ns, double replayed_ns)
{
    return 100 * (replayed_ns - traced_ns) / traced_ns;
}

static double get_change_percent(const struct plan_entry *entry)
{
    return is_comparable(entry)
               ? compute_change_percent((double)call_timing_get_median_ns(&entry->traced),
                                        (double)call_timing_get_median_ns(&entry->replayed))
               : NAN;
}

static bool is_upper_bound(const struct call_timing *timing)
{
    return call_timing_get_source(timing) == TIMING_SOURCE_EVENTS ||
           call_timing_get_source(timing) == TIMING_SOURCE_WALL_CLOCK;
}

static double get_replayed_tflops(const struct plan_entry *entry)
{
    double flops = entry->timed_run_count > 0 ? call_count_flops(&entry->replay_call.call) : 0;
    return flops > 0 && !is_upper_bound(&entry->replayed)
               ? flops / (double)call_timing_get_median_ns(&entry->replayed) / 1000
               : NAN;
}

static GPtrArray *collect_warnings(const struct replay_plan *plan)
{
    GPtrArray *warnings = warnings_new();
    warnings_add_from_result(warnings, plan->trace_result, "Trace: ");
    if (plan->replay_result)
        warnings_add_from_result(warnings, plan->replay_result, "Replay: ");
    else if (plan->uses_standin)
        g_ptr_array_add(warnings, g_strdup("Replay: " STANDIN_WARNING));
    uint64_t default_scalar_call_count = 0;
    for (guint i = 0; i < plan->entries->len; i++) {
        const struct plan_entry *entry = plan->entries->pdata[i];
        default_scalar_call_count +=
            entry->has_default_scalars && entry->timed_run_count > 0 ? entry->call_count : 0;
    }
    g_autofree char *calls = format_count(default_scalar_call_count, "call");
    if (default_scalar_call_count > 0)
        g_ptr_array_add(
            warnings,
            g_strdup_printf("alpha or beta is not in the trace for %s, so the value 1 was used.",
                            calls));
    return warnings;
}

void replay_log_warnings(const struct replay_plan *plan)
{
    g_autoptr(GPtrArray) warnings = collect_warnings(plan);
    warnings_log(warnings);
}

static struct table_cell make_duration_cell(const struct call_timing *timing)
{
    uint64_t median_ns = call_timing_get_median_ns(timing);
    return (struct table_cell){median_ns > 0 ? (double)median_ns : NAN, is_upper_bound(timing)};
}

/* The sums over the comparable entries. */
struct replay_total {
    uint64_t call_count;
    double traced_ns;
    double replayed_ns;
    bool is_upper_bound;
};

static void add_entry_row(struct text_table *table, const struct plan_entry *entry,
                          const char *label, struct replay_total *total)
{
    const struct call_timing *traced = &entry->traced;
    const struct call_timing *replayed = &entry->replayed;
    bool has_other_kernels =
        traced->kernels && replayed->kernels && traced->kernels != replayed->kernels;
    bool has_failed = entry->replay_call.call.status != 0 || entry->dev_info != 0;
    g_autofree char *annotated_label =
        g_strconcat(label, has_other_kernels ? " (other kernels)" : "",
                    has_failed ? " (failed in the trace)" : "", nullptr);
    struct table_cell cells[] = {
        {(double)entry->call_count, false},  make_duration_cell(traced),
        make_duration_cell(replayed),        {get_change_percent(entry), is_upper_bound(traced)},
        {get_replayed_tflops(entry), false},
    };
    table_add_row(table, cells, annotated_label);
    if (!is_comparable(entry))
        return;
    total->call_count += entry->call_count;
    total->traced_ns += (double)entry->call_count * (double)call_timing_get_median_ns(traced);
    total->replayed_ns += (double)entry->call_count * (double)call_timing_get_median_ns(replayed);
    total->is_upper_bound |= is_upper_bound(traced);
}

static void add_total_row(struct text_table *table, const struct replay_total *total)
{
    struct table_cell cells[] = {
        {(double)total->call_count, false},
        {total->traced_ns, total->is_upper_bound},
        {total->replayed_ns, total->is_upper_bound},
        {compute_change_percent(total->traced_ns, total->replayed_ns), total->is_upper_bound},
        {NAN, false},
    };
    table_add_row(table, cells, "total of the calls with both times");
}

static void print_timed_entries(const struct replay_plan *plan, const GPtrArray *labels, FILE *out)
{
    struct text_table *table = table_new(columns, G_N_ELEMENTS(columns), "FUNCTION AND SHAPE");
    struct replay_total total = {};
    for (guint i = 0; i < plan->entries->len; i++) {
        const struct plan_entry *entry = plan->entries->pdata[i];
        if (entry->timed_run_count > 0)
            add_entry_row(table, entry, labels->pdata[i], &total);
    }
    if (total.call_count > 0)
        add_total_row(table, &total);
    if (table_get_row_count(table) == 0)
        fputs("No call was timed.\n", out);
    table_print_text(table, out);
    table_free(table);
}

static void print_untimed_entries(const struct replay_plan *plan, const GPtrArray *labels,
                                  bool lists_failures, FILE *out)
{
    const char *title = lists_failures ? "\nFailed:\n" : "\nSkipped:\n";
    for (guint i = 0; i < plan->entries->len; i++) {
        const struct plan_entry *entry = plan->entries->pdata[i];
        const char *reason = lists_failures ? entry->failure_reason : entry->skip_reason;
        if (!reason)
            continue;
        g_autofree char *calls = format_count(entry->call_count, "call");
        fprintf(out, "%s  %s (%s): %s%s.\n", title, (const char *)labels->pdata[i], calls, reason,
                entry->fails_as_traced ? ", as in the trace" : "");
        title = "";
    }
}

static void add_machine_description(GPtrArray *warnings, const char *verb,
                                    const struct read_result *result)
{
    if (!result || result->uses_standin)
        return;
    g_autofree char *gpus = JOIN_PROCESS_FIELD(result, gpus);
    g_autofree char *libraries = JOIN_PROCESS_FIELD(result, libraries);
    if (*gpus || *libraries)
        g_ptr_array_add(warnings, g_strconcat(verb, *gpus ? " on " : "", gpus,
                                              *libraries ? " with " : "", libraries, ".", nullptr));
}

void replay_print_table(const struct replay_plan *plan, FILE *out)
{
    g_autoptr(GPtrArray) labels = replay_plan_format_labels(plan);
    print_timed_entries(plan, labels, out);
    print_untimed_entries(plan, labels, true, out);
    print_untimed_entries(plan, labels, false, out);

    unsigned source_mask = 0;
    for (guint i = 0; i < plan->entries->len; i++) {
        const struct plan_entry *entry = plan->entries->pdata[i];
        if (entry->timed_run_count > 0)
            source_mask |= 1U << call_timing_get_source(&entry->traced) |
                           1U << call_timing_get_source(&entry->replayed);
    }
    g_autoptr(GPtrArray) warnings = warnings_new();
    if (source_mask & 1U << TIMING_SOURCE_EVENTS)
        g_ptr_array_add(warnings, g_strdup(UPPER_BOUND_WARNING));
    if (source_mask & 1U << TIMING_SOURCE_WALL_CLOCK)
        g_ptr_array_add(
            warnings,
            g_strdup("Replayed times marked <= are wall-clock times that include "
                     "cudaDeviceSynchronize. Under `record`, the exact times are in its trace."));
    add_machine_description(warnings, "Traced", plan->trace_result);
    add_machine_description(warnings, "Replayed", plan->replay_result);
    g_ptr_array_extend_and_steal(warnings, collect_warnings(plan));
    warnings_print(warnings, out);
}

static void add_timing_members(json_t *object, const char *prefix, const struct call_timing *timing)
{
    static const char *const methods[] = {nullptr, "kernels", "events", "standin", "wall"};
    json_auto_t *members =
        json_pack("{so ss? ss?}", "ns",
                  count_to_json(call_timing_get_source(timing) != TIMING_SOURCE_NONE,
                                call_timing_get_median_ns(timing)),
                  "method", methods[call_timing_get_source(timing)], "kernels",
                  timing->kernels ? timing->kernels->joined_names : nullptr);
    for (void *member = json_object_iter(members); member;
         member = json_object_iter_next(members, member)) {
        g_autofree char *key = g_strconcat(prefix, json_object_iter_key(member), nullptr);
        json_object_set(object, key, json_object_iter_value(member));
    }
}

static json_t *entry_to_json(const void *row, const void *)
{
    const struct plan_entry *entry = row;
    g_autofree char *shape = plan_entry_format_shape(entry);
    g_auto(GStrv) detail_items = plan_entry_format_details(entry);
    g_autofree char *details = g_strjoinv(" ", detail_items);
    json_t *object =
        json_pack("{ss ss? ss sI sI}", "function", entry->replay_call.call.function->name, "shape",
                  shape, "details", details, "calls", (json_int_t)entry->call_count, "runs",
                  (json_int_t)entry->timed_run_count);
    add_timing_members(object, "traced_", &entry->traced);
    add_timing_members(object, "replayed_", &entry->replayed);
    json_object_update_new(object, json_pack("{so so ss? ss?}", "change_percent",
                                             real_to_json(get_change_percent(entry)), "tflops",
                                             real_to_json(get_replayed_tflops(entry)), "skipped",
                                             entry->skip_reason, "failure", entry->failure_reason));
    return object;
}

void replay_print_data(const struct replay_plan *plan, bool as_csv, FILE *out)
{
    struct table_data rows = {plan->entries, entry_to_json, nullptr};
    json_auto_t *extra_members =
        json_pack("{sb sb}", "standin", plan->trace_result->uses_standin || plan->uses_standin,
                  "incomplete", result_has_warnings(plan->trace_result));
    if (as_csv) {
        struct plan_entry sample = {
            .replay_call.call = {.function = api_functions, .unread_mask = UINT64_MAX}};
        table_print_csv(&rows, &sample, extra_members, out);
        return;
    }
    g_autoptr(GPtrArray) warnings = collect_warnings(plan);
    json_object_set_new(extra_members, "warnings", strings_to_json(warnings));
    table_print_json(&rows, extra_members, out);
}
