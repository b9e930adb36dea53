/* Writes the HTML page's header, totals and tables. */
#include "tools/export/html.h"

#include <math.h>

#include "tools/common/message.h"
#include "tools/export/export.h"
#include "tools/format/warnings.h"
#include "tools/report/metrics.h"

enum { MAX_HTML_TABLE_ROWS = 500 };

void append_html(GString *html, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *escaped = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(html, escaped);
}

static void append_head(GString *html, const char *command)
{
    /* The Content-Security-Policy allows only html_script to run, and forbids every fetch. */
    guint8 digest[32];
    gsize digest_size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)html_script, -1);
    g_checksum_get_digest(checksum, digest, &digest_size);
    g_autofree char *script_hash = g_base64_encode(digest, digest_size);
    append_html(html,
                "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
                "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
                "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
                "<title>blastrace: %s</title>\n",
                script_hash, command);
    g_string_append_printf(html, "<style>%s</style>\n", html_stylesheet);
}

static void append_messages(GString *html, const char *css_class, const GPtrArray *messages)
{
    for (guint i = 0; i < messages->len; i++)
        append_html(html, "<p class='message %s'>%s</p>\n", css_class,
                    (const char *)messages->pdata[i]);
}

static void append_process_field(GString *html, const char *title, const struct read_result *result,
                                 size_t field_offset)
{
    g_autofree char *text = join_process_field(result, field_offset);
    if (*text)
        append_html(html, "<span><b>%s</b> %s</span>\n", title, text);
}

static void append_overview(GString *html, const struct aggregate *aggregate,
                            const struct call_filter *filter)
{
    static const struct {
        enum metric metric;
        const char *title;
    } totals[] = {{METRIC_CALLS, "calls"},
                  {METRIC_ERRORS, "errors"},
                  {METRIC_GPU_TIME, "GPU time"},
                  {METRIC_HOST_TIME, "host time"}};
    g_string_append(html, "<p class=metadata>");
    append_process_field(html, "Host", aggregate->read_result,
                         offsetof(struct traced_process, host));
    append_process_field(html, "GPU", aggregate->read_result,
                         offsetof(struct traced_process, gpus));
    append_process_field(html, "Libraries", aggregate->read_result,
                         offsetof(struct traced_process, libraries));
    g_string_append(html, "</p>\n");

    g_autoptr(GPtrArray) warnings = warnings_new();
    warnings_add_from_result(warnings, aggregate->read_result, "");
    if (aggregate->total.upper_bound_count > 0)
        g_ptr_array_add(warnings, g_strdup(UPPER_BOUND_WARNING));
    if (!filter_is_empty(filter))
        g_ptr_array_add(warnings,
                        g_strdup("This page includes only the calls selected by --where, --from "
                                 "and --to."));
    aggregate_describe_excluded(aggregate, warnings);
    non_finite_add_messages(warnings, aggregate->read_result->non_finite,
                            aggregate->read_result->processes);
    append_messages(html, "warning", warnings);

    g_string_append(html, "<div class=totals>");
    g_autoptr(GString) text = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) {
        append_metric(g_string_truncate(text, 0), totals[i].metric, &aggregate->total,
                      &aggregate->total);
        append_html(html, "<div><b>%s</b> %s</div>", text->str, totals[i].title);
    }
    g_string_append(html, "</div>\n");
    g_autoptr(GPtrArray) failures = warnings_new();
    failures_describe(aggregate->failures, failures);
    append_messages(html, "failure", failures);
}

static void append_table_row(GString *html, const struct report_row *row,
                             const struct report_row *total, enum group_key grouping)
{
    append_html(html, "<tr><td class=name>%s%s", row->labels[GROUP_BY_FUNCTION],
                row->is_nested ? " (nested)" : "");
    if (grouping != GROUP_BY_FUNCTION)
        append_html(html, "<td class='name label'>%s",
                    row->labels[grouping] ? row->labels[grouping] : "-");
    g_autoptr(GString) text = g_string_new(nullptr);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (metric_get_column(metric, total).is_hidden)
            continue;
        double value = metric_get_cell(metric, row, total).value;
        append_metric(g_string_truncate(text, 0), metric, row, total);
        append_html(html, "<td data-value=%.9g%s>%s", isnan(value) ? -1 : value,
                    metric == METRIC_ERRORS && value > 0 ? " class=failed" : "", text->str);
    }
    g_string_append_c(html, '\n');
}

