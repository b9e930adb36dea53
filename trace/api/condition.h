/* One comparison in a selector, such as m>=4096 or transa=T. */
#pragma once

#include "trace/api/call.h"
#include "trace/api/function_set.h"
#include "trace/api/lexer.h"

/* A field that every call can have in addition to its layout's fields, such as gpu_ns. */
struct selector_field {
    const char *name;
    enum value_type type;
    bool is_status; /* compared with the status labels of the call's library */
    /* Optional, for a string: replaces fnmatch(). subject is that of condition_matches(). */
    bool (*matches_subject)(const char *pattern, const void *subject);
};

/* The fields that conditions may refer to. */
struct field_schema {
    bool has_outputs; /* includes the layout's fields that are read after the call returns */
    const struct selector_field *fields;
    size_t field_count;
    /* Returns false if the value is unknown. subject is the argument of condition_matches(). */
    bool (*read_field)(const void *subject, size_t schema_index, union value *value);
};

/* For rules and --only, which are evaluated before the call is forwarded. */
#define FIELD_SCHEMA_BEFORE_CALL (&(const struct field_schema){})

struct condition;

/*
 * Parses the condition at *cursor, and removes from functions those that do not have its field.
 * Returns nullptr on error. Release the result with free().
 */
struct condition *condition_parse(const char **cursor, struct function_set *functions,
                                  const struct field_schema *schema, struct parse_error *error);
/* An unknown value matches only =null. */
bool condition_matches(const struct condition *condition, const struct call *call,
                       const void *subject);
/* Returns the index of the condition's field in schema->fields, or -1 for a layout's field. */
int condition_get_schema_index(const struct condition *condition);
