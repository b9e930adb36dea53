/* Parses fault rules: a selector followed by :KEY=VALUE settings. */
#include "inject/rule_parser.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const enum api_enum_id status_enums[] = {API_ENUM_cublasStatus_t, API_ENUM_cusolverStatus_t};

static bool parse_match_number(const char **cursor, uint64_t *number, struct parse_error *error)
{
    const char *start = lexer_skip_spaces(*cursor);
    char *end = nullptr;
    errno = 0;
    *number = isdigit((unsigned char)*start) ? strtoull(start, &end, 10) : 0;
    if (*number == 0 || errno)
        return parse_error_set(
            error, start,
            "when= must be a call number of at least 1, as in when=3, 3+, 3..5 or 3+10.");
    *cursor = lexer_skip_spaces(end);
    return true;
}

static bool parse_when(struct fault_rule *rule, const char **cursor, struct parse_error *error)
{
    if (!parse_match_number(cursor, &rule->first_match, error))
        return false;
    bool has_last = strncmp(*cursor, "..", 2) == 0;
    rule->last_match = rule->first_match;
    if (has_last) {
        const char *last = *cursor += 2;
        if (!parse_match_number(cursor, &rule->last_match, error))
            return false;
        if (rule->last_match < rule->first_match)
            return parse_error_set(error, last, "the when= range ends before it starts.");
    }
    if (**cursor != '+')
        return true;
    rule->last_match = has_last ? rule->last_match : UINT64_MAX;
    *cursor = lexer_skip_spaces(*cursor + 1);
    return !isdigit((unsigned char)**cursor) ||
           parse_match_number(cursor, &rule->match_step, error);
}

static bool parse_error_status(struct fault_rule *rule, const char **cursor,
                               struct parse_error *error)
{
    const char *start = lexer_skip_spaces(*cursor);
    char word[LEXER_WORD_SIZE];
    if (!lexer_read_word(cursor, ":;", word, error))
        return false;
    rule->fails_call = true;
    struct suggestion suggestion = {.word = word};
    for (size_t library = 0; library < 2; library++) {
        const struct api_enum *statuses = &api_enums[status_enums[library]];
        rule->statuses[library] = -1;
        for (size_t i = 0; i < statuses->label_count; i++) {
            const struct api_label *label = &statuses->labels[i];
            const char *name = api_get_short_label(status_enums[library], label->name);
            if (strcasecmp(word, name) == 0 || strcasecmp(word, label->name) == 0)
                rule->statuses[library] = label->value;
            suggestion_add_candidate(&suggestion, name);
            suggestion_add_candidate(&suggestion, label->name);
        }
    }
    if (rule->statuses[0] == 0 || rule->statuses[1] == 0)
        return parse_error_set(error, start, "error=%s is not a failure status.", word);
    if (rule->statuses[0] > 0 || rule->statuses[1] > 0)
        return true;
    if (suggestion.best_match[0] && word[0])
        return parse_error_set(error, start, "unknown status '%s'. Did you mean %s?", word,
                               suggestion.best_match);
    return parse_error_set(error, start,
                           "unknown status '%s'. error= takes a status name, such as ALLOC_FAILED.",
                           word);
}

static bool parse_integer(const char **cursor, long double min_value, long double max_value,
                          long double *number)
{
    /* Decimal digits only: a hexadecimal or exponent form would consume a mistyped letter. */
    const char *digits = *cursor + (**cursor == '-');
    const char *end = lexer_skip_spaces(digits + strspn(digits, "0123456789"));
    return lexer_read_number(cursor, number) && *cursor == end && min_value <= *number &&
           *number <= max_value;
}

static bool parse_probability(struct fault_rule *rule, const char **cursor,
                              struct parse_error *error)
{
    const char *start = *cursor;
    long double number = 0;
    bool is_number = lexer_read_number(cursor, &number) && **cursor != ',';
    if (**cursor == '%') {
        number /= 100;
        *cursor = lexer_skip_spaces(*cursor + 1);
    }
    rule->probability = (double)number;
    return (is_number && number > 0 && number <= 1) ||
           parse_error_set(error, start,
                           "prob= must be greater than 0 and at most 1, as in prob=0.01.");
}

static bool parse_seed(struct fault_rule *rule, const char **cursor, struct parse_error *error)
{
    const char *start = *cursor;
    long double number = 0;
    if (!parse_integer(cursor, 0, UINT64_MAX, &number))
        return parse_error_set(error, start, "seed= must be a non-negative integer, as in seed=7.");
    rule->seed = (uint64_t)number;
    return true;
}

