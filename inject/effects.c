/* Applies the info=, poison= and delay= effects, and the side effects of a failed call. */
#include "inject/effects.h"

#include <string.h>

#include "trace/api/operands.h"
#include "trace/cuda/inspect.h"
#include "trace/cuda/stream_memory.h"

/* Returns 0 if `format` cannot represent the value. */
static uint64_t get_poison_bits(enum float_format format, const struct fault_rule *rule)
{
    const struct non_finite_encoding *encoding = &non_finite_encodings[format];
    return rule->poison == POISON_INF ? encoding->infinity : encoding->nan;
}

/* Targets the real part of the result's first element, which every matrix layout stores. */
static bool find_poison_target(const struct fault_rule *rule, const struct call *call,
                               struct stream_store *store)
{
    struct call_operand operands[MAX_OPERANDS];
    const struct call_operand *result = &operands[0];
    if (call_get_operands(call, operands) == 0 ||
        result->spec != api_get_routine(call->function)->operands ||
        !(result->access & ACCESS_OUT) || result->ld == 0)
        return false;
    *store = (struct stream_store){result->address, result->spec->is_pointer_array,
                                   get_poison_bits(result->element.format, rule),
                                   (result->element.bit_count / 8) >> result->element.is_complex};
    return store->address && store->value;
}

static bool returns_result_by_value(const struct call *call)
{
    return call->function->layout->key_indexes[KEY_RETURN_VALUE] >= 0;
}

bool effects_can_apply(const struct fault_rule *rule, const struct call *call)
{
    struct stream_store store;
    if (rule->dev_info && !(call_get_address(call, KEY_DEV_INFO) && inspect_has_work(call)))
        return false;
    return !rule->poison || returns_result_by_value(call) ||
           (inspect_has_work(call) && find_poison_target(rule, call, &store));
}

void effects_apply_delay(const struct fault_rule *rule, const struct call *call)
{
    if (rule->delay_ns)
        stream_enqueue_delay(call, rule->delay_ns);
}

void effects_apply_failure(const struct call *call)
{
    /*
     * The real cublasAlloc clears its output before it can fail. Functions that create a handle
     * leave theirs invalid.
     */
    void **allocated = call->function->id == API_cublasAlloc ? call->values[2].address : nullptr;
    if (allocated)
        *allocated = nullptr;
}

static bool poison_result(const struct fault_rule *rule, struct call *call,
                          const struct real_api *real_api, void *return_value)
{
    const struct api_layout *layout = call->function->layout;
    struct stream_store store;
    if (returns_result_by_value(call)) {
        enum value_type type = layout->fields[layout->key_indexes[KEY_RETURN_VALUE]].type;
        uint64_t bits =
            get_poison_bits(type == TYPE_FLOAT ? FLOAT_FORMAT_F32 : FLOAT_FORMAT_F64, rule);
        memcpy(return_value, &bits, value_get_size(type));
        return true;
    }
    if (!find_poison_target(rule, call, &store))
        return false;
    if (inspect_result_is_on_host(call, real_api)) {
        memcpy((void *)store.address, &store.value, store.size);
        return true;
    }
    store.is_indirect |= inspect_lt_result_is_pointer_array(call, real_api);
    return stream_memory_write(call, real_api, store);
}

bool effects_corrupt_outputs(const struct fault_rule *rule, struct call *call,
                             const struct real_api *real_api, void *return_value)
{
    struct stream_store dev_info_store = {(uintptr_t)call_get_address(call, KEY_DEV_INFO), false,
                                          (uint32_t)rule->dev_info, sizeof rule->dev_info};
    return (!rule->dev_info || stream_memory_write(call, real_api, dev_info_store)) &&
           (!rule->poison || poison_result(rule, call, real_api, return_value));
}
