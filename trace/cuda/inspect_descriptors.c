/* Reads a call's stream and cublasLt descriptors through the real libraries' getters. */
#include <cublasLt.h>
#include <cusolverDn.h>

#include "trace/api/operands.h"
#include "trace/cuda/inspect.h"

uint64_t inspect_stream(const struct call *call, const struct real_api *real)
{
    const struct api_function *function = call->function;
    if (function->layout->key_indexes[KEY_STREAM] >= 0)
        return (uint64_t)call_get_integer(call, KEY_STREAM, 0);
    if (function->error_channel == ERROR_CHANNEL_LEGACY)
        return real->legacy_stream;
    void *handle = call_get_address(call, KEY_HANDLE);
    if (!handle || !api_uses_gpu(function) || function->is_xt)
        return 0;
    cudaStream_t stream = nullptr;
    if (function->library == LIBRARY_CUSOLVER && REAL(real, cusolverDnGetStream))
        REAL(real, cusolverDnGetStream)(handle, &stream);
    if (function->library == LIBRARY_CUBLAS && REAL(real, cublasGetStream_v2))
        REAL(real, cublasGetStream_v2)(handle, &stream);
    return (uintptr_t)stream;
}

/* The four cublasLt*GetAttribute functions differ only in their descriptor and attribute types. */
typedef int attribute_getter(void *descriptor, int attribute, void *value, size_t size,
                             size_t *written_size);

static attribute_getter *get_attribute_getter(enum api_field_role role, const struct real_api *real)
{
    switch (role) {
    case ROLE_MATMUL_DESC:
        return real->functions[API_cublasLtMatmulDescGetAttribute];
    case ROLE_MATRIX_TRANSFORM_DESC:
        return real->functions[API_cublasLtMatrixTransformDescGetAttribute];
    case ROLE_MATRIX_LAYOUT:
        return real->functions[API_cublasLtMatrixLayoutGetAttribute];
    case ROLE_ALGO_CONFIG:
        return real->functions[API_cublasLtMatmulAlgoConfigGetAttribute];
    default:
        return nullptr;
    }
}

/* Reads the fields [first_index, end_index), which all come from one descriptor. */
static void read_descriptor(struct call *call, const struct real_api *real, int first_index,
                            int end_index)
{
    const struct api_field *fields = call->function->layout->fields;
    attribute_getter *getter = get_attribute_getter(fields[first_index].role, real);
    void *descriptor = call->values[fields[first_index].source_index].address;
    for (int i = first_index; getter && descriptor && i < end_index; i++) {
        /* Load at the width that the getter stores, to avoid a store-forwarding stall. */
        int32_t value32 = 0;
        int64_t value64 = 0;
        size_t written_size = 0;
        bool is_16_bit = fields[i].role == ROLE_ALGO_CONFIG &&
                         fields[i].attribute == CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID;
        size_t size = is_16_bit ? sizeof(uint16_t) : value_get_size(fields[i].type);
        bool is_64_bit = size == sizeof value64;
        if (getter(descriptor, fields[i].attribute, is_64_bit ? (void *)&value64 : &value32, size,
                   &written_size) == 0)
            call_set_field(call, i, (union value){.i = is_64_bit ? value64 : value32});
    }
}

static void read_descriptors(struct call *call, const struct real_api *real)
{
    const struct api_layout *layout = call->function->layout;
    const struct api_field *fields = layout->fields;
    for (int first_index = layout->argument_count, end_index, previous_index = 0;
         first_index < layout->field_count; previous_index = first_index, first_index = end_index) {
        for (end_index = first_index + 1;
             end_index < layout->field_count &&
             fields[end_index].role == fields[first_index].role &&
             fields[end_index].source_index == fields[first_index].source_index;)
            end_index++;
        /*
         * Ddesc is nearly always Cdesc, so copy its fields. All layouts begin with the same fields.
         */
        bool is_repeated = fields[first_index].role == ROLE_MATRIX_LAYOUT &&
                           fields[previous_index].role == ROLE_MATRIX_LAYOUT &&
                           end_index - first_index <= first_index - previous_index &&
                           call->values[fields[first_index].source_index].u ==
                               call->values[fields[previous_index].source_index].u;
        if (!is_repeated)
            read_descriptor(call, real, first_index, end_index);
        for (int i = 0; is_repeated && i < end_index - first_index; i++)
            if (call_has_field(call, previous_index + i))
                call_set_field(call, first_index + i, call->values[previous_index + i]);
    }
}

static void copy_size_field(struct call *call, enum api_field_key size_key,
                            enum api_field_key source_key)
{
    const struct api_layout *layout = call->function->layout;
    if (layout->key_indexes[size_key] >= 0 && call_has_field(call, layout->key_indexes[source_key]))
        call_set_field(call, layout->key_indexes[size_key],
                       call->values[layout->key_indexes[source_key]]);
}

static void read_group_sizes(struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    for (enum api_field_key size_key = KEY_M;
         size_key <= KEY_K && call_get_integer(call, KEY_BATCH_COUNT, 0) > 0; size_key++) {
        const struct api_field *field = &layout->fields[layout->key_indexes[size_key]];
        const void *sizes = call->values[field->source_index].address;
        if (sizes)
            call_set_field(call, layout->key_indexes[size_key],
                           (union value){.i = field->type == TYPE_INT32 ? *(const int32_t *)sizes
                                                                        : *(const int64_t *)sizes});
    }
}