static bool parse_rank(struct fault_rule *rule, const char **cursor, struct parse_error *error)
{
    const char *start = *cursor;
    long double number = 0;
    if (!parse_integer(cursor, 0, INT32_MAX, &number))
        return parse_error_set(error, start, "rank= must be a non-negative integer, as in rank=2.");
    rule->rank = (int32_t)number;
    return true;
}

static bool parse_dev_info(struct fault_rule *rule, const char **cursor, struct parse_error *error)
{
    const char *start = *cursor;
    long double number = 0;
    if (!parse_integer(cursor, INT32_MIN, INT32_MAX, &number) || number == 0)
        return parse_error_set(error, start, "info= must be a non-zero integer, as in info=3.");
    rule->dev_info = (int32_t)number;
    return true;
}

static bool parse_site(struct fault_rule *rule, const char **cursor, struct parse_error *error)
{
    const char *start = *cursor;
    char value[LEXER_VALUE_SIZE];
    if (!lexer_read_value(cursor, ":;", value, error))
        return false;
    size_t length = strlen(value);
    while (length > 0 && isspace((unsigned char)value[length - 1]))
        value[--length] = '\0';
    if (length == 0)
        return parse_error_set(error, start,
                               "site= must name a source line, file, function or module.");
    if (*start != '"' && **cursor == ':' && isdigit((unsigned char)(*cursor)[1]))
        return parse_error_set(error, start,
                               "a site= value with a line number must be in double quotes, as in "
                               "'site=\"solve.c:42\"'.");
    if (*start != '"' && strncmp(*cursor, "::", 2) == 0)
        return parse_error_set(
            error, start,
            "a site= value with :: must be in double quotes, as in 'site=\"Solver::step\"'.");
    rule->site = strdup(lexer_skip_spaces(value));
    return rule->site || parse_error_set(error, nullptr, "out of memory.");
}

static bool parse_sticky(struct fault_rule *rule, const char **cursor, struct parse_error *error)
{
    const char *start = *cursor;
    long double number = 0;
    if (!parse_integer(cursor, 0, 1, &number))
        return parse_error_set(error, start, "sticky= must be 1 or 0.");
    rule->is_sticky = number != 0;
    return true;
}

static bool parse_poison(struct fault_rule *rule, const char **cursor, struct parse_error *error)
{
    const char *start = *cursor;
    char word[LEXER_WORD_SIZE];
    if (!lexer_read_word(cursor, ":;", word, error))
        return false;
    rule->poison = strcasecmp(word, "nan") == 0 ? POISON_NAN : POISON_INF;
    return rule->poison == POISON_NAN || strcasecmp(word, "inf") == 0 ||
           parse_error_set(error, start, "poison= must be nan or inf, not '%s'.", word);
}

static bool parse_delay(struct fault_rule *rule, const char **cursor, struct parse_error *error)
{
    const long double max_delay_ns = 3600e9;
    const char *start = *cursor;
    long double delay_ns = 0;
    if (!lexer_read_duration(cursor, 0, &delay_ns) || !(delay_ns >= 1 && delay_ns <= max_delay_ns))
        return parse_error_set(
            error, start, "delay= must be a duration with a unit, at most 1h, as in delay=50ms.");
    rule->delay_ns = (uint64_t)delay_ns;
    return true;
}

enum { RULE_KEY_WHEN, RULE_KEY_PROB, RULE_KEY_SEED, RULE_KEY_COUNT = 10 };
static const struct {
    char name[8];
    bool (*parse)(struct fault_rule *rule, const char **cursor, struct parse_error *error);
} keys[RULE_KEY_COUNT] = {{"when", parse_when},     {"prob", parse_probability},
                          {"seed", parse_seed},     {"rank", parse_rank},
                          {"site", parse_site},     {"error", parse_error_status},
                          {"sticky", parse_sticky}, {"info", parse_dev_info},
                          {"poison", parse_poison}, {"delay", parse_delay}};

