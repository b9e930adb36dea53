/* Parses selectors into function sets and conditions, and matches calls against them. */
#include "trace/api/selector.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BIT(category) (1U << (category))

/* A class precedes any class that contains it. */
static const struct {
    char name[12];
    unsigned category_mask;
} classes[] = {
    {"@matmul", BIT(CATEGORY_MATMUL)},
    {"@solver", BIT(CATEGORY_SOLVER)},
    {"@compute", BIT(CATEGORY_MATMUL) | BIT(CATEGORY_SOLVER) | BIT(CATEGORY_COMPUTE)},
    {"@transfer", BIT(CATEGORY_TRANSFER)},
    {"@setup", BIT(CATEGORY_SETUP) | BIT(CATEGORY_DESCRIPTOR)},
};
enum { CLASS_COUNT = sizeof classes / sizeof *classes };

/* Collects the negated patterns, which are applied after the whole selector is parsed. */
struct selector_exclusions {
    struct function_set unconditional;
    struct function_set conditional;
    bool has_only_negated_patterns;
};

const char *selector_get_class_name(const struct api_function *function)
{
    for (size_t i = 0; i < CLASS_COUNT; i++)
        if (classes[i].category_mask & BIT(function->category))
            return classes[i].name;
    return nullptr;
}

/* Removes one suffix that users may omit from a symbol name. Returns false if name has none. */
static bool remove_optional_suffix(char *name)
{
    static const char suffixes[][12] = {"_v2", "_internal", "_64"};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix) {
            const char *rest = suffix + strlen(suffixes[i]);
            memmove(suffix, rest, strlen(rest) + 1);
            return true;
        }
    }
    return false;
}

static bool glob_matches_function(const char *glob, const struct api_function *function)
{
    /* Comparing the literal prefix first avoids fnmatch() for most functions. */
    if (strncasecmp(glob, function->name, strcspn(glob, "*?[\\_")) != 0)
        return false;
    char name[LEXER_WORD_SIZE];
    snprintf(name, sizeof name, "%s", function->name);
    do {
        if (fnmatch(glob, name, FNM_CASEFOLD) == 0)
            return true;
    } while (remove_optional_suffix(name));
    return false;
}

static bool set_no_match_error(const char *word, const char *position, struct parse_error *error)
{
    if (word[0] == '@')
        return parse_error_set(error, position,
                               "there is no class '%s'. The classes are @matmul, @solver, "
                               "@compute, @transfer and @setup.",
                               word);
    struct suggestion suggestion = {.word = word};
    for (size_t i = 0; i < CLASS_COUNT; i++)
        suggestion_add_candidate(&suggestion, classes[i].name);
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id++) {
        if (api_functions[id].category == CATEGORY_PRIVATE)
            continue;
        char name[LEXER_WORD_SIZE];
        snprintf(name, sizeof name, "%s", api_functions[id].name);
        do
            suggestion_add_candidate(&suggestion, name);
        while (remove_optional_suffix(name));
    }
    if (suggestion.best_match[0])
        return parse_error_set(error, position, "no function matches '%s'. Did you mean %s?", word,
                               suggestion.best_match);
    return parse_error_set(error, position,
                           "no function matches '%s'. `blastrace list` shows them all.", word);
}

/* word is a glob or a class name. Returns false if it matches no function. */
static bool find_matching_functions(const char *word, struct function_set *functions)
{
    unsigned category_mask = 0;
    for (size_t i = 0; i < CLASS_COUNT; i++)
        if (strcasecmp(word, classes[i].name) == 0)
            category_mask = classes[i].category_mask;
    bool has_match = false;
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id++) {
        bool matches = category_mask ? category_mask & BIT(api_functions[id].category)
                                     : glob_matches_function(word, &api_functions[id]);
        function_set_assign(functions, id, matches);
        has_match |= matches;
    }
    return has_match;
}

/* *cursor points to the opening parenthesis. */
static bool parse_conditions(struct selector_pattern *pattern, const char **cursor,
                             const struct field_schema *schema, struct parse_error *error)
{
    do {
        ++*cursor;
        if (pattern->condition_count == MAX_PATTERN_CONDITIONS)
            return parse_error_set(error, *cursor, "a pattern can have at most %d conditions.",
                                   MAX_PATTERN_CONDITIONS);
        struct condition *condition = condition_parse(cursor, &pattern->functions, schema, error);
        if (!condition)
            return false;
        pattern->conditions[pattern->condition_count++] = condition;
    } while (**cursor == ',');
    if (**cursor != ')')
        return parse_error_set(error, *cursor, "expected ',' or ')'.");
    *cursor = lexer_skip_spaces(*cursor + 1);
    return true;
}

/* Returns the selector's copy of pattern, or nullptr if out of memory. */
static struct selector_pattern *append_pattern(struct selector *selector,
                                               const struct selector_pattern *pattern)
{
    struct selector_pattern *patterns =
        reallocarray(selector->patterns, selector->pattern_count + 1, sizeof *patterns);
    if (!patterns)
        return nullptr;
    selector->patterns = patterns;
    patterns[selector->pattern_count] = *pattern;
    return &patterns[selector->pattern_count++];
}

