/* The numeric columns of a report, shared by the text table and the HTML page. */
#pragma once

#include "tools/format/table.h"
#include "tools/report/row.h"

/* In column order. */
enum metric {
    METRIC_CALLS,
    METRIC_ERRORS,
    METRIC_GPU_TIME,
    METRIC_GPU_PERCENT,
    METRIC_GPU_MEAN,
    METRIC_GPU_P50,
    METRIC_GPU_P99,
    METRIC_TFLOPS,
    METRIC_GBPS,
    METRIC_HOST_TIME,
    METRIC_COUNT
};

/* Columns that derive from GPU time are hidden if total has none. */
struct table_column metric_get_column(enum metric metric, const struct report_row *total);
/* The value is NaN if it is unknown or undefined for row. */
struct table_cell metric_get_cell(enum metric metric, const struct report_row *row,
                                  const struct report_row *total);
/* Appends the cell as the text table prints it. */
void append_metric(GString *text, enum metric metric, const struct report_row *row,
                   const struct report_row *total);
