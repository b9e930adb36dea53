/* Accessors and scratch memory of one call. */
#include "tools/standin/routines/routine_call.h"

#include <stdlib.h>

#include "tools/standin/device/device.h"

struct scratch_block {
    struct scratch_block *next;
    max_align_t bytes[];
};

void *allocate_scratch(struct routine_call *call, size_t size)
{
    struct scratch_block *block =
        size < SIZE_MAX / 2 ? calloc(1, sizeof *block + add_overread_padding(size)) : nullptr;
    if (!block)
        blastrace_exit_unsupported("free memory for a workspace", "Use smaller matrices.");
    block->next = call->scratch;
    call->scratch = block;
    return block->bytes;
}

void free_scratch(struct routine_call *call)
{
    while (call->scratch) {
        struct scratch_block *next = call->scratch->next;
        free(call->scratch);
        call->scratch = next;
    }
}

int64_t *get_member(struct routine_call *call, const struct routine_parameter *parameter)
{
    return parameter->role == ARGUMENT_LD || parameter->role == ARGUMENT_INC
               ? &get_operand(call, parameter)->ld
               : (int64_t *)((char *)call + parameter->offset);
}

void set_matrix_shape(struct routine_operand *operand, int64_t rows, int64_t cols)
{
    operand->rows = rows;
    operand->cols = cols;
}

void set_vector_length(struct routine_operand *operand, int64_t length)
{
    set_matrix_shape(operand, length, 1);
    operand->is_vector = true;
}

/* Bit i of the result is set if parameter i is stored in member. */
static uint32_t get_parameter_mask(const struct routine_call *call, const void *member)
{
    uint32_t mask = 0;
    FOR_EACH_PARAMETER(parameter, call)
        if (get_member((struct routine_call *)call, parameter) == member)
            mask |= 1U << (parameter - call->function->parameters);
    return mask;
}

bool has_parameter(const struct routine_call *call, const void *member)
{
    return get_parameter_mask(call, member);
}

void require_argument(struct routine_call *call, const void *member, bool condition)
{
    call->invalid_mask |= condition ? 0 : get_parameter_mask(call, member);
}
