/* Resolves the operand table against a call's arguments. */
#include "trace/api/operands.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Exceeds any GPU's memory, and cannot overflow when multiplied by an element's bit count. */
#define MAX_OPERAND_SIZE 0x1p48

/* Values of cublasLtOrder_t. Larger values are tiled orders. */
enum { COLUMN_MAJOR, ROW_MAJOR };

const struct non_finite_encoding non_finite_encodings[] = {
    [FLOAT_FORMAT_E4M3] = {0x7f, 0},
    [FLOAT_FORMAT_E5M2] = {0x7f, 0x7c},
    [FLOAT_FORMAT_F16] = {0x7e00, 0x7c00},
    [FLOAT_FORMAT_BF16] = {0x7fc0, 0x7f80},
    [FLOAT_FORMAT_F32] = {0x7fc00000, 0x7f800000},
    [FLOAT_FORMAT_F64] = {UINT64_C(0x7ff8) << 48, UINT64_C(0x7ff0) << 48},
};

const struct api_routine *api_get_routine(const struct api_function *function)
{
    return &api_routines[function->id < API_FUNCTION_COUNT ? api_routine_indexes[function->id] : 0];
}

struct element_type element_type_from_cuda_type(int64_t data_type)
{
    /* Indexed by enum float_format. A label is CUDA_R_ or CUDA_C_, then such a suffix. */
    static const char suffixes[][8] = {"", "8F_E4M3", "8F_E5M2", "16F", "16BF", "32F", "64F"};
    const char *label = api_get_label(API_ENUM_cudaDataType_t, data_type);
    if (!label)
        return (struct element_type){};
    const char *suffix = label + strlen("CUDA_R_");
    struct element_type element = {.format = FLOAT_FORMAT_F64, .is_complex = suffix[-2] == 'C'};
    element.bit_count = strtoul(suffix, nullptr, 10) << element.is_complex;
    while (element.format != FLOAT_FORMAT_OTHER && strcmp(suffix, suffixes[element.format]) != 0)
        element.format--;
    return element;
}

const uint8_t *operand_get_min_ld_formula(const struct api_operand *spec, const struct call *call)
{
    int64_t order = call_get_integer_at(call, spec->order_index, COLUMN_MAJOR);
    if (spec->is_vector || order > ROW_MAJOR)
        return nullptr;
    return order == ROW_MAJOR ? spec->columns_formula : spec->rows_formula;
}

static bool is_beta_zero(const struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    int beta_index = (int)layout->key_indexes[KEY_BETA];
    if (!call_has_field(call, beta_index))
        return false;
    bool is_complex =
        beta_index + 1 < layout->field_count && layout->fields[beta_index + 1].is_imaginary;
    for (int i = beta_index; i <= beta_index + is_complex; i++)
        if (layout->fields[i].type == TYPE_FLOAT ? call->values[i].f32 != 0
                                                 : call->values[i].f64 != 0)
            return false;
    return true;
}

/* beta scales an in-out result, the C of cublasLtMatmul, or the B of a sum of two matrices. */
static bool is_scaled_by_beta(const struct api_operand *spec, const struct api_function *function)
{
    const struct api_routine *routine = api_get_routine(function);
    bool is_sum = routine->operand_count == 3 && routine->operands[0].access == ACCESS_OUT;
    char initial = function->layout->fields[spec->address_index].name[0];
    return spec->access == ACCESS_INOUT ||
           (spec->access == ACCESS_IN && initial == (is_sum ? 'B' : 'C'));
}

/* Returns 0 if the size is unknown, not positive or implausibly large. */
static int64_t evaluate_size(const uint8_t *formula, const struct call *call)
{
    double size = formula_evaluate(formula, call);
    return size >= 1 && size < MAX_OPERAND_SIZE ? (int64_t)size : 0;
}

