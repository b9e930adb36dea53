/* Rebuilds the descriptors of a cublasLt call, their arrays, and its algorithm. */
#include <cublasLt.h>

#include "tools/replay/call_program_builder.h"

/* The flags that cublasLtEpilogue_t's values are composed of. cublasLt.h does not name them. */
enum {
    EPILOGUE_AUX_FLAG = CUBLASLT_EPILOGUE_RELU_AUX & ~CUBLASLT_EPILOGUE_RELU,
    EPILOGUE_BIAS_GRADIENT_FLAGS = (CUBLASLT_EPILOGUE_DRELU_BGRAD & ~CUBLASLT_EPILOGUE_DRELU) |
                                   CUBLASLT_EPILOGUE_BGRADA | CUBLASLT_EPILOGUE_BGRADB,
};

/* The values of cublasLtMatmulMatrixScale_t, which CUDA 12.0 does not declare. */
enum { SCALE_PER_TENSOR, SCALE_E4M3_BLOCKS, SCALE_E8M0_BLOCKS };

static void add_set_attribute_call(struct call_program *program, enum api_id setter,
                                   struct program_variable *descriptor, int attribute,
                                   enum value_type type, union value value)
{
    static const char *const c_types[] = {[TYPE_UINT8] = "uint8_t",
                                          [TYPE_INT32] = "int32_t",
                                          [TYPE_UINT32] = "uint32_t",
                                          [TYPE_INT64] = "int64_t",
                                          [TYPE_UINT64] = "uint64_t"};
    struct program_variable *constant = call_program_add_variable(program, c_types[type], nullptr);
    constant->words[0] = value.u;
    constant->c_initializer = g_strdup_printf("%" G_GINT64_FORMAT, value.i);
    ADD_SETUP_CALL(program, setter, ARGUMENT_VALUE_OF(descriptor), ARGUMENT_CONSTANT(attribute),
                   ARGUMENT_ADDRESS_OF(constant), ARGUMENT_CONSTANT(value_get_size(type)));
}

static void add_traced_attribute(struct call_program *program, enum api_id setter,
                                 struct program_variable *descriptor, const struct call *call,
                                 int field_index)
{
    const struct api_field *field = &call->function->layout->fields[field_index];
    /* Default values are not set, because an older library may not support the attribute. */
    int64_t default_value =
        g_str_equal(field->name, "epilogue") || g_str_equal(field->name, "batchCount");
    if (!call_has_field(call, field_index) || call->values[field_index].i == default_value)
        return;
    add_set_attribute_call(program, setter, descriptor, field->attribute, field->type,
                           call->values[field_index]);
    const char *label =
        field->enum_id ? api_get_label(field->enum_id, call->values[field_index].i) : nullptr;
    struct program_variable *constant = call_program_get_last_step(program)->arguments[2].variable;
    if (label) {
        g_free(constant->c_initializer);
        constant->c_initializer = g_strdup(label);
    }
}

/* Returns the index of the Create function's argument for `field`, or 0 if it has none. */
static int get_create_argument_index(const struct api_field *field)
{
    static const int layout_argument_indexes[] = {[CUBLASLT_MATRIX_LAYOUT_TYPE] = 1,
                                                  [CUBLASLT_MATRIX_LAYOUT_ROWS] = 2,
                                                  [CUBLASLT_MATRIX_LAYOUT_COLS] = 3,
                                                  [CUBLASLT_MATRIX_LAYOUT_LD] = 4};
    if (field->role == ROLE_MATRIX_LAYOUT)
        return field->attribute < G_N_ELEMENTS(layout_argument_indexes)
                   ? layout_argument_indexes[field->attribute]
                   : 0;
    if (g_str_equal(field->name, "scaleType"))
        return field->role == ROLE_MATMUL_DESC ? 2 : 1;
    return g_str_equal(field->name, "computeType");
}

