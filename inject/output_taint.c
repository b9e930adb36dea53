/* Detects a later call that reads the output of a failed call. */
#include "inject/output_taint.h"

#include <string.h>
#include <sys/param.h>

#include "trace/cuda/inspect.h"
#include "trace/cuda/stream_memory.h"

static void init_object_taint(struct output_taint *taint, const struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    for (int i = layout->argument_count; i < layout->field_count; i++) {
        const struct api_field *field = &layout->fields[i];
        if (field->role == ROLE_OUTPUT && field->type == TYPE_ADDRESS)
            taint->is_object =
                stream_memory_read(call, &taint->object_value, call->values[field->source_index].u,
                                   sizeof taint->object_value);
    }
    taint->function = taint->is_object ? call->function : nullptr;
}

void output_taint_init(struct output_taint *taint, const struct call *call)
{
    struct call_operand operands[MAX_OPERANDS];
    if (call_get_operands(call, operands) == 0 || !(operands[0].access & ACCESS_OUT)) {
        init_object_taint(taint, call);
        return;
    }
    const struct call_operand *result = &operands[0];
    uint64_t size = MIN(operand_get_extent_bytes(result), sizeof taint->sample);
    *taint = (struct output_taint){call->function, .result = *result};
    taint->sample_size = stream_memory_read(call, taint->sample, result->address, size) ? size : 0;
}

static bool overlaps_operand(const struct output_taint *taint, const struct call_operand *operand)
{
    if (taint->is_object)
        return taint->function->id == API_cublasAlloc && operand->address == taint->object_value;
    return operand_contains_address(&taint->result, operand->address) ||
           operand_contains_address(operand, taint->result.address);
}

void output_taint_before_call(struct output_taint *taint, const struct call *call)
{
    struct call_operand operands[MAX_OPERANDS];
    char current_bytes[sizeof taint->sample];
    bool has_overlap = false;
    for (size_t i = taint->function && taint->sample_size ? call_get_operands(call, operands) : 0;
         i-- > 0;)
        has_overlap |= overlaps_operand(taint, &operands[i]);
    if (has_overlap &&
        stream_memory_read(call, current_bytes, taint->result.address, taint->sample_size) &&
        memcmp(current_bytes, taint->sample, taint->sample_size) != 0)
        taint->function = nullptr;
}

bool output_taint_after_call(struct output_taint *taint, struct call *call,
                             const struct real_api *real_api)
{
    const struct api_function *function = call->function;
    if (!taint->function || api_is_cleanup(function))
        return false;
    if (taint->is_object && taint->function->id != API_cublasAlloc)
        return function->library == taint->function->library && !api_initializes_cuda(function) &&
               call_has_field(call, function->layout->key_indexes[KEY_HANDLE]) &&
               (uint64_t)call_get_integer(call, KEY_HANDLE, 0) == taint->object_value;

    if (call->status == 0)
        inspect_host_values(call, real_api);
    bool may_have_zero_beta = function->layout->key_indexes[KEY_BETA] >= 0 &&
                              !call_has_field(call, function->layout->key_indexes[KEY_BETA]);
    struct call_operand operands[MAX_OPERANDS];
    bool is_read = false;
    bool is_written = false;
    for (size_t i = call_get_operands(call, operands); i-- > 0;) {
        if (!overlaps_operand(taint, &operands[i]))
            continue;
        /*
         * A call of the same function with the same output may be a retry, and a call whose beta is
         * unknown may not read its output.
         */
        bool may_overwrite =
            operands[i].access & ACCESS_OUT && (function == taint->function || may_have_zero_beta);
        is_read |= taint->is_object || (operands[i].access & ACCESS_IN && !may_overwrite);
        is_written |= !taint->is_object && operands[i].access & ACCESS_OUT;
    }
    if (is_written && call->status == 0)
        taint->function = nullptr;
    return is_read;
}
