/* Prints a report as JSON or CSV. */
#include <math.h>

#include "tools/format/table.h"
#include "tools/format/warnings.h"
#include "tools/report/metrics.h"
#include "tools/report/report.h"
#include "tools/report/straggler.h"

static json_t *percentile_to_json(const struct report_row *row, unsigned percent)
{
    return count_to_json(row->gpu_run_count > 0,
                         row->gpu_run_count > 0 ? histogram_get_percentile(&row->gpu_times, percent)
                                                : 0);
}

static json_t *cost_to_json(double sum)
{
    return real_to_json(sum > 0 ? sum : NAN);
}

static json_t *row_to_json(const void *data, const void *context)
{
    const struct report_row *row = data;
    const struct aggregate *aggregate = context;
    json_t *object = row_labels_to_json(row, aggregate->grouping);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"calls", count_to_json(true, row->call_count)},
        {"errors", count_to_json(row->function->category != CATEGORY_PRIVATE, row->error_count)},
        {"host_ns", count_to_json(row->host_timed_count > 0, row->host_ns)},
        {"gpu_ns", count_to_json(row->gpu_run_count > 0, row->gpu_ns)},
        {"gpu_method", json_pack("s?", row_get_gpu_method(row))},
        {"gpu_runs", count_to_json(true, row->gpu_run_count)},
        {"replays", count_to_json(true, row->graph_replay_count)},
        {"untimed", count_to_json(true, row->untimed_count)},
        {"injected", count_to_json(true, row->injected_count)},
        {"counted_only", count_to_json(true, row->counted_only_count)},
        {"nested", json_boolean(row->is_nested)},
        {"gpu_share",
         real_to_json(metric_get_cell(METRIC_GPU_PERCENT, row, &aggregate->total).value / 100)},
        {"gpu_p50_ns", percentile_to_json(row, 50)},
        {"gpu_p90_ns", percentile_to_json(row, 90)},
        {"gpu_p99_ns", percentile_to_json(row, 99)},
        {"flops", cost_to_json(row->cost.flops)},
        {"bytes", cost_to_json(row->cost.bytes)},
        {"tflops", real_to_json(row_get_tflops(row))},
        {"gbps", real_to_json(row_get_gbps(row))},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(object, members[i].key, members[i].value);
    return object;
}

static json_t *excluded_counts_to_json(GHashTable *excluded_counts)
{
    json_t *object = json_object();
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(excluded_counts), (GCompareFunc)g_strcmp0);
    for (const GList *name = names; name; name = name->next)
        json_object_set_new(object, name->data,
                            count_to_json(true, GPOINTER_TO_SIZE(g_hash_table_lookup(
                                                    excluded_counts, name->data))));
    return object;
}

static json_t *non_finite_to_json(const struct read_result *result)
{
    json_t *array = json_array();
    static const char *const origin_names[] = {"call", "unknown", "input"};
    for (enum non_finite_origin origin = 0; origin < ORIGIN_COUNT; origin++) {
        const struct non_finite_output *first = &result->non_finite[origin];
        if (first->call_count > 0)
            json_array_append_new(
                array,
                json_pack("{ss ss si sI sI ss ss? ss ss ss? sb so}", "origin", origin_names[origin],
                          "function", first->function->name, "pid", first->process->pid, "call_id",
                          (json_int_t)first->call_id, "time_ns", (json_int_t)first->time_ns, "site",
                          first->site, "range", first->range, "value",
                          first->is_nan ? "NaN" : "Inf", "element", first->element, "input",
                          first->input, "injected", first->is_injected, "calls",
                          count_to_json(origin == ORIGIN_CALL, first->call_count)));
    }
    return array;
}

void report_print_json(const struct aggregate *aggregate, FILE *out)
{
    const struct read_result *result = aggregate->read_result;
    g_autoptr(GPtrArray) rows = aggregate_get_rows(aggregate, GROUP_BIT(GROUP_BY_FUNCTION) |
                                                                  GROUP_BIT(aggregate->grouping));
    json_auto_t *extra_members = json_pack(
        "{sI so so sb so ss?}", "lost_events", (json_int_t)result->lost_event_count, "non_finite",
        non_finite_to_json(result), "warnings", strings_to_json(result->warnings), "standin",
        result->uses_standin, "excluded", excluded_counts_to_json(aggregate->excluded_counts),
        "gpu_method", row_get_gpu_method(&aggregate->total));
    if (aggregate->grouping == GROUP_BY_RANK)
        json_object_set_new(extra_members, "slowest_rank", straggler_to_json(aggregate));
    json_object_set_new(extra_members, "spans", strings_to_json(result->interval_descriptions));
    table_print_json(&(struct table_data){rows, row_to_json, aggregate}, extra_members, out);
}

void report_print_csv(const struct aggregate *aggregate, FILE *out)
{
    g_autoptr(GPtrArray) rows = aggregate_get_rows(aggregate, GROUP_BIT(GROUP_BY_FUNCTION) |
                                                                  GROUP_BIT(aggregate->grouping));
    json_auto_t *extra_members =
        json_pack("{sb sb}", "standin", aggregate->read_result->uses_standin, "incomplete",
                  result_has_warnings(aggregate->read_result));
    table_print_csv(&(struct table_data){rows, row_to_json, aggregate},
                    &(struct report_row){.function = api_functions}, extra_members, out);
}
