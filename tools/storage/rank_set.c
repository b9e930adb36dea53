/* The set of a parallel job's ranks that have been seen. */
#include "tools/storage/rank_set.h"

struct rank_range {
    int32_t first;
    int32_t last;
};

static guint get_rank_count(const struct rank_set *set)
{
    return set->ranks ? set->ranks->len : 0;
}

void rank_set_add(struct rank_set *set, struct process_rank rank)
{
    if (rank.index < 0 || rank.index >= rank.world_size || rank.world_size < set->world_size)
        return;
    if (rank.world_size > set->world_size) {
        rank_set_clear(set);
        *set = (struct rank_set){rank.world_size, g_array_new(FALSE, FALSE, sizeof(int32_t))};
    }
    g_array_append_val(set->ranks, rank.index);
}

void rank_set_merge(struct rank_set *set, const struct rank_set *other)
{
    for (guint i = 0; i < get_rank_count(other); i++)
        rank_set_add(
            set, (struct process_rank){g_array_index(other->ranks, int32_t, i), other->world_size});
}

bool rank_set_contains(const struct rank_set *set, int32_t rank)
{
    for (guint i = 0; i < get_rank_count(set); i++)
        if (g_array_index(set->ranks, int32_t, i) == rank)
            return true;
    return false;
}

void rank_set_clear(struct rank_set *set)
{
    g_clear_pointer(&set->ranks, g_array_unref);
    set->world_size = 0;
}

static int compare_ranks(const void *left, const void *right)
{
    return *(const int32_t *)left - *(const int32_t *)right;
}

static GArray *group_into_ranges(GArray *ranks)
{
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct rank_range));
    g_array_sort(ranks, compare_ranks);
    for (guint i = 0; i < ranks->len; i++) {
        int32_t rank = g_array_index(ranks, int32_t, i);
        if (i > 0 && rank - 1 <= g_array_index(ranks, int32_t, i - 1))
            g_array_index(ranges, struct rank_range, ranges->len - 1).last = rank;
        else
            g_array_append_vals(ranges, &(struct rank_range){rank, rank}, 1);
    }
    return ranges;
}

static char *format_ranges(const GArray *ranges)
{
    enum { MAX_PRINTED_RANGES = 12 };
    const struct rank_range *items = (const void *)ranges->data;
    GString *text =
        g_string_new(ranges->len == 1 && items->first == items->last ? "rank" : "ranks");
    int32_t omitted_count = 0;
    for (guint i = 0; i < ranges->len; i++) {
        if (i >= MAX_PRINTED_RANGES) {
            omitted_count += items[i].last - items[i].first + 1;
            continue;
        }
        g_string_append_printf(text, "%s %d", i > 0 ? "," : "", items[i].first);
        if (items[i].last > items[i].first)
            g_string_append_printf(text, "-%d", items[i].last);
    }
    if (omitted_count > 0)
        g_string_append_printf(text, " and %d more", omitted_count);
    return g_string_free(text, FALSE);
}

char *format_rank_list(GArray *ranks)
{
    g_autoptr(GArray) ranges = group_into_ranges(ranks);
    return format_ranges(ranges);
}

char *rank_set_format_missing(const struct rank_set *set)
{
    if (get_rank_count(set) == 0)
        return nullptr;
    g_autoptr(GArray) present = group_into_ranges(set->ranks);
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(struct rank_range));
    const struct rank_range *items = (const void *)present->data;
    for (guint i = 0; i <= present->len; i++) {
        struct rank_range absent = {i > 0 ? items[i - 1].last + 1 : 0,
                                    (i < present->len ? items[i].first : set->world_size) - 1};
        if (absent.first <= absent.last)
            g_array_append_val(missing, absent);
    }
    return missing->len > 0 ? format_ranges(missing) : nullptr;
}
