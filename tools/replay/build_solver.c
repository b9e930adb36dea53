/* Binds the arguments of a solver that are not operands: auxiliary arrays, devInfo, workspaces. */
#include "tools/replay/call_program_builder.h"

/* Sizes are doubles here, so that a product of sizes from a corrupt trace cannot overflow. */
#define MAX_ELEMENT_COUNT 0x1p60

/* Returns at least 1. */
static double get_size_at(const struct call *call, int field_index, double default_size)
{
    int64_t default_value = (int64_t)MIN(default_size, MAX_ELEMENT_COUNT);
    return MAX((double)call_get_integer_at(call, field_index, default_value), 1);
}

static double get_size(const struct call *call, const char *names, double default_size)
{
    return get_size_at(call, api_find_field(call->function->layout, names), default_size);
}

static size_t clamp_count(double count)
{
    return (size_t)MIN(count, MAX_ELEMENT_COUNT);
}

/* Returns an empty array with the element type of the call's matrix, or else the largest type. */
static struct array get_matrix_template(const struct call_program *program)
{
    int index = api_find_field(program->call_step.function->layout, "A Aarray dA d_A V D");
    const struct program_variable *matrix =
        index >= 0 ? program->call_step.arguments[index].variable : nullptr;
    return matrix && matrix->array.element_count > 0
               ? (struct array){.scalar_type = matrix->array.scalar_type,
                                .is_complex = matrix->array.is_complex}
               : (struct array){.scalar_type = SCALAR_DOUBLE, .is_complex = true};
}

/* Whether an SVD computes only min(m, n) singular vectors. */
static bool is_economy_size(const struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    return call_get_integer_at(call, api_find_field(layout, "econ rank p"), 0) > 0 ||
           call_get_integer_at(call, api_find_field(layout, "jobu"), 'A') != 'A';
}

static double count_matrix_elements(const struct api_auxiliary_array *spec, const struct call *call,
                                    double m, double n)
{
    double column_count = spec->kind == AUXILIARY_LEFT_VECTORS ? m : n;
    if (spec->kind != AUXILIARY_SQUARE_MATRIX && is_economy_size(call))
        column_count = MIN(m, n);
    return MAX(get_size_at(call, spec->ld_index, 1) * column_count,
               get_size_at(call, spec->stride_index, 1));
}

static struct array build_auxiliary_array(const struct call_program *program,
                                          const struct call *call,
                                          const struct api_auxiliary_array *spec)
{
    double n = get_size(call, "n N", 1);
    double m = get_size(call, "m M k2", n);
    double batch_count = get_size(call, "batchSize", 1);
    struct array array = get_matrix_template(program);
    double count_per_matrix = 1;
    switch ((enum auxiliary_kind)spec->kind) {
    case AUXILIARY_PIVOTS:
        array = (struct array){.fill_pattern = FILL_IDENTITY_PIVOTS, .rows = clamp_count(m)};
        /* The generic API, which has dataTypeA, takes 64-bit pivots. */
        array.scalar_type =
            api_find_field(call->function->layout, "dataTypeA") >= 0 ? SCALAR_INT64 : SCALAR_INT32;
        count_per_matrix = MAX(m, n) * MAX(fabs((double)call_get_integer(call, KEY_INCX, 1)), 1);
        break;
    case AUXILIARY_VECTOR:
        array.fill_pattern = FILL_RANDOM;
        count_per_matrix = MAX(m, n) + 1;
        if (spec->is_pointer_array) {
            array.is_pointer_array = true;
            array.stride = clamp_count(count_per_matrix);
            array.batch_count = clamp_count(batch_count);
        }
        break;
    case AUXILIARY_HOST_VALUES:
        array = (struct array){.scalar_type = SCALAR_DOUBLE, .is_on_host = true};
        break;
    case AUXILIARY_LEFT_VECTORS:
    case AUXILIARY_RIGHT_VECTORS:
    case AUXILIARY_SQUARE_MATRIX:
        count_per_matrix = count_matrix_elements(spec, call, m, n);
        break;
    }
    array.element_count = clamp_count(count_per_matrix * batch_count);
    return array;
}

/* Whether the traced call passed a non-null pointer for which program has no variable yet. */
static bool is_unbound_pointer(const struct call_program *program, const struct call *call,
                               int index)
{
    return index >= 0 && call->function->layout->fields[index].type == TYPE_ADDRESS &&
           call->values[index].u && !program->call_step.arguments[index].variable;
}

