/* Sums, groups, sorts and names report rows. */
#include "tools/report/row.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "trace/base/hash.h"

const char *const group_key_names[] = {"function", "shape", "site", "range", "kernel", "rank"};

static void add_kernel_variant(struct report_row *row, const struct kernel_list *kernels)
{
    for (size_t i = 0; i < MAX_KERNEL_VARIANTS; i++) {
        if (!row->kernel_variants[i])
            row->kernel_variants[i] = kernels;
        if (row->kernel_variants[i] == kernels)
            return;
    }
}

void row_add_cost(struct call_cost *sum, struct call_cost cost)
{
    sum->flops += cost.flops > 0 ? cost.flops : NAN;
    sum->bytes += cost.bytes > 0 ? cost.bytes : NAN;
}

void row_add_gpu_run(struct report_row *row, uint64_t duration_ns, const struct gpu_run *run,
                     struct call_cost cost)
{
    row->gpu_run_count++;
    row->gpu_ns += duration_ns;
    row->upper_bound_count += run->is_upper_bound;
    row->graph_replay_count += run->replay_number > 0;
    row_add_cost(&row->timed_cost, cost);
    histogram_add(&row->gpu_times, duration_ns);
    add_kernel_variant(row, run->kernels);
}

void row_add(struct report_row *sum, const struct report_row *row)
{
    sum->call_count += row->call_count;
    sum->counted_only_count += row->counted_only_count;
    sum->error_count += row->error_count;
    sum->injected_count += row->injected_count;
    sum->host_timed_count += row->host_timed_count;
    sum->host_ns += row->host_ns;
    sum->gpu_run_count += row->gpu_run_count;
    sum->gpu_ns += row->gpu_ns;
    sum->upper_bound_count += row->upper_bound_count;
    sum->graph_replay_count += row->graph_replay_count;
    sum->untimed_count += row->untimed_count;
    sum->cost.flops += row->cost.flops;
    sum->cost.bytes += row->cost.bytes;
    sum->timed_cost.flops += row->timed_cost.flops;
    sum->timed_cost.bytes += row->timed_cost.bytes;
    histogram_merge(&sum->gpu_times, &row->gpu_times);
    histogram_merge(&sum->host_times, &row->host_times);
    for (size_t i = 0; i < MAX_KERNEL_VARIANTS; i++)
        add_kernel_variant(sum, row->kernel_variants[i]);
}

void row_clear(struct report_row *row)
{
    histogram_clear(&row->gpu_times);
    histogram_clear(&row->host_times);
    g_clear_pointer(&row->source_rows, g_ptr_array_unref);
}

void row_free(void *row)
{
    row_clear(row);
    g_free(row);
}

struct report_row row_copy_labels(const struct report_row *row, unsigned group_keys)
{
    struct report_row copy = {.is_nested = row->is_nested,
                              .function = group_keys & GROUP_BIT(GROUP_BY_FUNCTION) ? row->function
                                                                                    : nullptr};
    for (enum group_key i = 0; i < GROUP_KEY_COUNT; i++)
        copy.labels[i] = group_keys & GROUP_BIT(i) ? row->labels[i] : nullptr;
    return copy;
}

guint row_hash(const void *row)
{
    uint64_t hash = 0;
    for (enum group_key i = 0; i < GROUP_KEY_COUNT; i++)
        hash = hash_combine(hash, (uintptr_t)((const struct report_row *)row)->labels[i]);
    return hash;
}

gboolean row_equal(const void *left, const void *right)
{
    const struct report_row *a = left;
    const struct report_row *b = right;
    return a->is_nested == b->is_nested && memcmp(a->labels, b->labels, sizeof a->labels) == 0;
}

int row_compare_labels(const struct report_row *left, const struct report_row *right)
{
    int order = 0;
    for (enum group_key i = 0; order == 0 && i < GROUP_KEY_COUNT; i++)
        order = strverscmp(left->labels[i] ? left->labels[i] : "",
                           right->labels[i] ? right->labels[i] : "");
    return order;
}

/* Nested calls sort last; otherwise by descending GPU time, host time and call count. */
static int compare_rows_by_cost(const void *left, const void *right)
{
    const struct report_row *a = *(struct report_row *const *)left;
    const struct report_row *b = *(struct report_row *const *)right;
    const uint64_t sort_keys[][2] = {{!a->is_nested, !b->is_nested},
                                     {a->gpu_ns, b->gpu_ns},
                                     {a->host_ns, b->host_ns},
                                     {a->call_count, b->call_count}};
    for (size_t i = 0; i < G_N_ELEMENTS(sort_keys); i++)
        if (sort_keys[i][0] != sort_keys[i][1])
            return sort_keys[i][0] > sort_keys[i][1] ? -1 : 1;
    return row_compare_labels(a, b);
}

GPtrArray *rows_group_by(const GPtrArray *rows, unsigned group_keys)
{
    GPtrArray *grouped_rows = g_ptr_array_new_with_free_func(row_free);
    g_autoptr(GHashTable) by_labels = g_hash_table_new(row_hash, row_equal);
    for (guint i = 0; i < rows->len; i++) {
        struct report_row key = row_copy_labels(rows->pdata[i], group_keys);
        struct report_row *sum = g_hash_table_lookup(by_labels, &key);
        if (!sum) {
            key.source_rows = g_ptr_array_sized_new(1);
            g_hash_table_add(by_labels, sum = g_memdup2(&key, sizeof key));
            g_ptr_array_add(grouped_rows, sum);
        }
        row_add(sum, rows->pdata[i]);
        g_ptr_array_add(sum->source_rows, rows->pdata[i]);
    }
    g_ptr_array_sort(grouped_rows, compare_rows_by_cost);
    return grouped_rows;
}

const char *row_get_gpu_method(const struct report_row *row)
{
    if (row->gpu_run_count == 0)
        return nullptr;
    if (row->upper_bound_count == 0)
        return "kernels";
    return row->upper_bound_count == row->gpu_run_count ? "events" : "mixed";
}

double row_get_tflops(const struct report_row *row)
{
    return row->gpu_ns > 0 ? row->timed_cost.flops / (double)row->gpu_ns / 1000 : NAN;
}

double row_get_gbps(const struct report_row *row)
{
    return row->gpu_ns > 0 ? row->timed_cost.bytes / (double)row->gpu_ns : NAN;
}

void append_row_name(GString *text, const struct report_row *row)
{
    size_t initial_length = text->len;
    for (enum group_key i = 0; i < GROUP_KEY_COUNT; i++) {
        if (!row->labels[i])
            continue;
        g_string_append_printf(text, "%s%s%s", text->len > initial_length ? "  " : "",
                               i == GROUP_BY_RANK ? "rank " : "", row->labels[i]);
        if (i == GROUP_BY_FUNCTION && row->is_nested)
            g_string_append(text, " (nested)");
    }
}

json_t *row_labels_to_json(const struct report_row *row, enum group_key grouping)
{
    const char *label = row->labels[grouping];
    json_t *object = json_pack("{ss?}", "function", row->labels[GROUP_BY_FUNCTION]);
    json_object_set_new(object, group_key_names[grouping],
                        grouping == GROUP_BY_RANK && label
                            ? json_integer(strtol(label, nullptr, 10))
                            : json_pack("s?", label));
    return object;
}
