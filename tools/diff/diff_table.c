/* Prints a comparison as a text table, followed by a footer with the conclusion. */
#include <math.h>

#include "tools/common/message.h"
#include "tools/diff/diff.h"
#include "tools/format/table.h"
#include "tools/format/values.h"
#include "tools/format/warnings.h"

enum { MAX_LISTED_KERNEL_CHANGES = 10 };

static const struct table_column columns[] = {
    {.title = "OLD CALLS", .format = CELL_COUNT},
    {.title = "NEW CALLS", .format = CELL_COUNT},
    {.title = "OLD EACH", .format = CELL_DURATION},
    {.title = "NEW EACH", .format = CELL_DURATION},
    CHANGE_COLUMN,
    {.title = "NOISE", .format = CELL_PERCENT},
    {.title = "WEIGHTED", .format = CELL_DURATION_CHANGE},
};

static void append_label(GString *text, const struct comparison *comparison,
                         const struct diff_row *row)
{
    if (row == &comparison->total)
        g_string_append(text, "total");
    append_row_name(text, row->sides);
    if (diff_row_get_skip_reason(comparison, row))
        g_string_append_printf(text, " (%s)", diff_row_get_skip_reason(comparison, row));
    if (row->sides[DIFF_OLD].error_count != row->sides[DIFF_NEW].error_count)
        g_string_append_printf(text, " (errors: %" G_GUINT64_FORMAT " -> %" G_GUINT64_FORMAT ")",
                               row->sides[DIFF_OLD].error_count, row->sides[DIFF_NEW].error_count);
}

static struct table_cell get_call_count_cell(const struct report_row *side_row)
{
    return (struct table_cell){.value =
                                   (double)(side_row->call_count + side_row->graph_replay_count)};
}

static struct table_cell get_mean_cell(const struct comparison *comparison,
                                       const struct diff_row *row, enum diff_side side)
{
    const struct report_row *side_row = &row->sides[side];
    return (struct table_cell){
        side_row->function ? diff_row_get_mean_ns(comparison, row, side) : NAN,
        row->weight > 0 ? row->is_upper_bound : side_row->upper_bound_count > 0};
}

static void add_row(struct text_table *table, const struct comparison *comparison,
                    const struct diff_row *row)
{
    double percent = diff_row_get_change_percent(row);
    double change_ns = row->weighted_ns[DIFF_NEW] - row->weighted_ns[DIFF_OLD];
    const struct table_cell cells[G_N_ELEMENTS(columns)] = {
        get_call_count_cell(&row->sides[DIFF_OLD]),
        get_call_count_cell(&row->sides[DIFF_NEW]),
        get_mean_cell(comparison, row, DIFF_OLD),
        get_mean_cell(comparison, row, DIFF_NEW),
        {percent, row->is_upper_bound},
        {diff_row_get_noise_percent(row), false},
        {isnan(percent) ? NAN : change_ns, row->is_upper_bound},
    };
    g_autoptr(GString) label = g_string_new(nullptr);
    append_label(label, comparison, row);
    table_add_row(table, cells, label->str);
}

static void print_rows(const struct comparison *comparison, FILE *out)
{
    g_autofree char *key_title = g_ascii_strup(group_key_names[comparison->grouping], -1);
    g_autofree char *label_title = g_strconcat(
        comparison->grouping == GROUP_BY_FUNCTION ? "" : "FUNCTION AND ", key_title, nullptr);
    struct text_table *table = table_new(columns, G_N_ELEMENTS(columns), label_title);
    guint visible_count = MIN(comparison->rows->len, MAX_TABLE_ROWS);
    for (guint i = 0; i < visible_count; i++)
        add_row(table, comparison, comparison->rows->pdata[i]);
    add_row(table, comparison, &comparison->total);
    table_print_text(table, out);
    table_free(table);
    g_autofree char *omitted_rows = format_count(comparison->rows->len - visible_count, "more row");
    if (visible_count < comparison->rows->len)
        fprintf(out, "The total includes %s, which CSV and JSON list.\n", omitted_rows);
}

static void append_time(GString *text, double time_ns, bool uses_upper_bound)
{
    append_cell(text, CELL_DURATION, (struct table_cell){time_ns, uses_upper_bound});
}

static void append_time_change(GString *text, double change_ns, bool uses_upper_bound)
{
    append_cell(text, CELL_DURATION_CHANGE, (struct table_cell){change_ns, uses_upper_bound});
}

static char *format_conclusion(const struct comparison *comparison)
{
    const struct diff_row *total = &comparison->total;
    if (total->weight == 0)
        return g_strdup("No shape can be compared between the two traces.");
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "At NEW's speed, OLD's calls take ");
    append_time(text, total->weighted_ns[DIFF_NEW], total->is_upper_bound);
    g_string_append_printf(text, " of %s time instead of ",
                           comparison->uses_gpu_time ? "GPU" : "host");
    append_time(text, total->weighted_ns[DIFF_OLD], total->is_upper_bound);
    if (diff_row_is_significant(total))
        g_string_append(text, diff_row_get_change_percent(total) > 0 ? ": slower." : ": faster.");
    else
        g_string_append(text, ": no change beyond the noise.");
    return g_string_free(text, FALSE);
}