void call_program_bind_solver_arrays(struct call_program *program, const struct call *call)
{
    enum { EIG_RANGE_V = 1003 }; /* CUSOLVER_EIG_RANGE_V */
    const struct api_layout *layout = call->function->layout;
    const struct api_routine *routine = api_get_routine(call->function);
    if (call_get_integer_at(call, api_find_field(layout, "range"), 0) == EIG_RANGE_V)
        call_program_mark_unsupported(
            program, "it asks for the eigenvalues in an interval, which depends on the data");
    for (unsigned i = 0; i < routine->auxiliary_array_count; i++) {
        const struct api_auxiliary_array *spec = &routine->auxiliary_arrays[i];
        if (is_unbound_pointer(program, call, spec->address_index))
            call_program_bind_array(program, spec->address_index,
                                    build_auxiliary_array(program, call, spec));
    }
    int dev_info_index = (int)layout->key_indexes[KEY_DEV_INFO];
    if (is_unbound_pointer(program, call, dev_info_index)) {
        size_t batch_count = clamp_count(get_size(call, "batchSize", 1));
        program->dev_info = call_program_bind_array(
            program, dev_info_index,
            (struct array){.scalar_type = SCALAR_INT32, .element_count = batch_count});
    }
}

/*
 * Adds a setup step that calls query, the routine's _bufferSize, because another release or GPU may
 * need other sizes than the trace has. Stores the variables that receive them in sizes.
 */
static void add_workspace_query(struct call_program *program, const struct api_function *query,
                                struct program_variable *sizes[WORKSPACE_LOCATION_COUNT])
{
    const struct api_layout *layout = program->call_step.function->layout;
    struct program_step step = {STEP_CALL, query, {{}}};
    size_t size_count = 0;
    for (int i = 0; i < query->layout->argument_count; i++) {
        const char *name = query->layout->fields[i].name;
        int output_index = api_find_pointee_field(query->layout, i);
        int call_index = api_find_field(layout, g_str_equal(name, "h_meig") ? "meig64" : name);
        if (output_index >= 0 && size_count < WORKSPACE_LOCATION_COUNT) {
            bool is_int = query->layout->fields[output_index].type == TYPE_INT32;
            struct program_variable *size =
                call_program_add_variable(program, is_int ? "int" : "size_t", name);
            sizes[size_count++] = size;
            step.arguments[i] = ARGUMENT_ADDRESS_OF(size);
        } else if (call_index >= 0) {
            step.arguments[i] = program->call_step.arguments[call_index];
        } else {
            call_program_mark_unsupported(program, "%s needs %s, which the call does not have",
                                          query->name, name);
        }
    }
    g_array_append_val(program->setup_steps, step);
}

/* queried_size is nullptr if the workspace has the size that the traced call passed. */
static void bind_workspace(struct call_program *program, const struct call *call,
                           enum workspace_location location, struct program_variable *queried_size)
{
    const struct api_workspace *workspace = &api_get_routine(call->function)->workspaces[location];
    int address_index = (int)workspace->address_index;
    int size_index = (int)workspace->size_index;
    if (address_index < 0 || (!queried_size && !is_unbound_pointer(program, call, address_index)))
        return;
    bool is_size_in_bytes =
        size_index >= 0 && call->function->layout->fields[size_index].type == TYPE_UINT64;
    struct array array = is_size_in_bytes ? (struct array){} : get_matrix_template(program);
    array.is_on_host = location == WORKSPACE_ON_HOST;
    if (!queried_size && size_index >= 0)
        array.element_count = MAX(call->values[size_index].i, 0);
    call_program_bind_array(program, address_index, array)->count_variable = queried_size;
    if (queried_size && size_index >= 0)
        program->call_step.arguments[size_index] = ARGUMENT_VALUE_OF(queried_size);
}

void call_program_bind_solver_workspaces(struct call_program *program, const struct call *call)
{
    const struct api_workspace *workspaces = api_get_routine(call->function)->workspaces;
    g_autofree char *query_name = g_strconcat(call->function->name, "_bufferSize", nullptr);
    const struct api_function *query = api_find_function(query_name);
    /* A failed call keeps its traced sizes, because they may be the cause of the failure. */
    bool keeps_sizes = call->status > 0 && workspaces[WORKSPACE_ON_DEVICE].size_index >= 0;
    struct program_variable *sizes[WORKSPACE_LOCATION_COUNT] = {};
    if (query && !keeps_sizes)
        add_workspace_query(program, query, sizes);
    for (enum workspace_location location = 0; location < WORKSPACE_LOCATION_COUNT; location++)
        bind_workspace(program, call, location, sizes[location]);
}
