/* Finds the slowest rank, and the shapes in which it differs from the median rank. */
#include "tools/report/straggler.h"

#include <math.h>
#include <stdlib.h>

#include "tools/common/message.h"
#include "tools/format/table.h"

/* A rank within this percentage of the median is not a straggler. */
enum { TOLERANCE_PERCENT = 5 };
enum { MAX_LISTED_SHAPES = 6 };
enum rank_role { SLOWEST_RANK, MEDIAN_RANK, RANK_ROLE_COUNT };

struct rank_total {
    const char *rank; /* the interned label of GROUP_BY_RANK */
    uint64_t time_ns[TIME_SOURCE_COUNT];
};

struct shape_difference {
    const char *function;
    const char *shape;
    uint64_t call_counts[RANK_ROLE_COUNT];
    uint64_t time_ns[RANK_ROLE_COUNT];
};

struct rank_comparison {
    enum time_source time_source;
    bool uses_upper_bound;
    const char *ranks[RANK_ROLE_COUNT];
    uint64_t time_ns[RANK_ROLE_COUNT];
    GPtrArray *differences; /* the largest first; nullptr with fewer than two ranks */
};

/* Excludes setup calls: creating a handle takes a long time, which varies between ranks. */
static bool counts_toward_rank_time(const struct shape_total *shape_total)
{
    const struct report_row *group = shape_total->group;
    return group->labels[GROUP_BY_RANK] && !group->is_nested && api_uses_gpu(group->function);
}

static int32_t parse_rank(const char *rank)
{
    return (int32_t)strtol(rank, nullptr, 10);
}

static int compare_rank_totals(const void *left, const void *right, void *time_source)
{
    const struct rank_total *a = *(struct rank_total *const *)left;
    const struct rank_total *b = *(struct rank_total *const *)right;
    enum time_source source = *(enum time_source *)time_source;
    if (a->time_ns[source] != b->time_ns[source])
        return a->time_ns[source] < b->time_ns[source] ? -1 : 1;
    return parse_rank(a->rank) - parse_rank(b->rank);
}

static GPtrArray *sum_time_by_rank(const struct aggregate *aggregate)
{
    GPtrArray *rank_totals = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_rank = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < aggregate->shape_totals->len; i++) {
        const struct shape_total *shape_total = aggregate->shape_totals->pdata[i];
        if (!counts_toward_rank_time(shape_total))
            continue;
        const char *rank = shape_total->group->labels[GROUP_BY_RANK];
        struct rank_total *rank_total = g_hash_table_lookup(by_rank, rank);
        if (!rank_total) {
            g_ptr_array_add(rank_totals, rank_total = g_memdup2(&(struct rank_total){.rank = rank},
                                                                sizeof *rank_total));
            g_hash_table_insert(by_rank, (char *)rank, rank_total);
        }
        for (enum time_source time_source = 0; time_source < TIME_SOURCE_COUNT; time_source++)
            rank_total->time_ns[time_source] += shape_total->time_ns[time_source];
    }
    return rank_totals;
}

static uint64_t get_absolute_difference(const uint64_t time_ns[RANK_ROLE_COUNT])
{
    return MAX(time_ns[SLOWEST_RANK], time_ns[MEDIAN_RANK]) -
           MIN(time_ns[SLOWEST_RANK], time_ns[MEDIAN_RANK]);
}

static int compare_differences_descending(const void *left, const void *right)
{
    uint64_t a = get_absolute_difference((*(struct shape_difference *const *)left)->time_ns);
    uint64_t b = get_absolute_difference((*(struct shape_difference *const *)right)->time_ns);
    return (a < b) - (a > b);
}

