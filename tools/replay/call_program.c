/* Checks that a call can be replayed, and binds its handles, settings and scalars. */
#include "tools/replay/call_program.h"

#include <cublasLt.h>

#include "tools/format/values.h"
#include "tools/replay/c_literal.h"
#include "tools/replay/call_program_builder.h"
#include "trace/cuda/inspect.h"

static void check_call_is_supported(struct call_program *program, const struct call *call)
{
    const struct api_function *function = call->function;
    const struct api_layout *layout = function->layout;
    if (function->id >= API_FUNCTION_COUNT)
        call_program_mark_unsupported(program,
                                      "the function is unknown to this build of blastrace");
    if (function->category == CATEGORY_TRANSFER)
        call_program_mark_unsupported(
            program, "it is a transfer, and the trace does not record the kind of host memory");
    if (function->is_xt)
        call_program_mark_unsupported(
            program,
            "the trace does not record whether cublasXt's operands were in host or device memory");
    if (strstr(function->name, "Grouped"))
        call_program_mark_unsupported(program,
                                      "the trace records the sizes of the first group only");
    if (api_get_routine(function)->operand_count == 0 ||
        layout->argument_count > MAX_STEP_ARGUMENTS)
        call_program_mark_unsupported(program, "the API table does not describe its operands");
    for (int i = 0; i < layout->argument_count; i++)
        if (!call_has_field(call, i))
            call_program_mark_unsupported(program, "argument %s is missing from the trace",
                                          layout->fields[i].name);
    struct call_operand operands[MAX_OPERANDS];
    if (call->status == 0 && (call_get_operands(call, operands) == 0 ||
                              operands[0].spec != api_get_routine(function)->operands))
        call_program_mark_unsupported(program, "the call is a no-op with these sizes");
}

static void bind_library_objects(struct call_program *program, const struct call *call)
{
    static const struct {
        const char *function_substring;
        const char *parameter_name;
        const char *c_type;
        enum api_id create, destroy;
    } object_types[] = {
        {"cublasLt", "lightHandle", "cublasLtHandle_t", API_cublasLtCreate, API_cublasLtDestroy},
        {"cublas", "handle", "cublasHandle_t", API_cublasCreate_v2, API_cublasDestroy_v2},
        {"cusolver", "handle", "cusolverDnHandle_t", API_cusolverDnCreate, API_cusolverDnDestroy},
        {"gesvdj", "params", "gesvdjInfo_t", API_cusolverDnCreateGesvdjInfo,
         API_cusolverDnDestroyGesvdjInfo},
        {"vj", "params", "syevjInfo_t", API_cusolverDnCreateSyevjInfo,
         API_cusolverDnDestroySyevjInfo},
        {"cusolver", "params", "cusolverDnParams_t", API_cusolverDnCreateParams,
         API_cusolverDnDestroyParams},
    };
    if (call->function->error_channel == ERROR_CHANNEL_LEGACY)
        ADD_SETUP_CALL(program, API_cublasInit, {});
    for (size_t i = 0; i < G_N_ELEMENTS(object_types); i++) {
        int index = api_find_field(call->function->layout, object_types[i].parameter_name);
        if (index >= 0 && call->values[index].u && !program->call_step.arguments[index].variable &&
            strstr(call->function->name, object_types[i].function_substring))
            program->call_step.arguments[index] = ARGUMENT_VALUE_OF(call_program_add_object(
                program, object_types[i].c_type, object_types[i].parameter_name,
                object_types[i].create, object_types[i].destroy));
    }
}

/* Returns the pointer mode as a cublasLtPointerMode_t, a superset of cublasPointerMode_t. */
static int64_t add_setter_calls(struct call_program *program, const struct replay_call *replay_call)
{
    int64_t pointer_mode =
        call_get_integer(&replay_call->call, KEY_POINTER_MODE, CUBLASLT_POINTER_MODE_HOST);
    for (unsigned i = 0; i < replay_call->setting_count; i++) {
        const struct handle_setting *setting = &replay_call->settings[i];
        struct step_argument first = {.value = setting->values[0]};
        struct step_argument second = {.value = setting->values[1]};
        if (setting->setter_id == API_cublasSetWorkspace_v2 && first.value.u)
            first = ARGUMENT_VALUE_OF(call_program_add_array(
                program, "workspace", (struct array){.element_count = second.value.u}));
        if (setting->setter_id == API_cublasSetPointerMode_v2)
            pointer_mode = first.value.i;
        ADD_SETUP_CALL(program, setting->setter_id,
                       program->call_step.arguments[setting->object_field_index], first, second);
    }
    return pointer_mode;
}

static struct array get_scalar_template(const struct call *call, int field_index)
{
    const struct api_layout *layout = call->function->layout;
    const struct api_field *value = &layout->fields[field_index];
    if (value->stored_as == STORED_AS_HALF)
        return (struct array){.scalar_type = SCALAR_HALF};
    if (value->stored_as == STORED_AS_NONE)
        return (struct array){
            .scalar_type = value->type == TYPE_FLOAT ? SCALAR_FLOAT : SCALAR_DOUBLE,
            .is_complex = field_index + 1 < layout->field_count && value[1].is_imaginary};
    int64_t type = inspect_scalar_type(call);
    /* cuBLAS also accepts a cudaDataType as computeType. */
    return get_array_template(element_type_from_cuda_type(
        type >= 0 ? type : call_get_integer(call, KEY_COMPUTE_TYPE, CUDA_R_32F)));
}

