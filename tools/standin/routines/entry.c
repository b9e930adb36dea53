/* Stores the arguments of a generated entry point in a routine_call, and runs the routine. */
#include "tools/standin/routines/entry.h"

#include <ctype.h>
#include <cublas_v2.h>
#include <fenv.h>
#include <string.h>

#include "tools/standin/device/device.h"
#include "tools/standin/routines/validate.h"

/* Returns the option's uppercase LAPACK letter, or 0 if value is invalid. */
static int get_option_letter(const struct routine_parameter *parameter, int64_t value)
{
    if (parameter->is_letter)
        return strchr(parameter->letters, toupper((uint8_t)value)) ? toupper((uint8_t)value) : 0;
    return (uint64_t)value < strlen(parameter->letters) ? parameter->letters[value] : 0;
}

static void store_argument(struct routine_call *call, const struct routine_parameter *parameter,
                           int64_t value)
{
    struct routine_operand *operand = get_operand(call, parameter);
    if (parameter->role == ARGUMENT_HANDLE) {
        call->handle = (const struct standin_handle *)value;
    } else if (parameter->role == ARGUMENT_STRIDE) {
        operand->stride = value;
        operand->has_stride = true;
    } else if (parameter->role == ARGUMENT_TYPE) {
        operand->type = (cudaDataType)value;
    } else if (parameter->role >= ARGUMENT_ARRAY) {
        operand->argument = (char *)value;
    } else {
        *get_member(call, parameter) =
            parameter->role == ARGUMENT_OPTION ? get_option_letter(parameter, value) : value;
    }
}

int entry_execute(const struct routine_entry *function, const int64_t *arguments)
{
    struct routine_call storage = {
        .function = function, .trans = 'N', .nrhs = 1, .batch = 1, .n = 1};
    struct routine_call *call = &storage;
    call->is_solver = strncmp(function->name, "cusolver", strlen("cusolver")) == 0;
    FOR_EACH_PARAMETER(parameter, call) {
        if (parameter->role >= ARGUMENT_ARRAY)
            *get_operand(call, parameter) =
                (struct routine_operand){.parameter = parameter, .type = parameter->type, .ld = 1};
        if (parameter->role >= ARGUMENT_SCALAR)
            set_vector_length(get_operand(call, parameter), 1);
    }
    FOR_EACH_PARAMETER(parameter, call)
        store_argument(call, parameter, arguments[parameter - function->parameters]);
    if (has_quirk(call, CLEARS_HOST_INFO_FIRST))
        write_info(call, 0);
    if (has_parameter(call, &call->handle) &&
        blastrace_get_allocation_kind(call->handle, 1) != ALLOCATION_HANDLE)
        return CUBLAS_STATUS_NOT_INITIALIZED; /* equal to CUSOLVER_STATUS_NOT_INITIALIZED */
    call->m = has_parameter(call, &call->m) ? call->m : call->n;
    set_vector_length(&call->work, WORKSPACE_SIZE);
    set_vector_length(&call->info, 1);

    /* A GPU neither traps nor sets the program's floating-point exception flags. */
    fenv_t environment;
    feholdexcept(&environment);
    fesetround(FE_TONEAREST);
    function->implementation(call);
    fesetenv(&environment);
    return call->status;
}