static struct call_operand resolve_operand(const struct api_operand *spec, const struct call *call)
{
    int64_t order = call_get_integer_at(call, spec->order_index, COLUMN_MAJOR);
    int64_t rows = evaluate_size(spec->rows_formula, call);
    int64_t columns = spec->is_vector ? 1 : evaluate_size(spec->columns_formula, call);
    bool is_transposed = spec->is_vector || order == ROW_MAJOR;
    struct call_operand operand = {
        .spec = spec,
        .access = spec->access,
        .form = order > ROW_MAJOR ? FORM_PARTIAL : spec->form,
        .element = element_type_from_cuda_type(
            call_get_integer_at(call, spec->type_index, spec->fixed_type)),
        .address = call->values[spec->address_index].u,
        .rows = is_transposed ? columns : rows,
        .columns = is_transposed ? rows : columns,
        .batch_count = call_get_integer(call, KEY_BATCH_COUNT, 1),
    };
    if (spec->element_size_index >= 0)
        operand.element.bit_count =
            8 * (unsigned)call_get_integer_at(call, spec->element_size_index, 0);
    operand.ld = call_get_integer_at(call, spec->ld_index, operand.rows);
    /* cuSOLVER's batches without a stride parameter are contiguous. */
    int64_t contiguous_stride = (int64_t)((uint64_t)operand.ld * (uint64_t)operand.columns);
    operand.stride = call_get_integer_at(call, spec->stride_index, contiguous_stride);
    return operand;
}

size_t call_get_operands(const struct call *call, struct call_operand operands[MAX_OPERANDS])
{
    const struct api_routine *routine = api_get_routine(call->function);
    bool has_zero_beta = is_beta_zero(call);
    size_t count = 0;
    for (unsigned i = 0; i < routine->operand_count; i++) {
        struct call_operand operand = resolve_operand(&routine->operands[i], call);
        if (has_zero_beta && is_scaled_by_beta(operand.spec, call->function))
            operand.access &= ~ACCESS_IN;
        if (operand.access && operand.rows > 0 && operand.columns > 0 && operand.batch_count > 0)
            operands[count++] = operand;
    }
    return count;
}

uint64_t operand_get_extent_bytes(const struct call_operand *operand)
{
    double last_matrix_offset = (double)(operand->batch_count - 1) * fabs((double)operand->stride);
    double last_column_offset = (double)(operand->columns - 1) * fabs((double)operand->ld);
    double element_count = last_matrix_offset + last_column_offset + (double)operand->rows;
    double bytes = operand->spec->is_pointer_array
                       ? (double)operand->batch_count * sizeof(void *)
                       : element_count * MAX(operand->element.bit_count, 8) / 8;
    return (uint64_t)MIN(bytes, MAX_OPERAND_SIZE);
}

bool operand_contains_address(const struct call_operand *operand, uint64_t address)
{
    uint64_t offset = address - operand->address;
    if (offset >= operand_get_extent_bytes(operand))
        return false;
    uint64_t element_index = offset * 8 / MAX(operand->element.bit_count, 8);
    if (operand->batch_count > 1 && operand->stride > 0)
        element_index %= operand->stride;
    uint64_t ld = MAX(operand->ld < 0 ? -(uint64_t)operand->ld : (uint64_t)operand->ld, 1);
    return operand->spec->is_pointer_array || (element_index % ld < (uint64_t)operand->rows &&
                                               element_index / ld < (uint64_t)operand->columns);
}

double call_count_flops(const struct call *call)
{
    struct call_operand operands[MAX_OPERANDS];
    size_t count = call_get_operands(call, operands);
    if (count == 0)
        return 0;
    double flops_per_matrix =
        formula_evaluate(api_get_routine(call->function)->flops_formula, call);
    if (!(flops_per_matrix > 0))
        return 0;
    bool is_complex = operands[0].element.is_complex || operands[count - 1].element.is_complex;
    return flops_per_matrix * (double)operands[0].batch_count * (is_complex ? 4 : 1);
}

double call_count_bytes(const struct call *call)
{
    struct call_operand operands[MAX_OPERANDS];
    double bit_count = 0;
    for (size_t i = call_get_operands(call, operands); i-- > 0;) {
        const struct call_operand *operand = &operands[i];
        if (operand->element.bit_count == 0)
            return 0;
        double rows = operand->form == FORM_TRIANGLE ? ((double)operand->rows + 1) / 2
                                                     : (double)operand->rows;
        bool is_broadcast = !operand->spec->is_pointer_array && operand->stride == 0;
        double matrix_count = is_broadcast ? 1 : (double)operand->batch_count;
        bit_count += rows * (double)operand->columns * matrix_count * operand->element.bit_count *
                     (operand->access == ACCESS_INOUT ? 2 : 1);
    }
    return bit_count / 8;
}
