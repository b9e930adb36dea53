/* Prints the summary at the end of `record`. */
#pragma once

#include "tools/read/reader.h"
#include "tools/record/trace_output.h"

/* `result` is nullptr unless the trace was read back. It then supplies the count and warnings. */
void summary_print(const struct trace_output *output, bool is_part_of_job,
                   const GPtrArray *warnings, const struct read_result *result);