static bool parse_pattern(struct selector *selector, struct selector_exclusions *exclusions,
                          const char **cursor, const struct field_schema *schema,
                          struct parse_error *error)
{
    *cursor = lexer_skip_spaces(*cursor);
    struct selector_pattern *pattern = &(struct selector_pattern){.is_negated = **cursor == '!'};
    *cursor += pattern->is_negated;
    const char *position = lexer_skip_spaces(*cursor);
    char word[LEXER_WORD_SIZE];
    if (!lexer_read_word(cursor, ",:;()=", word, error))
        return false;
    if (!word[0])
        return parse_error_set(error, position, "a function name, glob or class is missing.");
    if (!find_matching_functions(word, &pattern->functions))
        return set_no_match_error(word, position, error);
    bool has_conditions = **cursor == '(';
    if (has_conditions) {
        pattern = append_pattern(selector, pattern);
        if (!pattern)
            return parse_error_set(error, nullptr, "out of memory.");
        if (!parse_conditions(pattern, cursor, schema, error))
            return false;
    }

    exclusions->has_only_negated_patterns &= pattern->is_negated;
    if (pattern->is_negated) {
        function_set_add_all(has_conditions ? &exclusions->conditional : &exclusions->unconditional,
                             &pattern->functions);
        return true;
    }
    function_set_add_all(&selector->may_match, &pattern->functions);
    if (!has_conditions)
        function_set_add_all(&selector->unconditional, &pattern->functions);
    if (word[0] != '@')
        function_set_add_all(&selector->matched_by_name, &pattern->functions);
    return true;
}

/* Returns false if no function can match any longer. */
static bool apply_exclusions(struct selector *selector,
                             const struct selector_exclusions *exclusions)
{
    bool has_match = false;
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id++) {
        bool is_unconditional = exclusions->has_only_negated_patterns ||
                                function_set_contains(&selector->unconditional, id);
        bool may_match = (is_unconditional || function_set_contains(&selector->may_match, id)) &&
                         !function_set_contains(&exclusions->unconditional, id);
        function_set_assign(&selector->unconditional, id, is_unconditional);
        function_set_assign(&selector->may_match, id, may_match);
        function_set_assign(&selector->always_match, id,
                            may_match && is_unconditional &&
                                !function_set_contains(&exclusions->conditional, id));
        has_match |= may_match;
    }
    return has_match;
}

bool selector_parse_prefix(struct selector *selector, const char **cursor,
                           const struct field_schema *schema, struct parse_error *error)
{
    const char *start = *cursor;
    struct selector_exclusions exclusions = {.has_only_negated_patterns = true};
    *selector = (struct selector){};
    for (;; ++*cursor) {
        if (!parse_pattern(selector, &exclusions, cursor, schema, error))
            return false;
        if (**cursor != ',')
            break;
    }
    return apply_exclusions(selector, &exclusions) ||
           parse_error_set(error, start, "the exclusions leave no function.");
}

bool selector_parse(struct selector *selector, const char *text, const struct field_schema *schema,
                    struct parse_error *error)
{
    *selector = (struct selector){};
    if (strnlen(text, MAX_LEXER_INPUT_LENGTH + 1) > MAX_LEXER_INPUT_LENGTH)
        return parse_error_set(error, nullptr, "the selector is longer than the limit of 64 KiB.");
    return selector_parse_prefix(selector, &text, schema, error) &&
           (!*text || parse_error_set(error, text, "expected ',' or the end."));
}

void selector_clear(struct selector *selector)
{
    for (size_t i = 0; i < selector->pattern_count; i++)
        for (size_t j = 0; j < selector->patterns[i].condition_count; j++)
            free(selector->patterns[i].conditions[j]);
    free(selector->patterns);
    *selector = (struct selector){};
}

static bool pattern_matches(const struct selector_pattern *pattern, const struct call *call,
                            const void *subject)
{
    bool matches = function_set_contains(&pattern->functions, call->function->id);
    for (size_t i = 0; matches && i < pattern->condition_count; i++)
        matches = condition_matches(pattern->conditions[i], call, subject);
    return matches;
}

bool selector_matches(const struct selector *selector, const struct call *call, const void *subject)
{
    unsigned id = call->function->id;
    if (id >= API_FUNCTION_COUNT || !function_set_contains(&selector->may_match, id))
        return false;
    if (function_set_contains(&selector->always_match, id))
        return true;
    bool matches = function_set_contains(&selector->unconditional, id);
    for (size_t i = 0; i < selector->pattern_count; i++) {
        const struct selector_pattern *pattern = &selector->patterns[i];
        if ((pattern->is_negated || !matches) && pattern_matches(pattern, call, subject)) {
            if (pattern->is_negated)
                return false;
            matches = true;
        }
    }
    return matches;
}
