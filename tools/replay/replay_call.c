/* Looks up the fields and operands of a traced call. */
#include "tools/replay/replay_call.h"

#include "trace/api/operands.h"

int64_t get_integer_by_name(const struct call *call, const char *name, int64_t default_value)
{
    return call_get_integer_at(call, api_find_field(call->function->layout, name), default_value);
}

double get_real_field(const struct call *call, int field_index)
{
    union value value = call->values[field_index];
    return call->function->layout->fields[field_index].type == TYPE_FLOAT ? value.f32 : value.f64;
}

bool is_direct_operand(const struct api_function *function, int argument_index)
{
    const struct api_routine *routine = api_get_routine(function);
    for (unsigned i = 0; i < routine->operand_count; i++)
        if (routine->operands[i].address_index == argument_index)
            return !routine->operands[i].is_pointer_array &&
                   api_find_pointee_field(function->layout, argument_index) < 0;
    return false;
}

int find_first_aliased_operand(const struct call *call, int argument_index)
{
    const struct api_routine *routine = api_get_routine(call->function);
    for (unsigned i = 0; i < routine->operand_count; i++)
        if (call->values[routine->operands[i].address_index].u == call->values[argument_index].u)
            return routine->operands[i].address_index;
    return argument_index;
}

uint64_t get_address_alignment(uint64_t address, uint64_t max_alignment)
{
    address |= max_alignment;
    return address & -address;
}
