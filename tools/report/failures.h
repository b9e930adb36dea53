/* Groups failed calls by function and status, for the footer of a report. */
#pragma once

#include "tools/read/reader.h"

struct failure_group {
    const struct api_function *function;
    int32_t status; /* 0 if the failure is a non-zero devInfo */
    bool is_injected;
    uint64_t call_count;
    char *first_description; /* the rank, call site and shape of the earliest call */
    int64_t first_time_ns;
};

/* Returns an empty array that owns its struct failure_group elements. */
GPtrArray *failures_new(void);
/* Calls may arrive in any order. */
void failures_add_call(GPtrArray *failures, const struct traced_call *traced);
/* Appends one sentence per group to lines, which takes ownership of it. */
void failures_describe(const GPtrArray *failures, GPtrArray *lines);