static void append_table(GString *html, const struct aggregate *aggregate, enum group_key grouping)
{
    g_autoptr(GPtrArray) rows =
        aggregate_get_rows(aggregate, GROUP_BIT(GROUP_BY_FUNCTION) | GROUP_BIT(grouping));
    bool has_labels = false;
    for (guint i = 0; i < rows->len; i++)
        has_labels |= ((const struct report_row *)rows->pdata[i])->labels[grouping] != nullptr;
    if (!has_labels)
        return;
    const char *name = group_key_names[grouping];
    append_html(html,
                "<details id=%s%s><summary>By %s</summary><div class=scroll><table>\n"
                "<thead><tr><th class=name><button>function</button>",
                name, grouping <= GROUP_BY_SHAPE ? " open" : "", name);
    if (grouping != GROUP_BY_FUNCTION)
        append_html(html, "<th class=name><button>%s</button>", name);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!metric_get_column(metric, &aggregate->total).is_hidden)
            append_html(html, "<th><button>%s</button>",
                        metric_get_column(metric, &aggregate->total).title);
    g_string_append(html, "\n<tbody>\n");
    for (guint i = 0; i < MIN(rows->len, MAX_HTML_TABLE_ROWS); i++)
        append_table_row(html, rows->pdata[i], &aggregate->total, grouping);
    g_string_append(html, "</table></div>\n");
    g_autofree char *omitted_rows = format_count(rows->len - MAX_HTML_TABLE_ROWS, "more row");
    if (rows->len > MAX_HTML_TABLE_ROWS)
        append_html(html,
                    "<p class=caption>Not shown: %s. <code>blastrace report --by %s --format "
                    "csv</code> lists every row.</p>\n",
                    omitted_rows, name);
    g_string_append(html, "</details>\n");
}

static void append_charts_and_tables(GString *html, const struct aggregate *aggregate)
{
    g_autoptr(GPtrArray) shapes =
        aggregate_get_rows(aggregate, GROUP_BIT(GROUP_BY_FUNCTION) | GROUP_BIT(GROUP_BY_SHAPE));
    if (shapes->len == 0) {
        g_string_append(html, "<p>No calls to show.</p>\n");
        return;
    }
    html_append_time_chart(html, aggregate, shapes);
    html_append_throughput_plot(html, aggregate, shapes);
    g_string_append(html, "<h2>Tables</h2>\n<input type=search aria-label=Filter "
                          "placeholder='Show only rows that contain...'>\n");
    for (enum group_key grouping = 0; grouping < GROUP_KEY_COUNT; grouping++)
        append_table(html, aggregate, grouping);
    g_string_append_printf(html, "<script>%s</script>\n", html_script);
}

bool export_html(char *const *directories, const struct call_filter *filter, FILE *out)
{
    struct aggregate *aggregate = aggregate_new(directories, filter, ALL_GROUP_KEYS);
    if (!aggregate)
        return false;
    g_autoptr(GString) html = g_string_new(nullptr);
    g_autofree char *command = JOIN_PROCESS_FIELD(aggregate->read_result, command);
    append_head(html, command);
    append_html(html, "<h1>cuBLAS and cuSOLVER calls</h1>\n<p class=command>%s</p>\n", command);
    append_overview(html, aggregate, filter);
    append_charts_and_tables(html, aggregate);
    g_string_append(html, "</html>\n");
    fwrite(html->str, 1, html->len, out);
    warnings_log_result(aggregate->read_result);
    aggregate_free(aggregate);
    return true;
}
