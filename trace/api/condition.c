/* Parses a selector's FIELD OPERATOR VALUE conditions, and evaluates them on calls. */
#include "trace/api/condition.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum comparison_result { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
#define NO_LABEL INT32_MIN

struct condition {
    /* The field: of the schema if schema_index >= 0, otherwise of each function's layout. */
    int schema_index;
    struct selector_field schema_field;
    bool (*read_field)(const void *subject, size_t schema_index, union value *value);
    int8_t field_indexes[API_FUNCTION_COUNT];

    unsigned accepted_results; /* the operator, as a mask of enum comparison_result */

    /* The value, in each interpretation that it has. */
    char text[LEXER_VALUE_SIZE];
    bool is_null;
    bool is_number;
    long double number;                   /* represents any 64-bit integer exactly */
    int32_t label_values[API_ENUM_COUNT]; /* NO_LABEL if text is not in that enumeration */
};

static bool matches_label(const char *word, enum api_enum_id enum_id, const char *label)
{
    return strcasecmp(word, label) == 0 ||
           strcasecmp(word, api_get_short_label(enum_id, label)) == 0;
}

/* word is a label or its BLAS letter. Returns the letter if as_letter, otherwise the number. */
static int32_t parse_blas_option(const char *word, enum api_enum_id enum_id, bool as_letter)
{
    const struct api_enum *enumeration = &api_enums[enum_id];
    for (size_t i = 0; i < enumeration->label_count; i++) {
        const struct api_label *label = &enumeration->labels[i];
        char letter = *api_get_short_label(enum_id, label->name);
        if (matches_label(word, enum_id, label->name) || (!word[1] && toupper(word[0]) == letter))
            return as_letter ? letter : label->value;
    }
    return NO_LABEL;
}

static int32_t parse_label(const char *word, enum api_enum_id enum_id)
{
    /* The legacy API and cuSOLVER pass these as letters, so each spelling matches both types. */
    static const enum api_enum_id blas_options[] = {
        API_ENUM_cublasOperation_t, API_ENUM_cublasFillMode_t, API_ENUM_cublasSideMode_t,
        API_ENUM_cublasDiagType_t};
    bool is_letter = enum_id == API_ENUM_character;
    if (is_letter && isalpha((unsigned char)word[0]) && !word[1])
        return toupper(word[0]);
    for (size_t i = 0; *word && i < sizeof blas_options / sizeof *blas_options; i++) {
        if (!is_letter && enum_id != blas_options[i])
            continue;
        int32_t value = parse_blas_option(word, blas_options[i], is_letter);
        if (value != NO_LABEL)
            return value;
    }
    const struct api_enum *enumeration = &api_enums[enum_id];
    for (size_t i = 0; !is_letter && i < enumeration->label_count; i++)
        if (matches_label(word, enum_id, enumeration->labels[i].name))
            return enumeration->labels[i].value;
    return NO_LABEL;
}

static bool is_available(const struct api_field *field, const struct field_schema *schema)
{
    return schema->has_outputs ||
           (field->role != ROLE_RETURN_VALUE && !api_field_is_pointee(field));
}

/* Returns the index of the field that a user means by name, in any letter case; or -1. */
static int resolve_field_name(const struct api_layout *layout, const char *name)
{
    /* args.NAME, as in log's JSON, selects a parameter that a schema field hides, such as range. */
    bool is_qualified = strncmp(name, "args.", strlen("args.")) == 0;
    if (is_qualified)
        name += strlen("args.");
    int index = api_find_field(layout, name);
    for (int i = layout->field_count; index < 0 && i-- > 0;)
        if (strcasecmp(layout->fields[i].name, name) == 0)
            index = i;
    /* beta=0 refers to the scalar's value, not to its address. */
    int pointee_index = is_qualified ? -1 : api_find_pointee_field(layout, index);
    return pointee_index >= 0 ? pointee_index : index;
}

static bool set_unknown_field_error(const char *name, const char *position,
                                    const struct function_set *functions,
                                    const struct field_schema *schema, struct parse_error *error)
{
    struct suggestion suggestion = {.word = name};
    for (size_t i = 0; i < schema->field_count; i++)
        suggestion_add_candidate(&suggestion, schema->fields[i].name);
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id++) {
        const struct api_layout *layout = api_functions[id].layout;
        if (!function_set_contains(functions, id))
            continue;
        if (resolve_field_name(layout, name) >= 0)
            return parse_error_set(error, position,
                                   "%s is known only after the call, so only --where can test it.",
                                   name);
        for (int i = 0; i < layout->field_count; i++)
            if (is_available(&layout->fields[i], schema))
                suggestion_add_candidate(&suggestion, layout->fields[i].name);
    }
    if (suggestion.best_match[0] && name[0])
        return parse_error_set(error, position, "no matching function has '%s'. Did you mean %s?",
                               name, suggestion.best_match);
    return parse_error_set(
        error, position, "no matching function has '%s'. `blastrace list` shows their parameters.",
        name);
}