void inspect_inputs(struct call *call, const struct real_api *real)
{
    call->stream = inspect_stream(call, real);
    const struct api_layout *layout = call->function->layout;
    /* With a null handle the real function does not dereference these pointers either. */
    if (!call_get_address(call, KEY_HANDLE))
        return;
    if (layout->key_indexes[KEY_M] >= 0 &&
        layout->fields[layout->key_indexes[KEY_M]].role == ROLE_GROUP_SIZE)
        read_group_sizes(call);
    if (layout->key_indexes[KEY_A_ROWS] < 0)
        return;
    read_descriptors(call, real);
    copy_size_field(call, KEY_M, KEY_C_ROWS);
    copy_size_field(call, KEY_N, KEY_C_COLS);
    int64_t transa = call_get_integer(call, KEY_TRANSA, -1);
    if (transa >= 0)
        copy_size_field(call, KEY_K, transa == CUBLAS_OP_N ? KEY_A_COLS : KEY_A_ROWS);
}

/* Returns an attribute of `size` bytes of the operand's matrix layout, or 0 on failure. */
static uint64_t get_layout_attribute(const struct call *call, const struct real_api *real,
                                     const struct api_operand *operand, int attribute, size_t size)
{
    attribute_getter *getter = get_attribute_getter(ROLE_MATRIX_LAYOUT, real);
    if (call->function->library != LIBRARY_CUBLASLT || operand->order_index < 0 || !getter)
        return 0;
    void *layout =
        call->values[call->function->layout->fields[operand->order_index].source_index].address;
    uint64_t value = 0;
    size_t written_size = 0;
    return layout && getter(layout, attribute, &value, size, &written_size) == 0 ? value : 0;
}

bool inspect_lt_is_planar(const struct call *call, const struct real_api *real)
{
    const struct api_routine *routine = api_get_routine(call->function);
    for (size_t i = 0; i < routine->operand_count; i++)
        if (get_layout_attribute(call, real, &routine->operands[i],
                                 CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, 8))
            return true;
    return false;
}

bool inspect_lt_result_is_pointer_array(const struct call *call, const struct real_api *real)
{
    /* CUBLASLT_MATRIX_LAYOUT_BATCH_MODE and its POINTER_ARRAY, which CUDA 12.0 lacks. */
    enum { BATCH_MODE = 8, POINTER_ARRAY = 1 };
    const struct api_operand *result = api_get_routine(call->function)->operands;
    return get_layout_attribute(call, real, result, BATCH_MODE, 4) == POINTER_ARRAY;
}

/* Returns an attribute of `size` bytes of the matmul descriptor, or 0 on failure. */
static uint64_t get_matmul_attribute(const struct call *call, const struct real_api *real,
                                     int attribute, size_t size)
{
    attribute_getter *getter = get_attribute_getter(ROLE_MATMUL_DESC, real);
    const struct api_layout *layout = call->function->layout;
    void *descriptor =
        call->values[layout->fields[layout->key_indexes[KEY_TRANSA]].source_index].address;
    uint64_t value = 0;
    size_t written_size = 0;
    return getter && getter(descriptor, attribute, &value, size, &written_size) == 0 ? value : 0;
}

bool inspect_lt_epilogue_inputs(const struct call *call, const struct real_api *real,
                                struct lt_epilogue_inputs *epilogue_inputs)
{
    if (call->function->id != API_cublasLtMatmul)
        return false;
    uint64_t epilogue = get_matmul_attribute(call, real, CUBLASLT_MATMUL_DESC_EPILOGUE, 4);
    *epilogue_inputs = (struct lt_epilogue_inputs){
        .bias_type =
            (int32_t)get_matmul_attribute(call, real, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, 4),
        .bias_stride =
            (int64_t)get_matmul_attribute(call, real, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, 8),
        .has_other_inputs = (epilogue & CUBLASLT_EPILOGUE_DGELU) == CUBLASLT_EPILOGUE_DGELU};
    if (epilogue & CUBLASLT_EPILOGUE_BIAS)
        epilogue_inputs->bias =
            get_matmul_attribute(call, real, CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8);
    for (int scale_attribute = CUBLASLT_MATMUL_DESC_A_SCALE_POINTER;
         scale_attribute <= CUBLASLT_MATMUL_DESC_D_SCALE_POINTER; scale_attribute++)
        epilogue_inputs->has_other_inputs |=
            get_matmul_attribute(call, real, scale_attribute, 8) != 0;
    /*
     * By default the bias has the result's type, except in some matmuls of 8-bit or narrower types.
     */
    const struct api_operand *operands = api_get_routine(call->function)->operands;
    if (epilogue_inputs->bias_type < 0 &&
        element_type_from_cuda_type(call->values[operands[1].type_index].i).bit_count > 8)
        epilogue_inputs->bias_type = (int32_t)call->values[operands[0].type_index].i;
    return true;
}
