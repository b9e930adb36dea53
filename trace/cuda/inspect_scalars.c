/* Reads the scalar arguments and results that a call passes by pointer. */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <math.h>
#include <string.h>

#include "trace/api/operands.h"
#include "trace/cuda/inspect.h"
#include "trace/cuda/stream_memory.h"

static bool has_matrix_operand(const struct api_routine *routine)
{
    for (size_t i = 0; i < routine->operand_count; i++)
        if (!routine->operands[i].is_vector || routine->operands[i].form == FORM_PARTIAL)
            return true;
    return false;
}

bool inspect_has_work(const struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    bool k_is_bandwidth = layout->key_indexes[KEY_INCX] >= 0; /* k = 0 is then a diagonal matrix */
    for (enum api_field_key size_key = KEY_M; size_key <= KEY_BATCH_COUNT; size_key++)
        if (layout->key_indexes[size_key] >= 0 && call_get_integer(call, size_key, 0) <= 0 &&
            !(size_key == KEY_K && k_is_bandwidth))
            return false;
    /* Only routines with a single vector and no matrix, such as scal, do nothing for incx <= 0. */
    return layout->key_indexes[KEY_INCY] >= 0 || call_get_integer(call, KEY_INCX, 1) > 0 ||
           has_matrix_operand(api_get_routine(call->function));
}

int64_t inspect_pointer_mode(const struct call *call, const struct real_api *real)
{
    if (call->function->library == LIBRARY_CUBLASLT)
        return call_get_integer(call, KEY_POINTER_MODE, POINTER_MODE_UNKNOWN);
    if (call->function->is_xt)
        return CUBLASLT_POINTER_MODE_HOST;
    cublasPointerMode_t mode = (cublasPointerMode_t)POINTER_MODE_UNKNOWN;
    if (REAL(real, cublasGetPointerMode_v2))
        REAL(real, cublasGetPointerMode_v2)(call_get_address(call, KEY_HANDLE), &mode);
    return mode;
}

static bool is_complex(int64_t type)
{
    return type == CUDA_C_32F || type == CUDA_C_64F || type == CUDA_C_16F || type == CUDA_C_16BF;
}

int64_t inspect_scalar_type(const struct call *call)
{
    if (call->function->layout->key_indexes[KEY_SCALAR_TYPE] >= 0)
        return call_get_integer(call, KEY_SCALAR_TYPE, -1);
    const char *compute_type_name =
        api_get_label(API_ENUM_cublasComputeType_t, call_get_integer(call, KEY_COMPUTE_TYPE, -1));
    const char *precision = compute_type_name ? compute_type_name + strlen("CUBLAS_COMPUTE_") : "";
    bool has_complex_result = is_complex(call_get_integer(call, KEY_C_TYPE, -1));
    if (strncmp(precision, "32F", 3) == 0)
        return has_complex_result ? CUDA_C_32F : CUDA_R_32F;
    if (strncmp(precision, "64F", 3) == 0)
        return has_complex_result ? CUDA_C_64F : CUDA_R_64F;
    if (strncmp(precision, "32I", 3) == 0)
        return CUDA_R_32I;
    return strncmp(precision, "16F", 3) == 0 ? CUDA_R_16F : -1;
}

static double convert_half_bits(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double magnitude = fraction ? NAN : INFINITY;
    if (exponent < 31)
        magnitude =
            (double)(exponent ? (int64_t)(fraction + 1024) << (exponent - 1) : fraction) * 0x1p-24;
    return bits >> 15 ? -magnitude : magnitude;
}

