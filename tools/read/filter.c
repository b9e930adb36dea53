/* Evaluates --where, --from and --to, using the fields of CALL_FIELD_TABLE. */
#include "tools/read/filter.h"

#include "tools/read/call_fields.h"

/* The selector's type, and the member of union value, for each KIND in the table. */
#define TYPE_OF_IDENTIFIER TYPE_STRING
#define TYPE_OF_STRING TYPE_STRING
#define TYPE_OF_SIGNED TYPE_INT64
#define TYPE_OF_STATUS TYPE_INT64
#define TYPE_OF_UNSIGNED TYPE_UINT64
#define TYPE_OF_BOOLEAN TYPE_UINT64
#define TYPE_OF_ADDRESS TYPE_ADDRESS
#define MEMBER_OF_IDENTIFIER string
#define MEMBER_OF_STRING string
#define MEMBER_OF_SIGNED i
#define MEMBER_OF_STATUS i
#define MEMBER_OF_UNSIGNED u
#define MEMBER_OF_BOOLEAN u
#define MEMBER_OF_ADDRESS u

#define FILTER_FIELD_INDEX(id, ...) FIELD_##id,
enum { CALL_FIELD_TABLE(FILTER_FIELD_INDEX) FILTER_FIELD_COUNT };

#define FIELD_TIMING(id, key, kind, timing, ...) TIMING_##timing,
static const enum { TIMING_SYNC, TIMING_ASYNC } field_timings[] = {CALL_FIELD_TABLE(FIELD_TIMING)};

#define READ_FIELD(id, key, kind, timing, is_known, expression)                                    \
    case FIELD_##id:                                                                               \
        if (!(is_known))                                                                           \
            return false;                                                                          \
        value->MEMBER_OF_##kind = (expression);                                                    \
        return true;

static bool read_field(const void *subject, size_t field_index, union value *value)
{
    const struct traced_call *traced = subject;
    switch (field_index) {
        CALL_FIELD_TABLE(READ_FIELD)
    default:
        return false;
    }
}

static bool matches_site(const char *pattern, const void *subject)
{
    return traced_site_matches(((const struct traced_call *)subject)->site, pattern);
}

#define SELECTOR_FIELD(id, key, kind, ...)                                                         \
    {.name = (key),                                                                                \
     .type = TYPE_OF_##kind,                                                                       \
     .is_status = FIELD_##id == FIELD_STATUS,                                                      \
     .matches_subject = FIELD_##id == FIELD_SITE ? matches_site : nullptr},

const struct field_schema filter_field_schema = {
    .has_outputs = true,
    .fields = (const struct selector_field[]){CALL_FIELD_TABLE(SELECTOR_FIELD)},
    .field_count = FILTER_FIELD_COUNT,
    .read_field = read_field,
};

bool filter_accepts_call(const struct call_filter *filter, const struct traced_call *call)
{
    return call->time_ns >= filter->from_ns && call->time_ns <= filter->to_ns &&
           (!filter->where || selector_matches(filter->where, &call->call, call));
}

bool filter_needs_async_fields(const struct call_filter *filter)
{
    for (size_t i = 0; filter->where && i < filter->where->pattern_count; i++) {
        const struct selector_pattern *pattern = &filter->where->patterns[i];
        for (size_t j = 0; j < pattern->condition_count; j++) {
            int field_index = condition_get_schema_index(pattern->conditions[j]);
            if (field_index >= 0 && field_timings[field_index] == TIMING_ASYNC)
                return true;
        }
    }
    return false;
}

static bool has_time_limits(const struct call_filter *filter)
{
    return filter->from_ns != INT64_MIN || filter->to_ns != INT64_MAX;
}

bool filter_is_empty(const struct call_filter *filter)
{
    return !filter->where && !has_time_limits(filter);
}

bool filter_accepts_all_calls_to(const struct call_filter *filter,
                                 const struct api_function *function)
{
    /* Counted calls have no timestamp, so --from and --to exclude them. */
    return !has_time_limits(filter) &&
           (!filter->where || (function->id < API_FUNCTION_COUNT &&
                               function_set_contains(&filter->where->always_match, function->id)));
}