/* The two bind functions set used_enums[id] for each enumeration that the field can hold. */
static bool bind_schema_field(struct condition *condition, const char *name,
                              const struct field_schema *schema, bool used_enums[API_ENUM_COUNT])
{
    for (size_t i = 0; i < schema->field_count; i++) {
        if (strcasecmp(name, schema->fields[i].name) != 0)
            continue;
        condition->schema_index = (int)i;
        condition->schema_field = schema->fields[i];
        condition->read_field = schema->read_field;
        used_enums[API_ENUM_cublasStatus_t] = used_enums[API_ENUM_cusolverStatus_t] =
            schema->fields[i].is_status;
        return true;
    }
    return false;
}

/* On success, narrows functions to those that have the field. */
static bool bind_layout_field(struct condition *condition, const char *name,
                              struct function_set *functions, const struct field_schema *schema,
                              bool used_enums[API_ENUM_COUNT])
{
    struct function_set functions_with_field = {};
    bool is_found = false;
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id++) {
        const struct api_layout *layout = api_functions[id].layout;
        int index = function_set_contains(functions, id) ? resolve_field_name(layout, name) : -1;
        if (index < 0)
            continue;
        const struct api_field *field = &layout->fields[index];
        /* Otherwise a rule would match only the legacy function, which takes scalars by value. */
        if (!schema->has_outputs && field->role == ROLE_SCALAR)
            return false;
        if (!is_available(field, schema))
            continue;
        condition->field_indexes[id] = (int8_t)index;
        used_enums[field->enum_id] = is_found = true;
        function_set_assign(&functions_with_field, id, true);
    }
    if (is_found)
        *functions = functions_with_field;
    return is_found;
}

static bool parse_operator(struct condition *condition, const char **cursor,
                           struct parse_error *error)
{
    static const struct {
        char text[3];
        unsigned accepted_results;
    } operators[] = {{"!=", LESS | GREATER | UNORDERED},
                     {"<=", LESS | EQUAL},
                     {">=", GREATER | EQUAL},
                     {"==", EQUAL},
                     {"=", EQUAL},
                     {"<", LESS},
                     {">", GREATER}};
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        size_t length = strlen(operators[i].text);
        if (strncmp(*cursor, operators[i].text, length) == 0) {
            condition->accepted_results = operators[i].accepted_results;
            *cursor = lexer_skip_spaces(*cursor + length);
            return true;
        }
    }
    return parse_error_set(error, *cursor, "expected =, !=, <, <=, > or >=.");
}

static bool has_string_field(const struct condition *condition)
{
    return condition->schema_index >= 0 && condition->schema_field.type == TYPE_STRING;
}

static bool set_invalid_value_error(const char *name, const char *word,
                                    const bool used_enums[API_ENUM_COUNT], const char *position,
                                    struct parse_error *error)
{
    struct suggestion suggestion = {.word = word};
    const char *example = nullptr;
    for (enum api_enum_id enum_id = 1; enum_id < API_ENUM_COUNT; enum_id++) {
        for (size_t i = api_enums[enum_id].label_count; used_enums[enum_id] && i-- > 0;) {
            example = api_get_short_label(enum_id, api_enums[enum_id].labels[i].name);
            suggestion_add_candidate(&suggestion, example);
        }
    }
    if (!example)
        return parse_error_set(error, position, "expected a number for %s, not '%s'.", name, word);
    if (suggestion.best_match[0] && word[0])
        return parse_error_set(error, position, "'%s' is not a value of %s. Did you mean %s?", word,
                               name, suggestion.best_match);
    return parse_error_set(error, position, "'%s' is not a value of %s, such as %s.", word, name,
                           example);
}

/* Interprets condition->text, the value that the field called name is compared with. */
static bool interpret_value(struct condition *condition, const char *name,
                            const bool used_enums[API_ENUM_COUNT], const char *position,
                            struct parse_error *error)
{
    const char *word = condition->text;
    const char *end = word;
    bool is_true = strcasecmp(word, "true") == 0;
    condition->number = is_true;
    condition->is_number = is_true || strcasecmp(word, "false") == 0 ||
                           (lexer_read_number(&end, &condition->number) && !*end);
    condition->is_null = strcasecmp(word, "null") == 0;
    bool is_string = has_string_field(condition);
    bool tests_equality =
        condition->accepted_results == EQUAL || condition->accepted_results & UNORDERED;
    if ((is_string || condition->is_null) && !tests_equality)
        return parse_error_set(error, position, "%s can only be compared with = or !=.",
                               is_string ? name : word);