static double convert_float_bits(uint32_t bits)
{
    if ((bits & 0x7fffffff) > 0x7f800000)
        return NAN; /* converting a signaling NaN would raise FE_INVALID in the program */
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static union value load_component(const void *address, size_t size, bool is_imaginary)
{
    union value value = {};
    memcpy(&value, (const char *)address + (is_imaginary ? size : 0), size);
    return value;
}

static bool load_as_double(const void *address, int64_t type, bool is_imaginary, double *number)
{
    *number = 0;
    bool is_stored = !is_imaginary || is_complex(type);
    if (type == CUDA_R_32F || type == CUDA_C_32F)
        *number = is_stored ? convert_float_bits(load_component(address, 4, is_imaginary).u) : 0;
    else if (type == CUDA_R_64F || type == CUDA_C_64F)
        *number = is_stored ? load_component(address, 8, is_imaginary).f64 : 0;
    else if (type == CUDA_R_16F || type == CUDA_C_16F)
        *number = is_stored ? convert_half_bits(load_component(address, 2, is_imaginary).u) : 0;
    else if (type == CUDA_R_16BF || type == CUDA_C_16BF)
        *number =
            is_stored ? convert_float_bits(load_component(address, 2, is_imaginary).u << 16) : 0;
    else if (type == CUDA_R_32I)
        *number = is_stored ? (int32_t)load_component(address, 4, false).u : 0;
    else
        return false;
    return true;
}

static void read_field(struct call *call, int index, const void *address)
{
    const struct api_field *field = &call->function->layout->fields[index];
    union value value;
    if (!address)
        return;
    if (field->stored_as == STORED_AS_NONE) {
        value = load_component(address, value_get_size(field->type), field->is_imaginary);
        if (field->type == TYPE_INT32)
            value.i = (int32_t)value.i;
    } else {
        int64_t type = field->stored_as == STORED_AS_HALF ? CUDA_R_16F : inspect_scalar_type(call);
        if (!load_as_double(address, type, field->is_imaginary, &value.f64))
            return;
    }
    call_set_field(call, index, value);
}

void inspect_host_values(struct call *call, const struct real_api *real)
{
    const struct api_layout *layout = call->function->layout;
    if (layout->argument_count == layout->field_count ||
        (api_uses_gpu(call->function) && !inspect_has_work(call)))
        return;
    int64_t mode = -1;
    for (int i = layout->argument_count; i < layout->field_count; i++) {
        const struct api_field *field = &layout->fields[i];
        bool is_on_host = field->role == ROLE_OUTPUT;
        if (field->role == ROLE_SCALAR || field->role == ROLE_RESULT) {
            mode = mode < 0 ? inspect_pointer_mode(call, real) : mode;
            is_on_host = mode == CUBLASLT_POINTER_MODE_HOST ||
                         (mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST &&
                          strcmp(layout->fields[field->source_index].name, "beta") == 0);
        }
        if (is_on_host)
            read_field(call, i, call->values[field->source_index].address);
    }
}

/* Returns the number of bytes from the start of the scalar to the end of this field's component. */
static size_t get_stored_size(const struct call *call, const struct api_field *field)
{
    if (field->stored_as == STORED_AS_NAMED_TYPE)
        return element_type_from_cuda_type(inspect_scalar_type(call)).bit_count / 8;
    return field->stored_as == STORED_AS_HALF ? 2
                                              : value_get_size(field->type) << field->is_imaginary;
}

bool inspect_all_scalars(struct call *call)
{
    if (call_get_integer(call, KEY_POINTER_MODE, 0) >= CUBLASLT_POINTER_MODE_DEVICE_VECTOR)
        return false;
    const struct api_layout *layout = call->function->layout;
    for (int i = layout->argument_count; i < layout->field_count; i++) {
        const struct api_field *field = &layout->fields[i];
        double host_copy[2];
        if (field->role != ROLE_SCALAR)
            continue;
        if (stream_memory_read(call, host_copy, call->values[field->source_index].u,
                               get_stored_size(call, field)))
            read_field(call, i, host_copy);
        if (!call_has_field(call, i))
            return false;
    }
    return true;
}

bool inspect_result_is_on_host(const struct call *call, const struct real_api *real)
{
    const struct api_layout *layout = call->function->layout;
    for (int i = layout->argument_count; i < layout->field_count; i++)
        if (layout->fields[i].role == ROLE_RESULT)
            return inspect_pointer_mode(call, real) == CUBLASLT_POINTER_MODE_HOST;
    return false;
}
