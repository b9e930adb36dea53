/* A selector: the list of patterns that selects calls in --only, --where, list and rules. */
#pragma once

#include "trace/api/condition.h"

enum { MAX_PATTERN_CONDITIONS = 16 };

/* A function name, glob or class, with conditions that must all match. */
struct selector_pattern {
    struct function_set functions;
    bool is_negated;
    size_t condition_count;
    struct condition *conditions[MAX_PATTERN_CONDITIONS];
};

struct selector {
    struct function_set may_match;       /* at least some calls can match */
    struct function_set always_match;    /* every call matches, whatever its arguments */
    struct function_set matched_by_name; /* by a name or glob, not only by a class or by default */
    struct function_set unconditional;   /* matched by a pattern without conditions */
    struct selector_pattern *patterns;   /* only the patterns that have conditions */
    size_t pattern_count;
};

/* Parses the selector at the start of *cursor, and advances *cursor to the text after it. */
bool selector_parse_prefix(struct selector *selector, const char **cursor,
                           const struct field_schema *schema, struct parse_error *error);
/* Like selector_parse_prefix(), but text after the selector is an error. */
bool selector_parse(struct selector *selector, const char *text, const struct field_schema *schema,
                    struct parse_error *error);
/* Call this after either parse function, even if it failed. */
void selector_clear(struct selector *selector);
/*
 * The call's input fields must have been read, unless its function is in always_match. subject is
 * passed to the schema's read_field().
 */
bool selector_matches(const struct selector *selector, const struct call *call,
                      const void *subject);
/* Returns the function's most specific class, such as "@matmul"; nullptr for a private function. */
const char *selector_get_class_name(const struct api_function *function);
