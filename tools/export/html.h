/* The components of the HTML page. All text from a trace must pass through append_html(). */
#pragma once

#include "tools/report/aggregate.h"

extern const char html_stylesheet[];
extern const char html_script[];

/* Appends like printf(), and escapes every argument. */
void append_html(GString *html, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* shapes holds aggregate's rows, grouped by function and shape. */
void html_append_time_chart(GString *html, const struct aggregate *aggregate,
                            const GPtrArray *shapes);
void html_append_throughput_plot(GString *html, const struct aggregate *aggregate,
                                 const GPtrArray *shapes);