    bool is_valid = is_string || condition->is_null || condition->is_number;
    for (enum api_enum_id enum_id = 1; enum_id < API_ENUM_COUNT; enum_id++) {
        condition->label_values[enum_id] =
            used_enums[enum_id] ? parse_label(word, enum_id) : NO_LABEL;
        is_valid |= condition->label_values[enum_id] != NO_LABEL;
    }
    return is_valid || set_invalid_value_error(name, word, used_enums, position, error);
}

static bool parse_condition(struct condition *condition, const char **cursor,
                            struct function_set *functions, const struct field_schema *schema,
                            struct parse_error *error)
{
    const char *name_position = lexer_skip_spaces(*cursor);
    char name[LEXER_WORD_SIZE];
    bool used_enums[API_ENUM_COUNT] = {};
    if (!lexer_read_word(cursor, "=!<>,():;", name, error))
        return false;
    if (!name[0])
        return parse_error_set(error, name_position, "expected a condition, such as m>=64.");
    if (!bind_schema_field(condition, name, schema, used_enums) &&
        !bind_layout_field(condition, name, functions, schema, used_enums))
        return set_unknown_field_error(name, name_position, functions, schema, error);
    if (!parse_operator(condition, cursor, error))
        return false;
    const char *value_position = *cursor;
    /* A string may contain a colon, as in solve.c:42. */
    const char *delimiters = has_string_field(condition) ? ",()" : ",():;";
    return lexer_read_value(cursor, delimiters, condition->text, error) &&
           interpret_value(condition, name, used_enums, value_position, error);
}

struct condition *condition_parse(const char **cursor, struct function_set *functions,
                                  const struct field_schema *schema, struct parse_error *error)
{
    struct condition *condition = calloc(1, sizeof *condition);
    if (!condition) {
        parse_error_set(error, nullptr, "out of memory.");
        return nullptr;
    }
    condition->schema_index = -1;
    if (parse_condition(condition, cursor, functions, schema, error))
        return condition;
    free(condition);
    return nullptr;
}

static enum comparison_result compare_numbers(long double left, long double right)
{
    if (left == right)
        return EQUAL;
    return __builtin_isunordered(left, right) ? UNORDERED : left < right ? LESS : GREATER;
}

/* Unlike in C, NaN equals NaN, so that alpha=nan can match. */
static enum comparison_result compare_floats(long double left, long double right)
{
    return __builtin_isnan(left) && __builtin_isnan(right) ? EQUAL : compare_numbers(left, right);
}

static enum comparison_result compare_field_value(const struct condition *condition,
                                                  enum value_type type, enum api_enum_id enum_id,
                                                  union value value)
{
    if (type == TYPE_STRING)
        return fnmatch(condition->text, value.string, FNM_CASEFOLD) == 0 ? EQUAL : UNORDERED;
    if (enum_id && condition->label_values[enum_id] != NO_LABEL)
        return compare_numbers(type == TYPE_CHAR ? toupper((unsigned char)value.i) : value.i,
                               condition->label_values[enum_id]);
    if (!condition->is_number)
        return UNORDERED;
    /* Round to the field's precision, as the compiler rounded the program's 0.1f. */
    if (type == TYPE_FLOAT)
        return compare_floats(value.f32, (float)condition->number);
    if (type == TYPE_DOUBLE)
        return compare_floats(value.f64, (double)condition->number);
    bool is_unsigned = type == TYPE_UINT64 || type == TYPE_ADDRESS;
    return compare_numbers(is_unsigned ? (long double)value.u : (long double)value.i,
                           condition->number);
}

bool condition_matches(const struct condition *condition, const struct call *call,
                       const void *subject)
{
    union value value = {};
    enum value_type type = condition->schema_field.type;
    enum api_enum_id enum_id =
        condition->schema_field.is_status ? api_get_status_enum(call->function) : API_ENUM_NONE;
    bool is_known = false;
    if (condition->schema_index >= 0) {
        is_known = condition->read_field(subject, condition->schema_index, &value);
    } else {
        int index = (int)condition->field_indexes[call->function->id];
        is_known = call_has_field(call, index);
        if (is_known) {
            value = call->values[index];
            type = call->function->layout->fields[index].type;
            enum_id = call->function->layout->fields[index].enum_id;
        }
    }
    if (condition->is_null)
        return is_known != (condition->accepted_results == EQUAL);
    if (!is_known)
        return false;
    if (condition->schema_field.matches_subject) {
        bool matches = condition->schema_field.matches_subject(condition->text, subject);
        return condition->accepted_results & (matches ? EQUAL : UNORDERED);
    }
    return condition->accepted_results & compare_field_value(condition, type, enum_id, value);
}

int condition_get_schema_index(const struct condition *condition)
{
    return condition->schema_index;
}