static GPtrArray *compute_shape_differences(const struct aggregate *aggregate,
                                            const struct rank_comparison *comparison)
{
    GPtrArray *differences = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = 0; i < aggregate->shape_totals->len; i++) {
        const struct shape_total *shape_total = aggregate->shape_totals->pdata[i];
        const char *const *labels = shape_total->group->labels;
        enum rank_role role =
            labels[GROUP_BY_RANK] == comparison->ranks[SLOWEST_RANK] ? SLOWEST_RANK : MEDIAN_RANK;
        if (!counts_toward_rank_time(shape_total) ||
            labels[GROUP_BY_RANK] != comparison->ranks[role])
            continue;
        /* An overflow may have merged the shapes of only one rank, so ignore shapes. */
        const char *shape = aggregate->has_shape_overflow ? nullptr : shape_total->shape;
        g_autofree char *name = g_strconcat(labels[GROUP_BY_FUNCTION], " ", shape, nullptr);
        struct shape_difference *difference = g_hash_table_lookup(by_name, name);
        if (!difference) {
            difference = g_new(struct shape_difference, 1);
            *difference =
                (struct shape_difference){.function = labels[GROUP_BY_FUNCTION], .shape = shape};
            g_ptr_array_add(differences, difference);
            g_hash_table_insert(by_name, g_steal_pointer(&name), difference);
        }
        difference->call_counts[role] += shape_total->call_count;
        difference->time_ns[role] += shape_total->time_ns[comparison->time_source];
    }
    g_ptr_array_sort(differences, compare_differences_descending);
    return differences;
}

static struct rank_comparison compare_ranks(const struct aggregate *aggregate)
{
    struct rank_comparison comparison = {.time_source = TIME_SOURCE_GPU};
    g_autoptr(GPtrArray) rank_totals = sum_time_by_rank(aggregate);
    if (rank_totals->len < 2)
        return comparison;
    for (guint i = 0; i < rank_totals->len; i++)
        if (((const struct rank_total *)rank_totals->pdata[i])->time_ns[TIME_SOURCE_GPU] == 0)
            comparison.time_source = TIME_SOURCE_HOST;
    g_ptr_array_sort_with_data(rank_totals, compare_rank_totals, &comparison.time_source);
    const struct rank_total *selected_totals[] = {rank_totals->pdata[rank_totals->len - 1],
                                                  rank_totals->pdata[(rank_totals->len - 1) / 2]};
    for (enum rank_role role = 0; role < RANK_ROLE_COUNT; role++) {
        comparison.ranks[role] = selected_totals[role]->rank;
        comparison.time_ns[role] = selected_totals[role]->time_ns[comparison.time_source];
    }
    comparison.uses_upper_bound =
        comparison.time_source == TIME_SOURCE_GPU && aggregate->total.upper_bound_count > 0;
    comparison.differences = compute_shape_differences(aggregate, &comparison);
    return comparison;
}

static bool is_straggler(const struct rank_comparison *comparison)
{
    return 100 * (double)get_absolute_difference(comparison->time_ns) >
           TOLERANCE_PERCENT * (double)comparison->time_ns[MEDIAN_RANK];
}

static const char *find_rank_host(const struct aggregate *aggregate, const char *rank)
{
    const GPtrArray *processes = aggregate->read_result->processes;
    for (guint i = 0; i < processes->len; i++)
        if (((const struct traced_process *)processes->pdata[i])->rank == parse_rank(rank))
            return ((const struct traced_process *)processes->pdata[i])->host;
    return "";
}

/* A sum over several shapes has no function, and no meaningful mean. */
static double get_mean_ns(const struct shape_difference *difference, enum rank_role role)
{
    if (!difference->function || difference->call_counts[role] == 0)
        return NAN;
    return trunc((double)difference->time_ns[role] / (double)difference->call_counts[role]);
}

static void add_row(struct text_table *table, const struct shape_difference *difference,
                    const char *label, bool uses_upper_bound)
{
    const struct table_cell cells[] = {
        {(double)difference->time_ns[SLOWEST_RANK] - (double)difference->time_ns[MEDIAN_RANK],
         uses_upper_bound},
        {(double)difference->call_counts[SLOWEST_RANK], false},
        {(double)difference->call_counts[MEDIAN_RANK], false},
        {get_mean_ns(difference, SLOWEST_RANK), uses_upper_bound},
        {get_mean_ns(difference, MEDIAN_RANK), uses_upper_bound},
    };
    table_add_row(table, cells, label);
}