static struct program_variable *add_host_scalar(struct call_program *program,
                                                const struct call *call, int field_index,
                                                struct array array)
{
    /* Real and complex types that every prototype accepts without a cast. */
    static const char *const c_types[][2] = {[SCALAR_BYTE] = {"int8_t", "char2"},
                                             [SCALAR_INT32] = {"int32_t", "int2"},
                                             [SCALAR_INT64] = {"int64_t", "long2"},
                                             [SCALAR_E4M3] = {"uint8_t", "uchar2"},
                                             [SCALAR_E5M2] = {"uint8_t", "uchar2"},
                                             [SCALAR_HALF] = {"uint16_t", "ushort2"},
                                             [SCALAR_BFLOAT16] = {"uint16_t", "ushort2"},
                                             [SCALAR_FLOAT] = {"float", "cuComplex"},
                                             [SCALAR_DOUBLE] = {"double", "cuDoubleComplex"}};
    const struct api_field *fields = call->function->layout->fields;
    struct program_variable *scalar =
        call_program_add_variable(program, c_types[array.scalar_type][array.is_complex],
                                  fields[fields[field_index].source_index].name);
    GString *initializer = g_string_new(array.is_complex ? "{" : "");
    size_t size = scalar_formats[array.scalar_type].size;
    for (int part = 0; part <= array.is_complex; part++) {
        double value = call_has_field(call, field_index + part)
                           ? get_real_field(call, field_index + part)
                           : part == 0;
        uint64_t bits = encode_scalar(value, array.scalar_type);
        memcpy((char *)scalar->words + part * size, &bits, size);
        g_string_append(initializer, part ? ", " : "");
        if (array.scalar_type >= SCALAR_FLOAT)
            append_c_real(initializer, array.scalar_type == SCALAR_FLOAT ? TYPE_FLOAT : TYPE_DOUBLE,
                          value);
        else if (scalar_formats[array.scalar_type].exponent_bits)
            append_hex(initializer, bits);
        else
            append_signed(initializer, (int64_t)bits);
    }
    scalar->c_initializer =
        g_string_free(g_string_append(initializer, array.is_complex ? "}" : ""), FALSE);
    return scalar;
}

static void bind_scalar(struct call_program *program, const struct call *call, int field_index,
                        int64_t pointer_mode)
{
    const struct api_field *fields = call->function->layout->fields;
    int argument_index = fields[field_index].source_index;
    bool is_on_host = pointer_mode == CUBLASLT_POINTER_MODE_HOST ||
                      fields[field_index].role == ROLE_OUTPUT ||
                      (pointer_mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST &&
                       g_str_equal(fields[argument_index].name, "beta"));
    if (fields[field_index].role != ROLE_SCALAR) {
        call_program_bind_array(program, argument_index,
                                (struct array){.scalar_type = SCALAR_DOUBLE,
                                               .element_count = 2,
                                               .is_on_host = is_on_host});
        return;
    }
    struct array array = get_scalar_template(call, field_index);
    program->has_default_scalars |= !call_has_field(call, field_index);
    if (is_on_host) {
        program->call_step.arguments[argument_index] =
            ARGUMENT_ADDRESS_OF(add_host_scalar(program, call, field_index, array));
        return;
    }
    array.fill_pattern = FILL_ONES;
    array.element_count =
        pointer_mode == CUBLASLT_POINTER_MODE_DEVICE ? 1 : MAX(call_get_integer(call, KEY_M, 1), 1);
    call_program_bind_array(program, argument_index, array);
}

static void bind_arguments(struct call_program *program, const struct replay_call *replay_call)
{
    const struct call *call = &replay_call->call;
    const struct api_layout *layout = call->function->layout;
    struct step_argument *arguments = program->call_step.arguments;
    for (int i = 0; i < layout->argument_count; i++)
        if (layout->fields[i].type != TYPE_ADDRESS)
            arguments[i].value = call->values[i];
    bind_library_objects(program, call);
    int64_t pointer_mode = add_setter_calls(program, replay_call);
    for (int i = 0; i < layout->argument_count; i++)
        if (call->values[i].u && api_find_pointee_field(layout, i) >= 0)
            bind_scalar(program, call, api_find_pointee_field(layout, i), pointer_mode);
    call_program_bind_operands(program, call);
    if (call->function->library == LIBRARY_CUBLASLT)
        call_program_bind_lt_descriptors(program, call);
    if (call->function->category == CATEGORY_SOLVER) {
        call_program_bind_solver_arrays(program, call);
        call_program_bind_solver_workspaces(program, call);
    }
    for (int i = 0; i < layout->argument_count; i++)
        if (layout->fields[i].type == TYPE_ADDRESS && call->values[i].u && !arguments[i].variable &&
            i != layout->key_indexes[KEY_STREAM])
            call_program_mark_unsupported(program, "the trace does not record what %s points to",
                                          layout->fields[i].name);
}

static void free_variable(void *data)
{
    struct program_variable *variable = data;
    g_free(variable->name);
    g_free(variable->c_initializer);
    g_free(variable);
}

struct call_program *call_program_new(const struct replay_call *replay_call)
{
    struct call_program *program = g_new0(struct call_program, 1);
    program->variables = g_ptr_array_new_with_free_func(free_variable);
    program->setup_steps = g_array_new(FALSE, FALSE, sizeof(struct program_step));
    program->cleanup_steps = g_array_new(FALSE, FALSE, sizeof(struct program_step));
    program->call_step.function = replay_call->call.function;
    check_call_is_supported(program, &replay_call->call);
    if (!program->unsupported_reason)
        bind_arguments(program, replay_call);
    return program;
}

void call_program_free(struct call_program *program)
{
    g_free(program->unsupported_reason);
    g_ptr_array_unref(program->variables);
    g_array_unref(program->setup_steps);
    g_array_unref(program->cleanup_steps);
    g_free(program);
}
