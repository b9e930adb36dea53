/* Loads OpenBLAS, and calls its Fortran routines by name. */
#include "tools/standin/routines/fortran.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "tools/standin/device/device.h"
#include "trace/loader/bundled.h"

#define OPENBLAS_SONAME "libopenblas.so.0"

typedef const void *fortran_argument;
#define FIVE_PARAMETERS                                                                            \
    fortran_argument, fortran_argument, fortran_argument, fortran_argument, fortran_argument
#define FIVE_ARGUMENTS(a) (a)[0], (a)[1], (a)[2], (a)[3], (a)[4]
/* On x86-64 a function ignores the arguments that it has no parameters for. */
#define CALL_AS(type, function, a)                                                                 \
    ((type (*)(FIVE_PARAMETERS, FIVE_PARAMETERS, FIVE_PARAMETERS, FIVE_PARAMETERS))(function))(    \
        FIVE_ARGUMENTS(a), FIVE_ARGUMENTS((a) + 5), FIVE_ARGUMENTS((a) + 10),                      \
        FIVE_ARGUMENTS((a) + 15))

static void *openblas;

/*
 * If it were linked, it would start its threads in every process under the command, and its names
 * could bind to the program's own BLAS, which may be the one that calls cuBLAS.
 */
static void load_openblas(void)
{
    openblas = bundled_dlopen("../../" BUNDLED_DIRECTORY, OPENBLAS_SONAME, RTLD_LAZY | RTLD_LOCAL);
    if (!openblas)
        blastrace_exit_unsupported(OPENBLAS_SONAME,
                                   "Install OpenBLAS (libopenblas0 on Debian and Ubuntu).");
}

static const char *get_precision_prefix(const struct routine_call *call)
{
    const struct routine_operand *primary = call->A.parameter   ? &call->A
                                            : call->x.parameter ? &call->x
                                            : call->a.parameter ? &call->a
                                                                : &call->d1;
    bool is_single = get_real_type(get_compute_type(primary->type)) == CUDA_R_32F;
    if (*call->function->prefix)
        return call->function->prefix;
    return is_complex(primary->type) ? (is_single ? "c" : "z") : (is_single ? "s" : "d");
}

static void *find_routine(const struct routine_call *call, const char *routine_name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char symbol[16];
    pthread_once(&once, load_openblas);
    snprintf(symbol, sizeof symbol, "%s%s_", get_precision_prefix(call), routine_name);
    void *function = dlsym(openblas, symbol);
    if (!function)
        blastrace_exit_unsupported(symbol, "Install an OpenBLAS that includes LAPACK.");
    return function;
}

void call_fortran(struct routine_call *call, const char *routine_name, const void *const *arguments)
{
    /* Fortran takes the length of each string after all the arguments, and each is 1. */
    fortran_argument padded_arguments[MAX_FORTRAN_ARGUMENTS];
    for (size_t i = 0; i < MAX_FORTRAN_ARGUMENTS; i++)
        padded_arguments[i] = *arguments ? *arguments++ : (fortran_argument)1;
    void *function = find_routine(call, routine_name);
    if (!call->result.parameter) {
        CALL_AS(void, function, padded_arguments);
        return;
    }
    cudaDataType type = get_compute_type(call->result.type);
    set_element(&call->result, 0, 0,
                type == CUDA_R_32I   ? CALL_AS(int, function, padded_arguments)
                : type == CUDA_R_32F ? CALL_AS(float, function, padded_arguments)
                : type == CUDA_R_64F ? CALL_AS(double, function, padded_arguments)
                : type == CUDA_C_32F ? CALL_AS(float complex, function, padded_arguments)
                                     : CALL_AS(double complex, function, padded_arguments));
}

void forward_to_fortran(struct routine_call *call)
{
    fortran_argument arguments[MAX_FORTRAN_ARGUMENTS] = {nullptr};
    fortran_argument *next = arguments;
    FOR_EACH_PARAMETER(parameter, call) {
        struct routine_operand *operand = get_operand(call, parameter);
        fortran_argument member = (char *)call + parameter->offset;
        if (parameter->role == ARGUMENT_OPTION ||
            (parameter->role == ARGUMENT_SIZE && member != &call->batch))
            *next++ = member;
        else if (parameter->role == ARGUMENT_LD || parameter->role == ARGUMENT_INC)
            *next++ = &operand->ld;
        else if (parameter->role >= ARGUMENT_ARRAY && operand != &call->result)
            *next++ = operand->data;
    }
    call_fortran(call, call->function->routine, arguments);
}
