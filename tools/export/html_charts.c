/* Draws the HTML page's bar chart of time and its scatter plot of throughput. */
#include <math.h>

#include "tools/common/message.h"
#include "tools/export/html.h"
#include "tools/report/metrics.h"

enum { MAX_BARS = 12, MAX_POINTS = 1000, SERIES_COUNT = 6 };
/* In SVG user units. */
enum {
    PLOT_LEFT = 70,
    PLOT_RIGHT = 940,
    PLOT_TOP = 20,
    PLOT_BOTTOM = 370,
    SVG_WIDTH = 960,
    SVG_HEIGHT = 420
};

/* Each of the SERIES_COUNT costliest functions has a color, which is the same in both charts. All
 * others get the index SERIES_COUNT. */
static unsigned get_series_index(const struct report_row *row, const GPtrArray *functions)
{
    unsigned series_index = 0;
    while (series_index < MIN(functions->len, SERIES_COUNT) &&
           ((const struct report_row *)functions->pdata[series_index])->labels[GROUP_BY_FUNCTION] !=
               row->labels[GROUP_BY_FUNCTION])
        series_index++;
    return series_index;
}

static double get_time_ns(const struct report_row *row, const struct report_row *total)
{
    return (double)(total->gpu_run_count > 0 ? row->gpu_ns : row->host_ns);
}

static void append_bar(GString *html, const struct report_row *row, const char *name,
                       unsigned series_index, const struct report_row *total, double max_time_ns)
{
    bool is_gpu = total->gpu_run_count > 0;
    g_autoptr(GString) time_text = g_string_new(nullptr);
    append_metric(time_text, is_gpu ? METRIC_GPU_TIME : METRIC_HOST_TIME, row, total);
    g_autoptr(GString) percent_text = g_string_new(nullptr);
    append_cell(percent_text, CELL_PERCENT,
                (struct table_cell){100 * get_time_ns(row, total) / get_time_ns(total, total),
                                    total->upper_bound_count > 0});
    append_html(html,
                "<div class=bar><span class=name>%s</span><span><i class='series-%u%s' "
                "style='width:%.2f%%'></i></span><span>%s</span><span>%s</span></div>\n",
                name, series_index, row->upper_bound_count > 0 ? " upper-bound" : "",
                100 * get_time_ns(row, total) / max_time_ns, time_text->str, percent_text->str);
}

void html_append_time_chart(GString *html, const struct aggregate *aggregate,
                            const GPtrArray *shapes)
{
    const struct report_row *total = &aggregate->total;
    g_autoptr(GPtrArray) functions = aggregate_get_rows(aggregate, GROUP_BIT(GROUP_BY_FUNCTION));
    g_autoptr(GPtrArray) bar_rows = g_ptr_array_new();
    struct report_row remainder = {};
    uint64_t remainder_count = 0;
    for (guint i = 0; i < shapes->len; i++) {
        struct report_row *row = shapes->pdata[i];
        if (row->is_nested || get_time_ns(row, total) == 0)
            continue;
        if (bar_rows->len < MAX_BARS) {
            g_ptr_array_add(bar_rows, row);
        } else {
            row_add(&remainder, row);
            remainder_count++;
        }
    }
    if (bar_rows->len == 0)
        return;
    append_html(html, "<h2>%s time by shape</h2>\n<div id=time>\n",
                total->gpu_run_count > 0 ? "GPU" : "Host");
    double max_time_ns =
        MAX(get_time_ns(bar_rows->pdata[0], total), get_time_ns(&remainder, total));
    g_autoptr(GString) name = g_string_new(nullptr);
    for (guint i = 0; i < bar_rows->len; i++) {
        const struct report_row *row = bar_rows->pdata[i];
        append_row_name(g_string_truncate(name, 0), row);
        append_bar(html, row, name->str, get_series_index(row, functions), total, max_time_ns);
    }
    g_autofree char *remainder_label = format_count(remainder_count, "more shape");
    if (remainder_count > 0)
        append_bar(html, &remainder, remainder_label, SERIES_COUNT, total, max_time_ns);
    g_string_append(html, "</div>\n");
    row_clear(&remainder);
}

/* Maps the values from 10^min_exponent to 10^max_exponent onto SVG coordinates. */
struct log_axis {
    double min_exponent;
    double max_exponent;
    double start_coordinate;
    double end_coordinate;
};

static void extend_axis(struct log_axis *axis, double value)
{
    axis->min_exponent = MIN(axis->min_exponent, floor(log10(value) - 0.05));
    axis->max_exponent = MAX(axis->max_exponent, ceil(log10(value) + 0.05));
}

static double get_coordinate(const struct log_axis *axis, double value)
{
    return axis->start_coordinate + (axis->end_coordinate - axis->start_coordinate) *
                                        (log10(value) - axis->min_exponent) /
                                        (axis->max_exponent - axis->min_exponent);
}

