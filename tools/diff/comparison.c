/* Matches the rows of two aggregates, and computes the change and its noise. */
#include "tools/diff/comparison.h"

#include <math.h>

#include "tools/format/warnings.h"

#define SHAPE_KEYS (GROUP_BIT(GROUP_BY_FUNCTION) | GROUP_BIT(GROUP_BY_SHAPE))
/* The noise is this many standard errors. */
#define NOISE_STANDARD_ERRORS 3
/* Each variance includes one assumed deviation of this fraction of the mean, so that a shape with
 * few samples still has noise. */
#define PRIOR_GPU_DEVIATION 0.05
#define PRIOR_HOST_DEVIATION 0.25
enum { MIN_SAMPLES_TO_TRIM = 5 };

unsigned comparison_get_group_keys(enum group_key grouping)
{
    return SHAPE_KEYS | GROUP_BIT(grouping) | AGGREGATE_FOR_DIFF;
}

static const struct histogram *get_histogram(const struct comparison *comparison,
                                             const struct report_row *source)
{
    return comparison->uses_gpu_time ? &source->gpu_times : &source->host_times;
}

static uint64_t get_total_ns(const struct comparison *comparison, const struct report_row *source)
{
    return comparison->uses_gpu_time ? source->gpu_ns : source->host_ns;
}

static bool has_same_timing_method(const struct comparison *comparison, const struct diff_row *row)
{
    const struct report_row *old = &row->sides[DIFF_OLD];
    const struct report_row *new = &row->sides[DIFF_NEW];
    return comparison->aggregates[DIFF_OLD]->read_result->uses_standin ==
               comparison->aggregates[DIFF_NEW]->read_result->uses_standin &&
           (old->upper_bound_count + new->upper_bound_count == 0 ||
            old->upper_bound_count + new->upper_bound_count ==
                old->gpu_run_count + new->gpu_run_count);
}

static void compute_weighted_times(const struct comparison *comparison, struct diff_row *row)
{
    const struct histogram *times[] = {get_histogram(comparison, &row->sides[DIFF_OLD]),
                                       get_histogram(comparison, &row->sides[DIFF_NEW])};
    if (times[DIFF_OLD]->sample_count == 0 || times[DIFF_NEW]->sample_count == 0 ||
        !has_same_timing_method(comparison, row))
        return;
    row->weight = times[DIFF_OLD]->sample_count;
    row->is_upper_bound = row->sides[DIFF_OLD].upper_bound_count > 0;
    for (enum diff_side side = DIFF_OLD; side < DIFF_SIDE_COUNT; side++) {
        /* Trim the slowest 1%: one call that had to load its kernel would dominate the mean. */
        uint64_t count = times[side]->sample_count;
        count -= count >= MIN_SAMPLES_TO_TRIM ? (count + 99) / 100 : 0;
        struct histogram_moments moments = histogram_get_moments(times[side], count);
        double prior_deviation =
            moments.mean * (comparison->uses_gpu_time ? PRIOR_GPU_DEVIATION : PRIOR_HOST_DEVIATION);
        double scale = (double)row->weight / (double)count;
        row->weighted_ns[side] = moments.mean * (double)row->weight;
        row->variance +=
            (moments.sum_squared_deviations + prior_deviation * prior_deviation) * scale * scale;
    }
}

static void add_diff_row(struct diff_row *sum, const struct diff_row *row)
{
    for (enum diff_side side = DIFF_OLD; side < DIFF_SIDE_COUNT; side++) {
        row_add(&sum->sides[side], &row->sides[side]);
        sum->weighted_ns[side] += row->weighted_ns[side];
    }
    sum->weight += row->weight;
    sum->variance += row->variance;
    sum->is_upper_bound |= row->is_upper_bound;
}

static void clear_diff_row(struct diff_row *row)
{
    row_clear(&row->sides[DIFF_OLD]);
    row_clear(&row->sides[DIFF_NEW]);
}

static void free_diff_row(void *row)
{
    clear_diff_row(row);
    g_free(row);
}

/* A struct diff_row begins with a struct report_row, so row_hash() and row_equal() accept it. */
static struct diff_row *find_or_add_row(const struct report_row *source, unsigned group_keys,
                                        GHashTable *by_labels, GPtrArray *rows)
{
    struct report_row labels = row_copy_labels(source, group_keys);
    struct diff_row *row = g_hash_table_lookup(by_labels, &labels);
    if (!row) {
        row = g_memdup2(&(struct diff_row){.sides = {labels, labels}}, sizeof *row);
        g_hash_table_add(by_labels, row);
        g_ptr_array_add(rows, row);
    }
    return row;
}