static void print_differences(const struct rank_comparison *comparison, FILE *out)
{
    static const struct table_column columns[] = {
        {.title = "EXTRA", .format = CELL_DURATION_CHANGE},
        CALLS_COLUMN,
        {.title = "MEDIAN'S", .format = CELL_COUNT},
        {.title = "EACH", .format = CELL_DURATION},
        {.title = "MEDIAN'S", .format = CELL_DURATION},
    };
    struct text_table *table = table_new(columns, G_N_ELEMENTS(columns), "FUNCTION AND SHAPE");
    struct shape_difference remainder = {};
    guint remainder_count = 0;
    for (guint i = 0; i < comparison->differences->len; i++) {
        const struct shape_difference *difference = comparison->differences->pdata[i];
        if (i < MAX_LISTED_SHAPES && get_absolute_difference(difference->time_ns) >
                                         get_absolute_difference(comparison->time_ns) / 100) {
            g_autofree char *name =
                g_strjoin("  ", difference->function, difference->shape, nullptr);
            add_row(table, difference, name, comparison->uses_upper_bound);
            continue;
        }
        remainder_count++;
        for (enum rank_role role = 0; role < RANK_ROLE_COUNT; role++) {
            remainder.call_counts[role] += difference->call_counts[role];
            remainder.time_ns[role] += difference->time_ns[role];
        }
    }
    g_autofree char *remainder_label = format_count(remainder_count, "more shape");
    if (remainder_count > 0)
        add_row(table, &remainder, remainder_label, comparison->uses_upper_bound);
    table_print_text(table, out);
    table_free(table);
}

void straggler_print(const struct aggregate *aggregate, FILE *out)
{
    struct rank_comparison comparison = compare_ranks(aggregate);
    if (!comparison.differences)
        return;
    bool is_gpu = comparison.time_source == TIME_SOURCE_GPU;
    g_autoptr(GString) slowest = g_string_new(nullptr);
    g_autoptr(GString) median = g_string_new(nullptr);
    append_cell(
        slowest, CELL_DURATION,
        (struct table_cell){(double)comparison.time_ns[SLOWEST_RANK], comparison.uses_upper_bound});
    append_cell(
        median, CELL_DURATION,
        (struct table_cell){(double)comparison.time_ns[MEDIAN_RANK], comparison.uses_upper_bound});
    fprintf(
        out, "\n%s rank %s on %s, with %s of %s time. The median is rank %s, with %s.\n",
        is_straggler(&comparison) ? "The straggler is" : "No rank is a straggler. The slowest is",
        comparison.ranks[SLOWEST_RANK], find_rank_host(aggregate, comparison.ranks[SLOWEST_RANK]),
        slowest->str, is_gpu ? "GPU" : "host", comparison.ranks[MEDIAN_RANK], median->str);
    if (is_straggler(&comparison))
        print_differences(&comparison, out);
    if (is_straggler(&comparison) && aggregate->has_shape_overflow)
        fputs("There are too many shapes to list separately. Select fewer calls with --where.\n",
              out);
    g_ptr_array_unref(comparison.differences);
}

json_t *straggler_to_json(const struct aggregate *aggregate)
{
    struct rank_comparison comparison = compare_ranks(aggregate);
    if (!comparison.differences)
        return json_null();
    json_t *shapes = json_array();
    for (guint i = 0; i < comparison.differences->len; i++) {
        const struct shape_difference *difference = comparison.differences->pdata[i];
        json_array_append_new(
            shapes,
            json_pack("{ss ss? sI sI sI sI}", "function", difference->function, "shape",
                      difference->shape, "calls", (json_int_t)difference->call_counts[SLOWEST_RANK],
                      "ns", (json_int_t)difference->time_ns[SLOWEST_RANK], "median_calls",
                      (json_int_t)difference->call_counts[MEDIAN_RANK], "median_ns",
                      (json_int_t)difference->time_ns[MEDIAN_RANK]));
    }
    g_ptr_array_unref(comparison.differences);
    return json_pack("{si ss sb ss sI si sI so}", "rank",
                     parse_rank(comparison.ranks[SLOWEST_RANK]), "host",
                     find_rank_host(aggregate, comparison.ranks[SLOWEST_RANK]), "straggles",
                     is_straggler(&comparison), "measure",
                     comparison.time_source == TIME_SOURCE_GPU ? "gpu_ns" : "host_ns", "ns",
                     (json_int_t)comparison.time_ns[SLOWEST_RANK], "median_rank",
                     parse_rank(comparison.ranks[MEDIAN_RANK]), "median_ns",
                     (json_int_t)comparison.time_ns[MEDIAN_RANK], "shapes", shapes);
}
