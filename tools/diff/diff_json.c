/* Prints a comparison as JSON or CSV. */
#include <math.h>

#include "tools/diff/diff.h"
#include "tools/format/table.h"
#include "tools/format/warnings.h"

static const char *const side_names[] = {"old", "new"};

static void set_side_member(json_t *object, enum diff_side side, const char *key, json_t *value)
{
    g_autofree char *name = g_strconcat(side_names[side], "_", key, nullptr);
    json_object_set_new(object, name, value);
}

static json_t *metrics_to_json(const struct comparison *comparison, const struct diff_row *row)
{
    json_t *object = json_object();
    for (enum diff_side side = DIFF_OLD; side < DIFF_SIDE_COUNT; side++) {
        const struct report_row *side_row = &row->sides[side];
        set_side_member(object, side, "calls",
                        count_to_json(true, side_row->call_count + side_row->graph_replay_count));
        set_side_member(object, side, "errors", count_to_json(true, side_row->error_count));
        set_side_member(object, side, "each_ns",
                        real_to_json(diff_row_get_mean_ns(comparison, row, side)));
        set_side_member(object, side, "weighted_ns",
                        real_to_json(row->weight > 0 ? row->weighted_ns[side] : NAN));
        set_side_member(object, side, "gpu_method", json_pack("s?", row_get_gpu_method(side_row)));
    }
    json_object_update_new(object,
                           json_pack("{so so sb ss?}", "change_percent",
                                     real_to_json(diff_row_get_change_percent(row)),
                                     "noise_percent", real_to_json(diff_row_get_noise_percent(row)),
                                     "beyond_noise", diff_row_is_significant(row), "not_compared",
                                     diff_row_get_skip_reason(comparison, row)));
    return object;
}

static json_t *row_to_json(const void *data, const void *context)
{
    const struct diff_row *row = data;
    const struct comparison *comparison = context;
    json_t *object = row_labels_to_json(row->sides, comparison->grouping);
    json_object_update_new(object, metrics_to_json(comparison, row));
    for (enum diff_side side = DIFF_OLD; side < DIFF_SIDE_COUNT; side++) {
        g_autofree char *kernels = diff_row_format_kernels(row, side);
        set_side_member(object, side, "kernels", json_pack("s?", kernels));
    }
    return object;
}

static json_t *get_common_members(const struct comparison *comparison)
{
    const struct read_result *old = comparison->aggregates[DIFF_OLD]->read_result;
    const struct read_result *new = comparison->aggregates[DIFF_NEW]->read_result;
    return json_pack("{ss sb sb}", "time", comparison->uses_gpu_time ? "gpu" : "host", "standin",
                     old->uses_standin || new->uses_standin, "incomplete",
                     result_has_warnings(old) || result_has_warnings(new));
}

void diff_print_json(const struct comparison *comparison, FILE *out)
{
    json_auto_t *extra_members = get_common_members(comparison);
    json_object_set_new(extra_members, "total", metrics_to_json(comparison, &comparison->total));
    for (enum diff_side side = DIFF_OLD; side < DIFF_SIDE_COUNT; side++) {
        const struct aggregate *aggregate = comparison->aggregates[side];
        json_object_set_new(
            extra_members, side_names[side],
            json_pack(
                "{so so sI sI sb}", "span_ns",
                count_to_json(aggregate->coverage.elapsed_ns > 0, aggregate->coverage.elapsed_ns),
                "outside_ns", real_to_json(comparison_get_outside_ns(comparison, side)),
                "not_compared_ns", (json_int_t)comparison->not_compared_ns[side], "lost_events",
                (json_int_t)aggregate->read_result->lost_event_count, "standin",
                aggregate->read_result->uses_standin));
    }
    g_autoptr(GPtrArray) warnings = comparison_get_warnings(comparison);
    json_object_set_new(extra_members, "warnings", strings_to_json(warnings));
    table_print_json(&(struct table_data){comparison->rows, row_to_json, comparison}, extra_members,
                     out);
}

void diff_print_csv(const struct comparison *comparison, FILE *out)
{
    json_auto_t *extra_members = get_common_members(comparison);
    table_print_csv(&(struct table_data){comparison->rows, row_to_json, comparison},
                    &comparison->total, extra_members, out);
}
