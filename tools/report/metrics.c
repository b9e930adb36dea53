/* Defines each report column: its title, its format and its value for a row. */
#include "tools/report/metrics.h"

#include <math.h>

static const struct table_column columns[METRIC_COUNT] = {
    [METRIC_CALLS] = CALLS_COLUMN,
    [METRIC_ERRORS] = {.title = "ERRORS", .format = CELL_COUNT},
    [METRIC_GPU_TIME] = {.title = "GPU TIME", .format = CELL_DURATION},
    [METRIC_GPU_PERCENT] = {.title = "SHARE", .format = CELL_PERCENT},
    [METRIC_GPU_MEAN] = {.title = "EACH", .format = CELL_DURATION},
    [METRIC_GPU_P50] = {.title = "P50", .format = CELL_DURATION},
    [METRIC_GPU_P99] = {.title = "P99", .format = CELL_DURATION},
    [METRIC_TFLOPS] = TFLOPS_COLUMN,
    [METRIC_GBPS] = {.title = "GB/s", .format = CELL_RATE},
    [METRIC_HOST_TIME] = {.title = "HOST TIME", .format = CELL_DURATION},
};

struct table_column metric_get_column(enum metric metric, const struct report_row *total)
{
    struct table_column column = columns[metric];
    column.is_hidden =
        total->gpu_run_count == 0 && metric >= METRIC_GPU_PERCENT && metric <= METRIC_GBPS;
    return column;
}

static double get_value(enum metric metric, const struct report_row *row,
                        const struct report_row *total)
{
    bool has_gpu_time = row->gpu_run_count > 0;
    /* A mean or a rate over several functions would describe none of them. */
    bool has_statistics = has_gpu_time && row->function;
    /* A private function has no prototype, so its status is never read. */
    bool is_private = row->function && row->function->category == CATEGORY_PRIVATE;
    switch (metric) {
    case METRIC_CALLS:
        return (double)row->call_count;
    case METRIC_ERRORS:
        return is_private ? NAN : (double)row->error_count;
    case METRIC_GPU_TIME:
        return has_gpu_time ? (double)row->gpu_ns : NAN;
    case METRIC_GPU_PERCENT:
        return has_gpu_time ? 100 * (double)row->gpu_ns / (double)MAX(total->gpu_ns, 1) : NAN;
    case METRIC_GPU_MEAN:
        return has_statistics ? (double)row->gpu_ns / (double)row->gpu_run_count : NAN;
    case METRIC_GPU_P50:
        return has_statistics ? (double)histogram_get_percentile(&row->gpu_times, 50) : NAN;
    case METRIC_GPU_P99:
        return has_statistics ? (double)histogram_get_percentile(&row->gpu_times, 99) : NAN;
    case METRIC_TFLOPS:
        return has_statistics ? row_get_tflops(row) : NAN;
    case METRIC_GBPS:
        return has_statistics ? row_get_gbps(row) : NAN;
    case METRIC_HOST_TIME:
        return row->host_timed_count > 0 ? (double)row->host_ns : NAN;
    case METRIC_COUNT:
        break;
    }
    return NAN;
}

struct table_cell metric_get_cell(enum metric metric, const struct report_row *row,
                                  const struct report_row *total)
{
    /* An upper bound in any row inflates the denominator of every percentage. */
    const struct report_row *source = metric == METRIC_GPU_PERCENT ? total : row;
    return (struct table_cell){get_value(metric, row, total),
                               metric != METRIC_HOST_TIME && source->upper_bound_count > 0};
}

void append_metric(GString *text, enum metric metric, const struct report_row *row,
                   const struct report_row *total)
{
    append_cell(text, columns[metric].format, metric_get_cell(metric, row, total));
}
