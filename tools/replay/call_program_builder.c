/* Appends variables, arrays and library objects to a call program. */
#include "tools/replay/call_program_builder.h"

void call_program_mark_unsupported(struct call_program *program, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!program->unsupported_reason)
        program->unsupported_reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

struct program_variable *call_program_add_variable(struct call_program *program, const char *c_type,
                                                   const char *name)
{
    struct program_variable *variable = g_new0(struct program_variable, 1);
    variable->c_type = c_type;
    variable->name = g_strdup(name);
    g_ptr_array_add(program->variables, variable);
    return variable;
}

void call_program_check_array_size(struct call_program *program, const char *name,
                                   const struct array *array)
{
    /* Below this limit, multiplication by an element size cannot overflow. */
    constexpr uint64_t count_limit = UINT64_C(1) << 44;
    if (array->element_count >= count_limit || array->batch_count >= count_limit)
        call_program_mark_unsupported(program, "%s is larger than any GPU's memory", name);
}

struct program_variable *call_program_add_array(struct call_program *program, const char *name,
                                                struct array array)
{
    call_program_check_array_size(program, name, &array);
    struct program_variable *variable = call_program_add_variable(program, nullptr, name);
    variable->array = array;
    struct program_step step = {STEP_CREATE_ARRAY, nullptr, {ARGUMENT_VALUE_OF(variable)}};
    g_array_append_val(program->setup_steps, step);
    return variable;
}

struct program_variable *call_program_add_object(struct call_program *program, const char *c_type,
                                                 const char *name, enum api_id create,
                                                 enum api_id destroy)
{
    struct program_variable *object = call_program_add_variable(program, c_type, name);
    ADD_SETUP_CALL(program, create, ARGUMENT_ADDRESS_OF(object));
    struct program_step step = {STEP_CALL, &api_functions[destroy], {ARGUMENT_VALUE_OF(object)}};
    g_array_prepend_val(program->cleanup_steps, step);
    return object;
}

struct array get_array_template(struct element_type element)
{
    static const enum scalar_type float_types[] = {
        [FLOAT_FORMAT_E4M3] = SCALAR_E4M3, [FLOAT_FORMAT_E5M2] = SCALAR_E5M2,
        [FLOAT_FORMAT_F16] = SCALAR_HALF,  [FLOAT_FORMAT_BF16] = SCALAR_BFLOAT16,
        [FLOAT_FORMAT_F32] = SCALAR_FLOAT, [FLOAT_FORMAT_F64] = SCALAR_DOUBLE};
    unsigned bit_count = element.bit_count >> element.is_complex;
    enum scalar_type integer_type = bit_count > 32  ? SCALAR_INT64
                                    : bit_count > 8 ? SCALAR_INT32
                                                    : SCALAR_BYTE;
    return (struct array){.scalar_type =
                              element.format ? float_types[element.format] : integer_type,
                          .is_complex = element.is_complex};
}

struct program_variable *call_program_bind_array(struct call_program *program, int argument_index,
                                                 struct array array)
{
    const char *name = program->call_step.function->layout->fields[argument_index].name;
    return program->call_step.arguments[argument_index].variable =
               call_program_add_array(program, name, array);
}