static void bind_descriptor(struct call_program *program, const struct call *call,
                            int argument_index, enum api_field_role role)
{
    static const struct descriptor_api {
        const char *type;
        enum api_id create, set, destroy;
    } descriptor_apis[] = {
#define DESCRIPTOR_API(Name)                                                                       \
    {"cublasLt" #Name "_t", API_cublasLt##Name##Create, API_cublasLt##Name##SetAttribute,          \
     API_cublasLt##Name##Destroy}
        [ROLE_MATMUL_DESC] = DESCRIPTOR_API(MatmulDesc),
        [ROLE_MATRIX_TRANSFORM_DESC] = DESCRIPTOR_API(MatrixTransformDesc),
        [ROLE_MATRIX_LAYOUT] = DESCRIPTOR_API(MatrixLayout),
    };
    const struct descriptor_api *descriptor_api = &descriptor_apis[role];
    const struct api_layout *layout = call->function->layout;
    const char *name = layout->fields[argument_index].name;
    struct program_variable *descriptor = call_program_add_object(
        program, descriptor_api->type, name, descriptor_api->create, descriptor_api->destroy);
    program->call_step.arguments[argument_index] = ARGUMENT_VALUE_OF(descriptor);
    guint create_step_index = program->setup_steps->len - 1;
    for (int i = layout->argument_count; i < layout->field_count; i++) {
        const struct api_field *field = &layout->fields[i];
        /* The trace has only C's batch attributes, which must be equal in all layouts. */
        bool is_shared = g_str_has_prefix(field->name, "batch");
        if (field->role != role || (field->source_index != argument_index && !is_shared))
            continue;
        int create_argument_index = get_create_argument_index(field);
        if (!create_argument_index)
            add_traced_attribute(program, descriptor_api->set, descriptor, call, i);
        else if (call_has_field(call, i))
            get_step(program->setup_steps, create_step_index)
                ->arguments[create_argument_index]
                .value = call->values[i];
        else
            call_program_mark_unsupported(program, "%s could not be read when the call was traced",
                                          name);
    }
}

static void add_attribute_array(struct call_program *program, struct program_variable *matmul,
                                int attribute, const char *name, struct array array, double count)
{
    array.element_count = (size_t)CLAMP(count, 1, 0x1p60);
    struct program_variable *variable = call_program_add_array(program, name, array);
    ADD_SETUP_CALL(program, API_cublasLtMatmulDescSetAttribute, ARGUMENT_VALUE_OF(matmul),
                   ARGUMENT_CONSTANT(attribute), ARGUMENT_ADDRESS_OF(variable),
                   ARGUMENT_CONSTANT(sizeof(void *)));
}

static void add_epilogue_arrays(struct call_program *program, const struct call *call,
                                struct program_variable *matmul)
{
    int64_t epilogue = get_integer_by_name(call, "epilogue", 0);
    double m = (double)call_get_integer(call, KEY_M, 1);
    double n = (double)call_get_integer(call, KEY_N, 1);
    struct array array =
        get_array_template(element_type_from_cuda_type(get_integer_by_name(call, "Dtype", -1)));
    /* If D has an 8-bit type, the bias and auxiliary arrays have another, of at most 32 bits. */
    if (get_element_size(&array) == 1)
        array.scalar_type = SCALAR_FLOAT;
    array.fill_pattern = FILL_RANDOM;
    if (epilogue & (CUBLASLT_EPILOGUE_BIAS | EPILOGUE_BIAS_GRADIENT_FLAGS))
        add_attribute_array(program, matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, "bias", array,
                            MAX(m, n));
    if (!(epilogue & EPILOGUE_AUX_FLAG))
        return;
    /* For ReLU's bit mask, ld must be a multiple of 128. That is valid for GELU too. */
    double ld = ceil(CLAMP(m, 1, 0x1p30) / 128) * 128;
    double stride = ld * CLAMP(n, 1, 0x1p30);
    int64_t batch_count = call_get_integer(call, KEY_BATCH_COUNT, 1);
    add_attribute_array(program, matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, "auxiliary",
                        array, stride * (double)batch_count);
    add_set_attribute_call(program, API_cublasLtMatmulDescSetAttribute, matmul,
                           CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, TYPE_INT64,
                           (union value){.i = (int64_t)ld});
    if (batch_count > 1)
        add_set_attribute_call(program, API_cublasLtMatmulDescSetAttribute, matmul,
                               CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, TYPE_INT64,
                               (union value){.i = (int64_t)stride});
}

static void add_scale_array(struct call_program *program, const struct call *call,
                            struct program_variable *matmul, bool is_b)
{
    int64_t mode = get_integer_by_name(call, is_b ? "BscaleMode" : "AscaleMode", SCALE_PER_TENSOR);
    enum float_format format =
        element_type_from_cuda_type(get_integer_by_name(call, is_b ? "Btype" : "Atype", 0)).format;
    if (mode == SCALE_PER_TENSOR && format != FLOAT_FORMAT_E4M3 && format != FLOAT_FORMAT_E5M2)
        return;
    struct array ones = {.fill_pattern = FILL_ONES};
    ones.scalar_type = mode == SCALE_E4M3_BLOCKS   ? SCALAR_E4M3
                       : mode == SCALE_E8M0_BLOCKS ? SCALAR_E8M0
                                                   : SCALAR_FLOAT;
    /* Sized for the finest mode: one scale per 16 elements, padded to tiles of 128 x 4. */
    double outer = (double)call_get_integer(call, is_b ? KEY_N : KEY_M, 1) + 128;
    double inner = (double)call_get_integer(call, KEY_K, 1) / 16 + 4;
    add_attribute_array(program, matmul,
                        is_b ? CUBLASLT_MATMUL_DESC_B_SCALE_POINTER
                             : CUBLASLT_MATMUL_DESC_A_SCALE_POINTER,
                        is_b ? "Bscale" : "Ascale", ones,
                        mode == SCALE_PER_TENSOR
                            ? 1
                            : outer * inner * (double)call_get_integer(call, KEY_BATCH_COUNT, 1));
}

static struct step_argument *find_argument(struct call_program *program, const char *name)
{
    return &program->call_step.arguments[api_find_field(program->call_step.function->layout, name)];
}

/* An algorithm is opaque and valid for one release and GPU, so the heuristic is queried again. */
static void bind_algorithm(struct call_program *program, const struct call *call)
{
    static const char *const operands[] = {"A", "B", "C", "D"};
    enum api_id set = API_cublasLtMatmulPreferenceSetAttribute;
    struct program_variable *preference = call_program_add_object(
        program, "cublasLtMatmulPreference_t", "preference", API_cublasLtMatmulPreferenceCreate,
        API_cublasLtMatmulPreferenceDestroy);
    add_set_attribute_call(program, set, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                           TYPE_UINT64, find_argument(program, "workspaceSizeInBytes")->value);
    for (int i = 0; i < 4; i++) {
        const struct program_variable *operand = find_argument(program, operands[i])->variable;
        uint64_t offset = !operand                          ? 0
                          : operand->array.is_pointer_array ? 16
                                                            : operand->array.offset_bytes;
        if (offset)
            add_set_attribute_call(program, set, preference,
                                   CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i, TYPE_UINT32,
                                   (union value){.u = get_address_alignment(offset, 256)});
    }
    struct program_variable *algo =
        call_program_add_variable(program, "cublasLtMatmulAlgo_t", "algo");
    *find_argument(program, "algo") = ARGUMENT_ADDRESS_OF(algo);
    struct program_step step = {
        STEP_SELECT_ALGORITHM,
        nullptr,
        {*find_argument(program, "lightHandle"), *find_argument(program, "computeDesc"),
         *find_argument(program, "Adesc"), *find_argument(program, "Bdesc"),
         *find_argument(program, "Cdesc"), *find_argument(program, "Ddesc"),
         ARGUMENT_VALUE_OF(preference), ARGUMENT_CONSTANT(get_integer_by_name(call, "algoId", -1)),
         ARGUMENT_CONSTANT(get_integer_by_name(call, "algoTile", 0)),
         ARGUMENT_CONSTANT(get_integer_by_name(call, "algoStages", 0)),
         ARGUMENT_CONSTANT(get_integer_by_name(call, "algoSplitK", 0)),
         ARGUMENT_CONSTANT(get_integer_by_name(call, "algoCustom", 0)),
         ARGUMENT_CONSTANT(get_integer_by_name(call, "algoCluster", 0)),
         ARGUMENT_ADDRESS_OF(algo)}};
    g_array_append_val(program->setup_steps, step);
}

void call_program_bind_lt_descriptors(struct call_program *program, const struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    for (int i = layout->argument_count; i < layout->field_count; i++) {
        const struct api_field *field = &layout->fields[i];
        if (field->role >= ROLE_MATMUL_DESC && field->role <= ROLE_MATRIX_LAYOUT &&
            call->values[field->source_index].u &&
            !program->call_step.arguments[field->source_index].variable)
            bind_descriptor(program, call, field->source_index, field->role);
    }
    if (call->function->id != API_cublasLtMatmul)
        return;
    struct program_variable *matmul = find_argument(program, "computeDesc")->variable;
    if (matmul) {
        add_epilogue_arrays(program, call, matmul);
        add_scale_array(program, call, matmul, false);
        add_scale_array(program, call, matmul, true);
    }
    if (get_integer_by_name(call, "workspace", 0))
        call_program_bind_array(
            program, api_find_field(layout, "workspace"),
            (struct array){.element_count = get_integer_by_name(call, "workspaceSizeInBytes", 0)});
    if (get_integer_by_name(call, "algo", 0))
        bind_algorithm(program, call);
}
