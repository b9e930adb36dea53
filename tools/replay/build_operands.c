/* Binds an array to each matrix and vector operand that the API table describes. */
#include "tools/replay/call_program_builder.h"

enum { BATCH_MATRIX_ALIGNMENT = 16 };

static uint64_t get_absolute_value(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static struct array describe_operand_array(struct call_operand operand, const struct call *call)
{
    const struct api_operand *spec = operand.spec;
    struct array array = get_array_template(operand.element);
    array.fill_pattern = FILL_RANDOM;
    if (call->function->library == LIBRARY_CUBLASLT && operand.form == FORM_PARTIAL)
        operand.columns += 32; /* the tiled orders are padded */
    /* With 8-bit elements, an extent in bytes is an element count. */
    struct api_operand strided_spec = *spec;
    strided_spec.is_pointer_array = false;
    operand.spec = &strided_spec;
    operand.element.bit_count = 8;
    if (spec->is_pointer_array) {
        struct call_operand single_matrix = operand;
        single_matrix.batch_count = 1;
        uint64_t alignment_in_elements = MAX(BATCH_MATRIX_ALIGNMENT / get_element_size(&array), 1);
        operand.stride =
            (int64_t)((operand_get_extent_bytes(&single_matrix) + alignment_in_elements - 1) /
                      alignment_in_elements * alignment_in_elements);
    }
    array.element_count = operand_get_extent_bytes(&operand);
    array.is_pointer_array = spec->is_pointer_array;
    array.offset_bytes = spec->is_pointer_array ? 0 : operand.address % 256;

    bool must_be_nonsingular =
        call->function->category == CATEGORY_SOLVER || spec->form == FORM_TRIANGLE;
    if (must_be_nonsingular && !spec->is_vector && operand.ld >= operand.rows) {
        array.fill_pattern = FILL_DIAGONALLY_DOMINANT;
        array.rows = operand.rows;
        array.columns = operand.columns;
        array.ld = operand.columns > 1 ? operand.ld : operand.rows;
    }
    if (array.is_pointer_array || array.fill_pattern == FILL_DIAGONALLY_DOMINANT) {
        array.batch_count = operand.batch_count;
        array.stride = operand.batch_count > 1 ? get_absolute_value(operand.stride) : 0;
    }
    return array;
}

static void bind_operand(struct call_program *program, const struct call *call,
                         struct call_operand operand)
{
    int argument_index = (int)operand.spec->address_index;
    const char *name = call->function->layout->fields[argument_index].name;
    if (operand.element.bit_count == 0 && operand.spec->type_index >= 0)
        call_program_mark_unsupported(program,
                                      "the type of %s is unknown to this build of blastrace", name);
    if (operand.batch_count > 1 && operand.stride < 0 && !operand.spec->is_pointer_array)
        call_program_mark_unsupported(program, "the stride of %s is negative", name);
    struct array array = describe_operand_array(operand, call);
    /* Preserve aliasing: a call that takes one array twice reads less memory, or works in place. */
    struct program_variable *alias =
        program->call_step.arguments[find_first_aliased_operand(call, argument_index)].variable;
    if (!alias || array.is_pointer_array != alias->array.is_pointer_array ||
        get_element_size(&array) != get_element_size(&alias->array) ||
        (array.is_pointer_array && array.stride != alias->array.stride)) {
        call_program_bind_array(program, argument_index, array);
        return;
    }
    program->call_step.arguments[argument_index] = ARGUMENT_VALUE_OF(alias);
    call_program_check_array_size(program, name, &array);
    alias->array.element_count = MAX(alias->array.element_count, array.element_count);
}

void call_program_bind_operands(struct call_program *program, const struct call *call)
{
    /* An operand that is not accessed when beta is 0 must still be allocated. */
    struct call call_without_beta = *call;
    if (call->function->layout->key_indexes[KEY_BETA] >= 0)
        call_without_beta.unread_mask |= UINT64_C(1)
                                         << call->function->layout->key_indexes[KEY_BETA];
    struct call_operand operands[MAX_OPERANDS];
    size_t count = call_get_operands(&call_without_beta, operands);
    for (size_t i = 0; i < count; i++) {
        struct api_operand spec = *operands[i].spec;
        spec.is_pointer_array |= get_integer_by_name(call, "batchMode", 0) != 0;
        operands[i].spec = &spec;
        /* The result of a dot product is already bound, as a scalar. */
        if (operands[i].address && !program->call_step.arguments[spec.address_index].variable)
            bind_operand(program, call, operands[i]);
    }

    count = call_get_operands(call, operands);
    for (size_t i = 0; i < count; i++) {
        struct program_variable *variable =
            program->call_step.arguments[operands[i].spec->address_index].variable;
        if (variable)
            variable->is_input |= (operands[i].access & ACCESS_IN) != 0;
    }
    for (size_t i = 0; i < count; i++) {
        struct program_variable *variable =
            program->call_step.arguments[operands[i].spec->address_index].variable;
        if (variable)
            variable->array.needs_restore |= variable->is_input && operands[i].access & ACCESS_OUT;
    }

    /* An operand with a size <= 0 has no elements, but the library may validate its address. */
    const struct api_routine *routine = api_get_routine(call->function);
    for (unsigned i = 0; i < routine->operand_count; i++) {
        int argument_index = (int)routine->operands[i].address_index;
        if (call->values[argument_index].u &&
            !program->call_step.arguments[argument_index].variable)
            call_program_bind_array(program, argument_index, (struct array){});
    }
}