static int compare_by_change_descending(const void *left, const void *right)
{
    const struct diff_row *pair[] = {*(struct diff_row *const *)left,
                                     *(struct diff_row *const *)right};
    double sort_keys[2][3];
    for (size_t i = 0; i < 2; i++) {
        const struct report_row *sides = pair[i]->sides;
        sort_keys[i][0] = fabs(pair[i]->weighted_ns[DIFF_NEW] - pair[i]->weighted_ns[DIFF_OLD]);
        sort_keys[i][1] = (double)(sides[DIFF_OLD].gpu_ns + sides[DIFF_NEW].gpu_ns);
        sort_keys[i][2] = (double)(sides[DIFF_OLD].host_ns + sides[DIFF_NEW].host_ns);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(*sort_keys); i++)
        if (sort_keys[0][i] != sort_keys[1][i])
            return sort_keys[0][i] > sort_keys[1][i] ? -1 : 1;
    return row_compare_labels(pair[0]->sides, pair[1]->sides);
}

static GPtrArray *match_rows(const struct comparison *comparison, unsigned group_keys)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(free_diff_row);
    g_autoptr(GHashTable) by_labels = g_hash_table_new(row_hash, row_equal);
    for (enum diff_side side = DIFF_OLD; side < DIFF_SIDE_COUNT; side++) {
        const struct aggregate *aggregate = comparison->aggregates[side];
        const GPtrArray *groups = aggregate_get_groups(aggregate, group_keys);
        for (guint i = 0; i < groups->len; i++) {
            const struct report_row *group = groups->pdata[i];
            if (!group->is_nested && api_uses_gpu(group->function))
                row_add(&find_or_add_row(group, group_keys, by_labels, rows)->sides[side], group);
        }
    }
    /* The overflow row mixes shapes, so it is not comparable. */
    for (guint i = 0; i < rows->len; i++) {
        struct diff_row *row = rows->pdata[i];
        if (g_strcmp0(row->sides->labels[GROUP_BY_SHAPE], OVERFLOW_NAME) != 0)
            compute_weighted_times(comparison, row);
    }
    g_ptr_array_sort(rows, compare_by_change_descending);
    return rows;
}

static GPtrArray *match_and_regroup_rows(const struct comparison *comparison, unsigned group_keys)
{
    g_autoptr(GPtrArray) shape_rows = match_rows(comparison, group_keys | SHAPE_KEYS);
    GPtrArray *rows = g_ptr_array_new_with_free_func(free_diff_row);
    g_autoptr(GHashTable) by_labels = g_hash_table_new(row_hash, row_equal);
    for (guint i = 0; i < shape_rows->len; i++)
        add_diff_row(find_or_add_row(shape_rows->pdata[i], group_keys, by_labels, rows),
                     shape_rows->pdata[i]);
    g_ptr_array_sort(rows, compare_by_change_descending);
    return rows;
}

struct comparison *comparison_new(const struct aggregate *old, const struct aggregate *new,
                                  enum group_key grouping)
{
    struct comparison *comparison = g_new0(struct comparison, 1);
    comparison->grouping = grouping;
    comparison->aggregates[DIFF_OLD] = old;
    comparison->aggregates[DIFF_NEW] = new;
    comparison->uses_gpu_time = old->total.gpu_run_count + new->total.gpu_run_count > 0;
    comparison->shape_rows = match_rows(comparison, SHAPE_KEYS);
    comparison->rows = grouping == GROUP_BY_SHAPE
                           ? g_ptr_array_ref(comparison->shape_rows)
                           : match_and_regroup_rows(comparison, GROUP_BIT(GROUP_BY_FUNCTION) |
                                                                    GROUP_BIT(grouping));
    /* Sum shape_rows, so that the total does not depend on grouping. */
    for (guint i = 0; i < comparison->shape_rows->len; i++) {
        const struct diff_row *row = comparison->shape_rows->pdata[i];
        add_diff_row(&comparison->total, row);
        for (enum diff_side side = DIFF_OLD; row->weight == 0 && side < DIFF_SIDE_COUNT; side++)
            comparison->not_compared_ns[side] += get_total_ns(comparison, &row->sides[side]);
    }
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    g_ptr_array_unref(comparison->rows);
    g_ptr_array_unref(comparison->shape_rows);
    clear_diff_row(&comparison->total);
    g_free(comparison);
}

