/* Reads traces: delivers calls in timestamp order, joined with their GPU times and devInfo. */
#pragma once

#include "tools/read/filter.h"
#include "tools/read/read_result.h"
#include "tools/read/types.h"

/*
 * Reads the nullptr-terminated `directories` as one job. Logs an error and returns nullptr if one
 * is not a readable trace, or if `filter` cannot be evaluated. Free it with read_result_free().
 */
struct read_result *reader_read_traces(char *const *directories, const struct call_filter *filter,
                                       const struct trace_visitor *visitor);
/* Reads a trace only for its totals and warnings. */
struct read_result *reader_check_trace(const char *directory);
