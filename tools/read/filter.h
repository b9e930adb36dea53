/* Selects the calls that a command reads: --where, --from and --to. */
#pragma once

#include "tools/read/types.h"
#include "trace/api/selector.h"

struct call_filter {
    const struct selector *where; /* may be nullptr */
    int64_t from_ns;              /* both bounds are inclusive */
    int64_t to_ns;
};

#define FILTER_NONE ((struct call_filter){nullptr, INT64_MIN, INT64_MAX})

/* The schema with which to parse `where`. */
extern const struct field_schema filter_field_schema;

bool filter_accepts_call(const struct call_filter *filter, const struct traced_call *call);
/* Whether `where` tests a field that arrives after the call, such as its GPU time. */
bool filter_needs_async_fields(const struct call_filter *filter);
bool filter_is_empty(const struct call_filter *filter);
/* For calls that were counted but not recorded, of which only the function is known. */
bool filter_accepts_all_calls_to(const struct call_filter *filter,
                                 const struct api_function *function);
