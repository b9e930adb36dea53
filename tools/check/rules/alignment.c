/* Reports matmuls that miss the 16-byte alignment that cuBLAS recommends for Tensor Cores. */
#include <inttypes.h>
#include <string.h>

#include "tools/check/rules/rules.h"
#include "trace/api/operands.h"
#include "trace/base/hash.h"

enum {
    ALIGNMENT_BYTES = 16,
    MIN_DIMENSION = 32, /* a matmul with a smaller m, n or k is memory-bound */
    MAX_CACHED_TYPES = 64,
};

#define CONSEQUENCE ", so cuBLAS cannot use its fastest Tensor Core kernels."

/* Returns 0 if the type is unknown. */
static unsigned get_element_bit_count(const struct api_operand *spec, const struct call *call)
{
    static unsigned bit_counts[MAX_CACHED_TYPES];
    int64_t type = call_get_integer_at(call, spec->type_index, spec->fixed_type);
    if (type < 0 || type >= MAX_CACHED_TYPES)
        return 0;
    if (!bit_counts[type])
        bit_counts[type] = element_type_from_cuda_type(type).bit_count;
    return bit_counts[type];
}

static bool can_use_tensor_cores(const struct call *call)
{
    const struct api_routine *routine = api_get_routine(call->function);
    if (call->function->category != CATEGORY_MATMUL || routine->operand_count < 3)
        return false;
    for (enum api_field_key dimension = KEY_M; dimension <= KEY_K; dimension++)
        if (call_get_integer(call, dimension, 0) < MIN_DIMENSION)
            return false;
    const char *compute_type =
        api_get_label(API_ENUM_cublasComputeType_t, call_get_integer(call, KEY_COMPUTE_TYPE, -1));
    if (compute_type && (strstr(compute_type, "PEDANTIC") || strstr(compute_type, "FAST")))
        return strstr(compute_type, "FAST");
    unsigned a_bit_count = get_element_bit_count(&routine->operands[1], call);
    return a_bit_count == 8 || a_bit_count == 16;
}

/* Returns the index of the operand's first misaligned size or address, or -1. */
static int find_misaligned_field(const struct api_operand *spec, const struct call *call,
                                 uint64_t alignment_elements)
{
    const uint8_t *min_ld = operand_get_min_ld_formula(spec, call);
    if (min_ld) {
        bool is_batched = call_get_integer(call, KEY_BATCH_COUNT, 1) > 1;
        const int size_indexes[] = {formula_get_field_index(min_ld, call), spec->ld_index,
                                    is_batched ? spec->stride_index : -1};
        for (size_t i = 0; i < G_N_ELEMENTS(size_indexes); i++)
            if ((uint64_t)call_get_integer_at(call, size_indexes[i], 0) % alignment_elements != 0)
                return size_indexes[i];
    }
    uint64_t address = call_get_integer_at(call, spec->address_index, 0);
    return !spec->is_pointer_array && address % ALIGNMENT_BYTES != 0 ? spec->address_index : -1;
}

static struct finding *add_finding(struct rule_context *context, const struct traced_call *traced,
                                   int field_index, unsigned alignment_elements)
{
    const struct api_field *field = &traced->call.function->layout->fields[field_index];
    union value value = traced->call.values[field_index];
    if (field->type == TYPE_ADDRESS)
        return finding_set_add(
            context->findings, traced,
            DIAGNOSTIC("misaligned", SEVERITY_WARNING, "Align the matrix's address to 16 bytes.",
                       .variant = hash_combine(field_index, 0), .is_waste = true),
            "%s at %p is not aligned to %d bytes" CONSEQUENCE, field->name, value.address,
            ALIGNMENT_BYTES);
    /* The value is part of the variant, because a framework issues all its matmuls from one site.
     */
    return finding_set_add(
        context->findings, traced,
        DIAGNOSTIC("misaligned", SEVERITY_WARNING, "Pad the matrices to such a multiple.",
                   .variant = hash_combine(field_index, value.u), .is_waste = true),
        "%s %" PRId64 " is not a multiple of %u" CONSEQUENCE, field->name, value.i,
        alignment_elements);
}

void alignment_check_call(struct rule_context *context, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    const struct api_routine *routine = api_get_routine(call->function);
    if (!can_use_tensor_cores(call))
        return;
    for (unsigned i = 0; i < routine->operand_count; i++) {
        const struct api_operand *spec = &routine->operands[i];
        unsigned bit_count = get_element_bit_count(spec, call);
        unsigned alignment_elements = bit_count ? MAX(ALIGNMENT_BYTES * 8 / bit_count, 1) : 1;
        int field_index = find_misaligned_field(spec, call, alignment_elements);
        if (field_index < 0)
            continue;
        struct finding *finding = add_finding(context, traced, field_index, alignment_elements);
        if (finding)
            finding->time_spent_ns += traced->gpu.duration_ns;
        return;
    }
}