static bool parse_setting(struct fault_rule *rule, const char **cursor,
                          const char *key_positions[RULE_KEY_COUNT], struct parse_error *error)
{
    const char *start = lexer_skip_spaces(*cursor);
    char word[LEXER_WORD_SIZE];
    if (!lexer_read_word(cursor, "=:;", word, error))
        return false;
    struct suggestion suggestion = {.word = word};
    size_t key_index = 0;
    for (; key_index < RULE_KEY_COUNT && strcasecmp(word, keys[key_index].name) != 0; key_index++)
        suggestion_add_candidate(&suggestion, keys[key_index].name);
    if (key_index == RULE_KEY_COUNT && suggestion.best_match[0])
        return parse_error_set(error, start, "unknown key '%s'. Did you mean %s?", word,
                               suggestion.best_match);
    if (key_index == RULE_KEY_COUNT)
        return parse_error_set(error, start,
                               "unknown key '%s'. The keys are when, prob, seed, rank, site, "
                               "error, sticky, info, poison and delay.",
                               word);
    if (key_positions[key_index])
        return parse_error_set(error, start, "%s= is given twice.", keys[key_index].name);
    if (**cursor != '=')
        return parse_error_set(error, *cursor, "expected '=' and a value after '%s'.", word);
    key_positions[key_index] = start;
    *cursor = lexer_skip_spaces(*cursor + 1);
    return keys[key_index].parse(rule, cursor, error);
}

static bool parse_settings(struct fault_rule *rule, const char **cursor, struct parse_error *error)
{
    const char *key_positions[RULE_KEY_COUNT] = {nullptr};
    while (**cursor == ':') {
        ++*cursor;
        if (!parse_setting(rule, cursor, key_positions, error))
            return false;
    }
    if (**cursor && **cursor != ';')
        return parse_error_set(error, *cursor, "expected ':' and a key, as in cublasSgemm:when=3.");
    return key_positions[RULE_KEY_PROB] || !key_positions[RULE_KEY_SEED] ||
           parse_error_set(error, key_positions[RULE_KEY_SEED],
                           "seed= has no effect without prob=.");
}

/* Fails if no selected function supports the fault. `start` is the rule's text. */
static bool remove_unsupported_functions(struct fault_rule *rule, const char *start,
                                         struct parse_error *error)
{
    const struct api_function *example = nullptr;
    bool has_supported_function = false;
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id++) {
        const struct api_function *function = &api_functions[id];
        if (!function_set_contains(&rule->selector.may_match, id))
            continue;
        if (!example || (example->error_channel == ERROR_CHANNEL_NONE &&
                         function->error_channel != ERROR_CHANNEL_NONE))
            example = function;
        bool is_supported = !rule_get_unsupported_reason(rule, function);
        function_set_assign(&rule->selector.may_match, id, is_supported);
        has_supported_function |= is_supported;
    }
    return has_supported_function ||
           (example &&
            parse_error_set(error, start, "%s does not support this fault, because it %s.",
                            example->name, rule_get_unsupported_reason(rule, example)));
}

static bool parse_rule(struct fault_rule *rule, const char **cursor, struct parse_error *error)
{
    const char *start = *cursor;
    *rule = (struct fault_rule){
        .rank = -1, .first_match = 1, .last_match = UINT64_MAX, .match_step = 1, .probability = 1};
    if (!selector_parse_prefix(&rule->selector, cursor, FIELD_SCHEMA_BEFORE_CALL, error) ||
        !parse_settings(rule, cursor, error))
        return false;
    rule->fails_call |= rule->is_sticky || (!rule->dev_info && !rule->poison && !rule->delay_ns);
    if (!remove_unsupported_functions(rule, start, error))
        return false;
    size_t length = *cursor - start;
    while (isspace((unsigned char)start[length - 1]))
        length--;
    rule->text = strndup(start, length);
    return rule->text || parse_error_set(error, nullptr, "out of memory.");
}

bool rule_list_parse(struct rule_list *rules, const char *text, struct parse_error *error)
{
    if (strnlen(text, MAX_LEXER_INPUT_LENGTH + 1) > MAX_LEXER_INPUT_LENGTH)
        return parse_error_set(error, nullptr, "the text exceeds the limit of 64 KiB.");
    for (;;) {
        text += strspn(text, "; \t\r\n");
        if (!*text)
            return true;
        struct fault_rule *items = reallocarray(rules->items, rules->count + 1, sizeof *items);
        if (!items)
            return parse_error_set(error, nullptr, "out of memory.");
        rules->items = items;
        if (!parse_rule(&items[rules->count], &text, error)) {
            rule_clear(&items[rules->count]);
            return false;
        }
        rules->count++;
    }
}
