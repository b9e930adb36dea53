/* Prints a report as a text table, followed by a footer of failures and warnings. */
#include "tools/common/message.h"
#include "tools/format/warnings.h"
#include "tools/report/metrics.h"
#include "tools/report/report.h"
#include "tools/report/straggler.h"

#define CHILD_INDENT "  "

/* Under each function, range or rank. */
enum { MAX_CHILD_ROWS = 4 };
/* With more ranks than this, a rank has no child rows. */
enum { MAX_EXPANDED_RANKS = 16 };

struct report_table {
    struct text_table *text;
    const struct report_row *total;
    enum group_key grouping;
};

static void add_row(const struct report_table *table, const struct report_row *row,
                    const char *name)
{
    struct table_cell cells[METRIC_COUNT];
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        cells[metric] = metric_get_cell(metric, row, table->total);
    g_autoptr(GString) label = g_string_new(name);
    g_autofree char *replays = format_count(row->graph_replay_count, "graph replay");
    if (row->graph_replay_count > 0)
        g_string_append_printf(label, " (%s)", replays);
    table_add_row(table->text, cells, label->str);
}

/* A top-level row is named by all its labels, and an indented row only by that of grouping. */
static void add_labeled_row(const struct report_table *table, const struct report_row *row,
                            const char *indent, enum group_key grouping)
{
    g_autoptr(GString) name = g_string_new(indent);
    struct report_row labels = row_copy_labels(row, *indent ? GROUP_BIT(grouping) : ALL_GROUP_KEYS);
    append_row_name(name, &labels);
    if (!row->labels[grouping] && (*indent || !row->function))
        g_string_append_printf(name, "(no %s)", group_key_names[grouping]);
    if (row->is_nested && !row->function)
        g_string_append(name, " (nested)");
    add_row(table, row, name->str);
}

/* Adds one row, such as "11 more shapes", with the sum of rows from start_index on. */
static void add_remainder_row(const struct report_table *table, const GPtrArray *rows,
                              guint start_index, const char *indent, const char *noun)
{
    if (start_index == rows->len)
        return;
    struct report_row remainder = {};
    for (guint i = start_index; i < rows->len; i++)
        row_add(&remainder, rows->pdata[i]);
    g_autofree char *more_noun = g_strconcat("more ", noun, nullptr);
    g_autofree char *count_text = format_count(rows->len - start_index, more_noun);
    g_autofree char *name = g_strconcat(indent, count_text, nullptr);
    add_row(table, &remainder, name);
    row_clear(&remainder);
}

static void add_row_with_children(const struct report_table *table, const struct report_row *parent)
{
    enum group_key child_key =
        table->grouping == GROUP_BY_FUNCTION ? GROUP_BY_SHAPE : GROUP_BY_FUNCTION;
    g_autoptr(GPtrArray) children =
        rows_group_by(parent->source_rows, GROUP_BIT(table->grouping) | GROUP_BIT(child_key));
    if (children->len == 1 && child_key == GROUP_BY_SHAPE) {
        add_labeled_row(table, children->pdata[0], "", GROUP_BY_FUNCTION);
        return;
    }
    add_labeled_row(table, parent, "", table->grouping);
    /* A remainder of one child would take as many lines as that child. */
    guint visible_count = children->len <= MAX_CHILD_ROWS + 1 ? children->len : MAX_CHILD_ROWS;
    for (guint i = 0; i < visible_count; i++)
        add_labeled_row(table, children->pdata[i], CHILD_INDENT, child_key);
    add_remainder_row(table, children, visible_count, CHILD_INDENT, group_key_names[child_key]);
}

/* Creating a handle can launch kernels, and a group with a kernel label keeps its own row. */
static bool is_collapsible_setup(const struct report_row *group)
{
    enum api_category category = group->function->category;
    return group->error_count == 0 && !group->is_nested && !group->labels[GROUP_BY_KERNEL] &&
           (category == CATEGORY_SETUP || category == CATEGORY_DESCRIPTOR);
}

static bool has_gpu_function(const struct aggregate *aggregate)
{
    for (guint i = 0; i < aggregate->groups->len; i++)
        if (api_uses_gpu(((const struct report_row *)aggregate->groups->pdata[i])->function))
            return true;
    return false;
}

