/* Exports traces. Both functions log an error and return false on failure, and write nothing if
 * there is no trace. */
#pragma once

#include <stdio.h>

#include "tools/read/reader.h"

/* Writes a timeline in the JSON Trace Event Format. */
bool export_perfetto(char *const *directories, const struct call_filter *filter, FILE *out);
/* Writes one self-contained HTML page. */
bool export_html(char *const *directories, const struct call_filter *filter, FILE *out);