static void describe_not_compared(GPtrArray *footer, const struct comparison *comparison)
{
    const uint64_t *not_compared_ns = comparison->not_compared_ns;
    if (not_compared_ns[DIFF_OLD] + not_compared_ns[DIFF_NEW] == 0)
        return;
    GString *text = g_string_new("Shapes that cannot be compared, and are not in the total, took ");
    for (enum diff_side side = DIFF_OLD; side < DIFF_SIDE_COUNT; side++) {
        append_time(text, (double)not_compared_ns[side],
                    not_compared_ns[side] > 0 &&
                        comparison->total.sides[side].upper_bound_count > 0);
        g_string_append(text, side == DIFF_OLD ? " in OLD and " : " in NEW.");
    }
    g_ptr_array_add(footer, g_string_free(text, FALSE));
}

static void describe_elapsed_time(GPtrArray *footer, const struct comparison *comparison)
{
    const struct aggregate *old = comparison->aggregates[DIFF_OLD];
    const struct aggregate *new = comparison->aggregates[DIFF_NEW];
    double outside_change_ns = comparison_get_outside_ns(comparison, DIFF_NEW) -
                               comparison_get_outside_ns(comparison, DIFF_OLD);
    if (isnan(outside_change_ns))
        return;
    bool uses_upper_bound = old->total.upper_bound_count + new->total.upper_bound_count > 0;
    GString *text = g_string_new("From first call to last, the run went from ");
    append_duration(text, old->coverage.elapsed_ns);
    append_duration(g_string_append(text, " to "), new->coverage.elapsed_ns);
    append_time_change(g_string_append(text, ": "),
                       (double)new->coverage.covered_ns - (double)old->coverage.covered_ns,
                       uses_upper_bound);
    append_time_change(g_string_append(text, " in these calls, and "), outside_change_ns,
                       uses_upper_bound);
    g_ptr_array_add(footer, g_string_free(g_string_append(text, " outside them."), FALSE));
}

static void describe_kernel_changes(GPtrArray *footer, const struct comparison *comparison)
{
    uint64_t changed_count = 0;
    for (guint i = 0; i < comparison->shape_rows->len; i++) {
        const struct diff_row *row = comparison->shape_rows->pdata[i];
        if (!diff_row_has_kernel_change(row) || ++changed_count > MAX_LISTED_KERNEL_CHANGES)
            continue;
        g_autofree char *old = diff_row_format_kernels(row, DIFF_OLD);
        g_autofree char *new = diff_row_format_kernels(row, DIFF_NEW);
        GString *text = g_string_new("Kernels changed for ");
        append_row_name(text, row->sides);
        g_string_append_printf(text, ":\n  OLD  %s\n  NEW  %s", old, new);
        g_ptr_array_add(footer, g_string_free(text, FALSE));
    }
    g_autofree char *omitted_shapes =
        format_count(changed_count - MAX_LISTED_KERNEL_CHANGES, "more shape");
    if (changed_count > MAX_LISTED_KERNEL_CHANGES)
        g_ptr_array_add(
            footer, g_strdup_printf("Kernels changed for %s: see CSV or JSON.", omitted_shapes));
}

static void describe_process_field_change(GPtrArray *footer, const struct comparison *comparison,
                                          const char *title, size_t field_offset)
{
    g_autofree char *old =
        join_process_field(comparison->aggregates[DIFF_OLD]->read_result, field_offset);
    g_autofree char *new =
        join_process_field(comparison->aggregates[DIFF_NEW]->read_result, field_offset);
    if (*old && *new && !g_str_equal(old, new))
        g_ptr_array_add(footer, g_strdup_printf("%s: %s -> %s.", title, old, new));
}

void diff_print_table(const struct comparison *comparison, FILE *out)
{
    g_autoptr(GPtrArray) footer = warnings_new();
    g_ptr_array_add(footer, format_conclusion(comparison));
    describe_not_compared(footer, comparison);
    describe_elapsed_time(footer, comparison);
    describe_kernel_changes(footer, comparison);
    describe_process_field_change(footer, comparison, "GPU", offsetof(struct traced_process, gpus));
    describe_process_field_change(footer, comparison, "Libraries",
                                  offsetof(struct traced_process, libraries));
    g_ptr_array_extend_and_steal(footer, comparison_get_warnings(comparison));
    if (comparison->rows->len > 0)
        print_rows(comparison, out);
    else
        fputs("No calls to show.\n", out);
    warnings_print(footer, out);
}
