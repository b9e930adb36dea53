/* Evaluates postfix formulas on a stack. */
#include "trace/api/formula.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

static double evaluate_field(const struct call *call, int index)
{
    const struct api_field *field = &call->function->layout->fields[index];
    int64_t value = call->values[index].i;
    if (!call_has_field(call, index))
        return NAN;
    if (field->type == TYPE_CHAR)
        return !strchr("NnLl", (int)value);
    return field->enum_id ? value != 0 : (double)value;
}

static double apply_operator(enum formula_term term, double left, double right)
{
    switch (term) {
    case TERM_ADD:
        return left + right;
    case TERM_SUBTRACT:
        return left - right;
    case TERM_MULTIPLY:
        return left * right;
    case TERM_DIVIDE:
        return left / right;
    case TERM_MIN:
        return MIN(left, right);
    default:
        return MAX(left, right);
    }
}

double formula_evaluate(const uint8_t *terms, const struct call *call)
{
    double stack[MAX_FLOPS_TERMS] = {};
    double *top = stack;
    for (; *terms != TERM_END; terms++) {
        if (*terms >= TERM_NUMBER) {
            *++top = *terms >= TERM_FIELD ? evaluate_field(call, *terms - TERM_FIELD)
                                          : *terms - TERM_NUMBER;
            if (isnan(*top))
                return NAN;
        } else if (*terms == TERM_SELECT && top >= stack + 3) {
            top -= 2;
            *top = *top != 0 ? top[1] : top[2];
        } else if (top >= stack + 2) {
            top--;
            *top = apply_operator(*terms, top[0], top[1]);
        }
    }
    return *top;
}

int formula_get_field_index(const uint8_t *terms, const struct call *call)
{
    int first_index = terms[0] - TERM_FIELD;
    if (first_index < 0)
        return -1;
    if (terms[1] == TERM_END)
        return first_index;
    if (terms[3] != TERM_SELECT || terms[4] != TERM_END || !call_has_field(call, first_index))
        return -1;
    uint8_t selected_term = evaluate_field(call, first_index) != 0 ? terms[1] : terms[2];
    return MAX(selected_term - TERM_FIELD, -1);
}
