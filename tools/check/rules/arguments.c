/* Finds the argument that violates trace/api/arguments.txt or an operand's leading dimension. */
#include <inttypes.h>
#include <string.h>

#include "tools/check/rules/rules.h"
#include "tools/format/values.h"
#include "trace/api/argument_rules.h"
#include "trace/api/operands.h"

#define ARGUMENT_REMEDY "Correct that argument."
#define LD_REMEDY                                                                                  \
    "A leading dimension is the distance in elements between the columns of the matrix as it is "  \
    "stored, before any transpose. The rows of a C array are columns to cuBLAS."

/* Each find_* function returns true if it has filled this in. */
struct violation {
    int field_index;
    GString *description; /* a clause that starts with the field's name */
};

static const struct api_field *get_field(const struct call *call, int index)
{
    return &call->function->layout->fields[index];
}

/* Sets the description to "NAME must REQUIREMENT, but is VALUE". */
static bool set_unmet_requirement(struct violation *violation, const struct call *call, int index,
                                  const char *requirement)
{
    violation->field_index = index;
    g_string_printf(violation->description, "%s must %s, but is ", get_field(call, index)->name,
                    requirement);
    append_value(violation->description, get_field(call, index), call->values[index]);
    return true;
}

/* Sets the description to "NAME VALUE ", followed by the formatted text. */
[[gnu::format(printf, 4, 5)]]
static bool set_violation(struct violation *violation, const struct call *call, int index,
                          const char *format, ...)
{
    violation->field_index = index;
    g_string_printf(violation->description, "%s ", get_field(call, index)->name);
    append_value(violation->description, get_field(call, index), call->values[index]);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(g_string_append_c(violation->description, ' '), format, arguments);
    va_end(arguments);
    return true;
}

static bool find_invalid_enum(struct violation *violation, const struct call *call, int index)
{
    const struct api_field *field = get_field(call, index);
    if (field->role != ROLE_ARGUMENT || api_get_label(field->enum_id, call->values[index].i))
        return false;
    return set_violation(violation, call, index, "is not a value of %s",
                         api_enums[field->enum_id].name);
}

static bool find_invalid_letter(struct violation *violation, const struct call *call, int index,
                                const char *letters)
{
    int64_t value = call->values[index].i;
    if (value && strchr(letters, g_ascii_toupper((char)value)))
        return false;
    g_autoptr(GString) requirement = g_string_new("be one of ");
    for (const char *letter = letters; *letter; letter++)
        g_string_append_printf(requirement, letter == letters ? "%c" : ", %c", *letter);
    return set_unmet_requirement(violation, call, index, requirement->str);
}

static bool find_number_out_of_range(struct violation *violation, const struct call *call,
                                     int index, enum parameter_kind kind)
{
    if (parameter_kind_accepts(kind, call->values[index].i))
        return false;
    if (kind != PARAMETER_INCREMENT)
        return set_unmet_requirement(violation, call, index,
                                     kind == PARAMETER_SIZE ? "not be negative" : "be positive");
    violation->field_index = index;
    g_string_printf(violation->description, "%s must not be 0", get_field(call, index)->name);
    return true;
}

static bool find_invalid_value(struct violation *violation, const struct call *call, int index)
{
    const struct api_field *field = get_field(call, index);
    if (!call_has_field(call, index) || field->type == TYPE_ADDRESS)
        return false;
    const struct api_parameter_rule *rule = api_find_parameter_rule(call->function, field->name);
    if (rule && rule->kind == PARAMETER_UNRESTRICTED)
        return false;
    if (field->enum_id == API_ENUM_character)
        return rule && rule->kind == PARAMETER_OPTION &&
               find_invalid_letter(violation, call, index, rule->value);
    if (field->enum_id != API_ENUM_NONE)
        return find_invalid_enum(violation, call, index);
    return rule && find_number_out_of_range(violation, call, index, rule->kind);
}

/* Either index may be -1. */
static bool find_failed_comparison(struct violation *violation, const struct call *call,
                                   int left_index, enum relation_operator comparison,
                                   int right_index)
{
    if (!call_has_field(call, left_index) || !call_has_field(call, right_index))
        return false;
    int64_t left = call->values[left_index].i;
    int64_t right = call->values[right_index].i;
    if (comparison == RELATION_EQUAL ? left == right : left >= right)
        return false;
    return set_violation(violation, call, left_index, "%s %s %" PRId64,
                         comparison == RELATION_EQUAL ? "differs from" : "is less than",
                         get_field(call, right_index)->name, right);
}

static bool find_invalid_ld(struct violation *violation, const struct call *call,
                            const struct api_operand *spec)
{
    const uint8_t *min_ld_formula = operand_get_min_ld_formula(spec, call);
    if (!min_ld_formula || !call_has_field(call, spec->ld_index))
        return false;
    const char *matrix_name = get_field(call, spec->address_index)->name;
    if (find_failed_comparison(violation, call, spec->ld_index, RELATION_AT_LEAST,
                               formula_get_field_index(min_ld_formula, call))) {
        g_string_append_printf(violation->description, ", the %s count of %s",
                               min_ld_formula == spec->rows_formula ? "row" : "column",
                               matrix_name);
        return true;
    }
    int64_t ld = call->values[spec->ld_index].i;
    double min_ld = formula_evaluate(min_ld_formula, call);
    if ((double)ld < min_ld)
        return set_violation(violation, call, spec->ld_index,
                             "is less than %.0f, the row count of %s", min_ld, matrix_name);
    return ld < 1 && set_violation(violation, call, spec->ld_index,
                                   "is less than 1, the minimum even for an empty matrix");
}