static void add_all_rows(const struct report_table *table, const struct aggregate *aggregate)
{
    enum group_key grouping = table->grouping;
    bool collapses_setup = has_gpu_function(aggregate);
    const GPtrArray *groups = aggregate_get_groups(aggregate, GROUP_BIT(grouping));
    g_autoptr(GPtrArray) listed_groups = g_ptr_array_new();
    struct report_row setup = {};
    for (guint i = 0; i < groups->len; i++) {
        if (collapses_setup && is_collapsible_setup(groups->pdata[i]))
            row_add(&setup, groups->pdata[i]);
        else
            g_ptr_array_add(listed_groups, groups->pdata[i]);
    }

    bool is_tree =
        grouping == GROUP_BY_FUNCTION || grouping == GROUP_BY_RANGE || grouping == GROUP_BY_RANK;
    g_autoptr(GPtrArray) rows = rows_group_by(
        listed_groups, GROUP_BIT(grouping) | (is_tree ? 0 : GROUP_BIT(GROUP_BY_FUNCTION)));
    guint index = 0;
    for (; index < rows->len && table_get_row_count(table->text) < MAX_TABLE_ROWS; index++) {
        if (is_tree && (grouping != GROUP_BY_RANK || rows->len <= MAX_EXPANDED_RANKS))
            add_row_with_children(table, rows->pdata[index]);
        else
            add_labeled_row(table, rows->pdata[index], "", grouping);
    }
    add_remainder_row(table, rows, index, "", "row");
    if (setup.call_count > 0)
        add_row(table, &setup, "handles, settings, descriptors and workspace sizes");
    add_row(table, &aggregate->total, "total");
    row_clear(&setup);
}

static void print_table(const struct aggregate *aggregate, FILE *out)
{
    static const char *const label_titles[GROUP_KEY_COUNT] = {
        [GROUP_BY_FUNCTION] = "FUNCTION AND SHAPE", [GROUP_BY_SHAPE] = "FUNCTION AND SHAPE",
        [GROUP_BY_SITE] = "FUNCTION AND SITE",      [GROUP_BY_RANGE] = "RANGE AND FUNCTION",
        [GROUP_BY_KERNEL] = "FUNCTION AND KERNEL",  [GROUP_BY_RANK] = "RANK AND FUNCTION"};
    struct table_column columns[METRIC_COUNT];
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        columns[metric] = metric_get_column(metric, &aggregate->total);
    struct report_table table = {
        table_new(columns, METRIC_COUNT, label_titles[aggregate->grouping]), &aggregate->total,
        aggregate->grouping};
    add_all_rows(&table, aggregate);
    table_print_text(table.text, out);
    table_free(table.text);
}

static bool has_nvtx_range(const struct aggregate *aggregate)
{
    for (guint i = 0; i < aggregate->groups->len; i++)
        if (((const struct report_row *)aggregate->groups->pdata[i])->labels[GROUP_BY_RANGE])
            return true;
    return false;
}

/* True if a call that initializes CUDA failed without injection, and no call succeeded. */
static bool has_cuda_init_failure(const struct aggregate *aggregate)
{
    for (guint i = 0; i < aggregate->failures->len; i++) {
        const struct failure_group *failure = aggregate->failures->pdata[i];
        if (api_initializes_cuda(failure->function) && !failure->is_injected && failure->status > 0)
            return aggregate->total.error_count == aggregate->total.call_count;
    }
    return false;
}

static GPtrArray *build_footer(const struct aggregate *aggregate)
{
    const struct read_result *result = aggregate->read_result;
    GPtrArray *footer = warnings_new();
    failures_describe(aggregate->failures, footer);
    if (has_cuda_init_failure(aggregate))
        g_ptr_array_add(footer, g_strdup(STANDIN_HINT));
    if (footer->len > 0)
        g_ptr_array_add(footer,
                        g_strdup("`blastrace check` explains the failures in a recorded trace."));
    non_finite_add_messages(footer, result->non_finite, result->processes);
    aggregate_describe_excluded(aggregate, footer);
    if (aggregate->grouping == GROUP_BY_RANGE && aggregate->groups->len > 0 &&
        !has_nvtx_range(aggregate))
        g_ptr_array_add(footer, g_strdup("No call is in an NVTX range. The program opened none, or "
                                         "NVTX_INJECTION64_PATH was not libblastrace.so."));
    if (aggregate->total.upper_bound_count > 0)
        g_ptr_array_add(footer, g_strdup(UPPER_BOUND_WARNING));
    g_autofree char *gpus = JOIN_PROCESS_FIELD(result, gpus);
    if (*gpus)
        g_ptr_array_add(footer, g_strdup_printf("GPU: %s.", gpus));
    warnings_add_from_result(footer, result, "");
    return footer;
}

void report_print_table(const struct aggregate *aggregate, FILE *out)
{
    if (aggregate->groups->len > 0)
        print_table(aggregate, out);
    else
        fputs("No calls to show.\n", out);
    if (aggregate->grouping == GROUP_BY_RANK)
        straggler_print(aggregate, out);
    g_autoptr(GPtrArray) footer = build_footer(aggregate);
    warnings_print(footer, out);
}