double diff_row_get_mean_ns(const struct comparison *comparison, const struct diff_row *row,
                            enum diff_side side)
{
    if (row->weight > 0)
        return row->weighted_ns[side] / (double)row->weight;
    const struct histogram *times = get_histogram(comparison, &row->sides[side]);
    return times->sample_count > 0 ? histogram_get_moments(times, times->sample_count).mean : NAN;
}

double diff_row_get_change_percent(const struct diff_row *row)
{
    const double *weighted_ns = row->weighted_ns;
    return weighted_ns[DIFF_OLD] > 0
               ? 100 * (weighted_ns[DIFF_NEW] - weighted_ns[DIFF_OLD]) / weighted_ns[DIFF_OLD]
               : NAN;
}

double diff_row_get_noise_percent(const struct diff_row *row)
{
    double old_ns = row->weighted_ns[DIFF_OLD];
    return old_ns > 0 ? 100 * NOISE_STANDARD_ERRORS * sqrt(row->variance) / old_ns : NAN;
}

bool diff_row_is_significant(const struct diff_row *row)
{
    return fabs(diff_row_get_change_percent(row)) > diff_row_get_noise_percent(row);
}

const char *diff_row_get_skip_reason(const struct comparison *comparison,
                                     const struct diff_row *row)
{
    const struct report_row *old = &row->sides[DIFF_OLD];
    const struct report_row *new = &row->sides[DIFF_NEW];
    if (row->weight > 0)
        return nullptr;
    if (new->call_count + new->graph_replay_count == 0)
        return "only in OLD";
    if (old->call_count + old->graph_replay_count == 0)
        return "only in NEW";
    if (get_histogram(comparison, old)->sample_count == 0 ||
        get_histogram(comparison, new)->sample_count == 0)
        return "not timed in both";
    return has_same_timing_method(comparison, row) ? "no shape in common" : "not timed alike";
}

bool diff_row_has_kernel_change(const struct diff_row *row)
{
    g_autofree char *old = diff_row_format_kernels(row, DIFF_OLD);
    g_autofree char *new = diff_row_format_kernels(row, DIFF_NEW);
    return old && new && !g_str_equal(old, new);
}

char *diff_row_format_kernels(const struct diff_row *row, enum diff_side side)
{
    const struct kernel_list *const *variants = row->sides[side].kernel_variants;
    g_autoptr(GList) names = nullptr;
    for (size_t i = 0; i < MAX_KERNEL_VARIANTS && variants[i]; i++)
        names =
            g_list_insert_sorted(names, (char *)variants[i]->joined_names, (GCompareFunc)g_strcmp0);
    if (!names)
        return nullptr;
    GString *text = g_string_new(names->data);
    for (const GList *name = names->next; name; name = name->next)
        g_string_append(g_string_append(text, " or "), name->data);
    return g_string_free(text, FALSE);
}

/* True if the trace times the computation itself, on a GPU or on the CPU stand-in. */
static bool has_execution_times(const struct aggregate *aggregate)
{
    return aggregate->read_result->uses_standin || aggregate->total.gpu_run_count > 0;
}

double comparison_get_outside_ns(const struct comparison *comparison, enum diff_side side)
{
    const struct aggregate *aggregate = comparison->aggregates[side];
    return aggregate->coverage.elapsed_ns > 0 && has_execution_times(aggregate)
               ? (double)(aggregate->coverage.elapsed_ns - aggregate->coverage.covered_ns)
               : NAN;
}

GPtrArray *comparison_get_warnings(const struct comparison *comparison)
{
    const struct aggregate *old = comparison->aggregates[DIFF_OLD];
    const struct aggregate *new = comparison->aggregates[DIFF_NEW];
    GPtrArray *warnings = warnings_new();
    if (old->total.upper_bound_count + new->total.upper_bound_count > 0)
        g_ptr_array_add(warnings, g_strdup(UPPER_BOUND_WARNING));
    if (comparison->total.weight > 0 && !has_execution_times(old))
        g_ptr_array_add(warnings,
                        g_strdup("Warning: Neither trace has GPU times. Host time is only "
                                 "how long a call takes to queue its work."));
    warnings_add_from_result(warnings, old->read_result, "OLD: ");
    warnings_add_from_result(warnings, new->read_result, "NEW: ");
    return warnings;
}