static bool find_failed_relation(struct violation *violation, const struct call *call,
                                 enum relation_operator comparison)
{
    size_t count = 0;
    const struct api_relation *relations = api_get_relations(call->function, &count);
    for (size_t i = 0; i < count; i++) {
        int left_index = formula_get_field_index(relations[i].left_formula, call);
        int right_index = formula_get_field_index(relations[i].right_formula, call);
        /* An unread transa or transb means that the descriptor itself may be the cause. */
        if (left_index < 0 || right_index < 0)
            return false;
        if (relations[i].comparison == comparison &&
            find_failed_comparison(violation, call, left_index, comparison, right_index))
            return true;
    }
    return false;
}

/* pointee_index is the field for the value of a scalar or an output. */
static bool find_null_pointer(struct violation *violation, const struct call *call,
                              int pointee_index)
{
    const struct api_field *pointee = get_field(call, pointee_index);
    if (!api_field_is_pointee(pointee) || call_get_integer_at(call, pointee->source_index, 1) != 0)
        return false;
    const char *name = get_field(call, pointee->source_index)->name;
    const struct api_parameter_rule *rule = api_find_parameter_rule(call->function, name);
    if (rule && rule->kind == PARAMETER_NULLABLE_IF &&
        call_get_integer_at(call, api_find_field(call->function->layout, rule->value), 1) != 0)
        return false;
    violation->field_index = pointee->source_index;
    g_string_printf(violation->description, "%s must not be NULL", name);
    return true;
}

static bool find_violation(struct violation *violation, const struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    const struct api_routine *routine = api_get_routine(call->function);
    for (int i = 0; i < layout->field_count; i++)
        if (find_invalid_value(violation, call, i))
            return true;
    /* In parameter order, because the library reports the first invalid leading dimension. */
    for (int ld_index = 0; ld_index < layout->field_count; ld_index++)
        for (unsigned i = 0; i < routine->operand_count; i++)
            if (routine->operands[i].ld_index == ld_index &&
                find_invalid_ld(violation, call, &routine->operands[i]))
                return true;
    if (find_failed_relation(violation, call, RELATION_AT_LEAST))
        return true;
    for (int i = layout->argument_count; i < layout->field_count; i++)
        if (find_null_pointer(violation, call, i))
            return true;
    return find_failed_relation(violation, call, RELATION_EQUAL);
}

/* Whether the call failed in a way that an invalid argument can cause. */
static bool has_argument_error(const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    return call_has_status(call, "INVALID_VALUE") || call_has_status(call, "NOT_SUPPORTED") ||
           (call_has_status(call, "MAPPING_ERROR") &&
            call->function->category == CATEGORY_TRANSFER) ||
           traced->dev_info < 0;
}

bool arguments_explain_failure(struct rule_context *context, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    g_autoptr(GString) description = g_string_new(nullptr);
    struct violation violation = {.description = description};
    if (!has_argument_error(traced) || !find_violation(&violation, call))
        return false;
    g_autoptr(GString) result = g_string_new(nullptr);
    append_status(result, call->function, call->status);
    if (call->status == 0)
        append_dev_info(APPEND_LITERAL(result, " with "), traced);
    bool is_ld = g_str_has_prefix(get_field(call, violation.field_index)->name, "ld");
    finding_set_add(context->findings, traced,
                    DIAGNOSTIC("invalid_argument", SEVERITY_ERROR,
                               is_ld ? LD_REMEDY : ARGUMENT_REMEDY,
                               .variant = violation.field_index),
                    "The call returned %s: %s.", result->str, description->str);
    return true;
}

/* gemv returns SUCCESS for some arguments that NVIDIA's documentation forbids. */
void arguments_check_successful_call(struct rule_context *context, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    /* find_violation() is slow, so this test rejects nearly all calls first. */
    bool is_suspect =
        call_get_integer(call, KEY_M, 0) < 0 || call_get_integer(call, KEY_N, 0) < 0 ||
        call_get_integer(call, KEY_INCX, 1) == 0 || call_get_integer(call, KEY_INCY, 1) == 0;
    if (!is_suspect || !strstr(call->function->name, "gemv"))
        return;
    g_autoptr(GString) description = g_string_new(nullptr);
    struct violation violation = {.description = description};
    if (find_violation(&violation, call))
        finding_set_add(context->findings, traced,
                        DIAGNOSTIC("invalid_argument", SEVERITY_WARNING, ARGUMENT_REMEDY,
                                   .variant = violation.field_index),
                        "The call returned SUCCESS although an argument is invalid: %s.",
                        description->str);
}