static void append_axes(GString *html, const struct log_axis *x_axis, const struct log_axis *y_axis)
{
    for (int exponent = (int)x_axis->min_exponent; exponent <= (int)x_axis->max_exponent;
         exponent++) {
        double coordinate = get_coordinate(x_axis, pow(10, exponent));
        append_html(html, "<path d='M%.1f %dV%d'/><text class=x-tick x='%.1f' y='%d'>%g</text>\n",
                    coordinate, PLOT_TOP, PLOT_BOTTOM, coordinate, PLOT_BOTTOM + 18,
                    pow(10, exponent));
    }
    for (int exponent = (int)y_axis->min_exponent; exponent <= (int)y_axis->max_exponent;
         exponent++) {
        double coordinate = get_coordinate(y_axis, pow(10, exponent));
        append_html(html, "<path d='M%d %.1fH%d'/><text class=y-tick x='%d' y='%.1f'>%g</text>\n",
                    PLOT_LEFT, coordinate, PLOT_RIGHT, PLOT_LEFT - 8, coordinate,
                    pow(10, exponent));
    }
    append_html(html,
                "<text x='%d' y='%d'>arithmetic intensity (FLOP/byte)</text>\n"
                "<text transform='translate(14 %d) rotate(-90)'>TFLOP/s</text>\n",
                (PLOT_LEFT + PLOT_RIGHT) / 2, SVG_HEIGHT - 8, (PLOT_TOP + PLOT_BOTTOM) / 2);
}

static double get_flops_per_byte(const struct report_row *row)
{
    return row->timed_cost.flops / row->timed_cost.bytes;
}

static void append_point(GString *html, const struct report_row *row, unsigned series_index,
                         const struct report_row *total, const struct log_axis *x_axis,
                         const struct log_axis *y_axis)
{
    static const enum metric tooltip_metrics[] = {METRIC_TFLOPS, METRIC_GBPS, METRIC_GPU_TIME};
    g_autoptr(GString) tooltip = g_string_new(nullptr);
    append_row_name(tooltip, row);
    append_cell(g_string_append(tooltip, "\nFLOP/byte: "), CELL_RATE,
                (struct table_cell){.value = get_flops_per_byte(row)});
    for (size_t i = 0; i < G_N_ELEMENTS(tooltip_metrics); i++) {
        g_string_append_printf(tooltip,
                               "\n%s: ", metric_get_column(tooltip_metrics[i], total).title);
        append_metric(tooltip, tooltip_metrics[i], row, total);
    }
    append_html(
        html,
        "<circle class='series-%u%s' cx='%.1f' cy='%.1f' r='%.1f'><title>%s</title></circle>\n",
        series_index, row->upper_bound_count > 0 ? " upper-bound" : "",
        get_coordinate(x_axis, get_flops_per_byte(row)),
        get_coordinate(y_axis, row_get_tflops(row)),
        MAX(4, 2.4 * sqrt(metric_get_cell(METRIC_GPU_PERCENT, row, total).value)), tooltip->str);
}

static void append_legend(GString *html, const GPtrArray *functions, unsigned series_mask)
{
    g_string_append(html, "<p class=legend>");
    for (unsigned series_index = 0; series_index <= SERIES_COUNT; series_index++)
        if (series_mask >> series_index & 1)
            append_html(html, "<span><i class=series-%u></i>%s</span>\n", series_index,
                        series_index < SERIES_COUNT
                            ? ((const struct report_row *)functions->pdata[series_index])
                                  ->labels[GROUP_BY_FUNCTION]
                            : "other functions");
    g_string_append(html, "</p>\n");
}

void html_append_throughput_plot(GString *html, const struct aggregate *aggregate,
                                 const GPtrArray *shapes)
{
    struct log_axis x_axis = {INFINITY, -INFINITY, PLOT_LEFT, PLOT_RIGHT};
    struct log_axis y_axis = {INFINITY, -INFINITY, PLOT_BOTTOM, PLOT_TOP};
    g_autoptr(GPtrArray) points = g_ptr_array_new();
    uint64_t omitted_count = 0;
    for (guint i = 0; i < shapes->len; i++) {
        struct report_row *row = shapes->pdata[i];
        if (points->len < MAX_POINTS && isnormal(row_get_tflops(row)) &&
            isnormal(get_flops_per_byte(row))) {
            extend_axis(&x_axis, get_flops_per_byte(row));
            extend_axis(&y_axis, row_get_tflops(row));
            g_ptr_array_add(points, row);
        } else {
            omitted_count += row->gpu_run_count > 0;
        }
    }
    g_string_append(html, "<h2>Throughput against arithmetic intensity</h2>\n");
    if (points->len == 0) {
        g_string_append(html, "<p class=caption>There is nothing to plot: no call has both a GPU "
                              "time and a FLOP count.</p>\n");
        return;
    }
    append_html(html,
                "<svg id=throughput viewBox='0 0 %d %d' role=img aria-label='TFLOP/s against "
                "FLOP/byte for each shape'>\n",
                SVG_WIDTH, SVG_HEIGHT);
    append_axes(html, &x_axis, &y_axis);
    g_autoptr(GPtrArray) functions = aggregate_get_rows(aggregate, GROUP_BIT(GROUP_BY_FUNCTION));
    unsigned series_mask = 0;
    for (guint i = 0; i < points->len; i++) {
        unsigned series_index = get_series_index(points->pdata[i], functions);
        append_point(html, points->pdata[i], series_index, &aggregate->total, &x_axis, &y_axis);
        series_mask |= 1U << series_index;
    }
    g_string_append(html, "</svg>\n");
    append_legend(html, functions, series_mask);
    g_string_append(html,
                    "<p class=caption>Each circle is a shape, and its area shows its share of "
                    "the GPU time. Large circles with low throughput are the ones to optimize.");
    if (aggregate->total.upper_bound_count > 0)
        g_string_append(html, " A hollow circle was timed with CUDA events, so its throughput is "
                              "a lower bound.");
    g_autofree char *omitted_shapes = format_count(omitted_count, "shape");
    if (omitted_count > 0)
        append_html(html, " Omitted (no FLOP count, or not among the %d costliest): %s.",
                    MAX_POINTS, omitted_shapes);
    g_string_append(html, "</p>\n");
}
