/*
 * Validates a call's arguments in the order that NVIDIA's libraries do.
 * The rules are those of trace/api/arguments.txt, adjusted by the function's quirks.
 */
#include "tools/standin/routines/validate.h"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "tools/standin/device/device.h"

void write_info(struct routine_call *call, int value)
{
    int *info = (int *)(call->is_solver ? call->info.argument : call->host_info.argument);
    int64_t count = has_quirk(call, POSITIVE_POSITIONS) ? get_info_count(call) : 1;
    for (int64_t i = 0; info && i < count; i++)
        if (!call->is_solver || device_can_access(info + i, sizeof *info))
            info[i] = i == 0 ? value : 0;
}

static void check_upper_bound(struct routine_call *call, const struct routine_parameter *parameter)
{
    int64_t *member = get_member(call, parameter);
    if (!parameter->upper_bound || *member <= *get_member(call, parameter->upper_bound))
        return;
    if (has_quirk(call, WIDE_IS_UNSUPPORTED))
        call->combination_status =
            call->is_solver ? CUSOLVER_STATUS_NOT_SUPPORTED : CUBLAS_STATUS_NOT_SUPPORTED;
    else if (has_quirk(call, WIDE_HAS_NO_POSITION))
        call->combination_status = CUSOLVER_STATUS_INVALID_VALUE;
    else
        require_argument(call, member, false);
}

static bool is_argument_valid(struct routine_call *call, const struct routine_parameter *parameter)
{
    const int64_t *member = get_member(call, parameter);
    if (call->invalid_mask >> (parameter - call->function->parameters) & 1)
        return false;
    if (member == &call->lwork) /* the few routines that validate it use require_argument() */
        return true;
    if (parameter->role == ARGUMENT_LD)
        return *member >= 1 && *member >= get_operand(call, parameter)->rows;
    if (parameter->role == ARGUMENT_OPTION)
        return *member != 0;
    return call->accepts_any_size || parameter_kind_accepts(parameter->rule, *member);
}

static void reject_argument(struct routine_call *call, const struct routine_parameter *parameter,
                            int position)
{
    if (parameter->role != ARGUMENT_LD || !has_quirk(call, SUCCEEDS_WITH_SHORT_LD))
        call->status =
            call->is_solver ? CUSOLVER_STATUS_INVALID_VALUE : CUBLAS_STATUS_INVALID_VALUE;
    if (!has_quirk(call, KEEPS_INFO_WITHOUT_WORK))
        write_info(call, has_quirk(call, POSITIVE_POSITIONS) ? position : -position);
    if (!call->is_solver) /* cuBLAS prints a message too */
        fprintf(stderr, "blastrace: the stand-in's %s was given an invalid %s.\n",
                call->function->name, parameter->name);
}

/* Ends the program if the argument exceeds the 32-bit integers of the CPU's BLAS and LAPACK. */
static void require_32_bit_value(struct routine_call *call,
                                 const struct routine_parameter *parameter)
{
    const int64_t *member = get_member(call, parameter);
    bool is_count = parameter->role == ARGUMENT_SIZE || parameter->role == ARGUMENT_LD ||
                    parameter->role == ARGUMENT_INC;
    if (!is_count || member == &call->lwork || (*member >= -INT_MAX && *member <= INT_MAX))
        return;
    char feature[128];
    snprintf(feature, sizeof feature, "%s for %s beyond 32 bits", call->function->name,
             parameter->name);
    blastrace_exit_needs_gpu(feature);
}

bool validate_arguments(struct routine_call *call)
{
    int position = 0; /* one-based, in LAPACK's parameter list */
    FOR_EACH_PARAMETER(parameter, call) {
        bool is_generic_params = position == 0 && strcmp(parameter->name, "params") == 0;
        bool is_in_lapack = parameter->role != ARGUMENT_TYPE && !is_generic_params;
        position += parameter->role != ARGUMENT_HANDLE &&
                    (is_in_lapack || has_quirk(call, COUNTS_EVERY_PARAMETER));
        check_upper_bound(call, parameter);
        if (!is_argument_valid(call, parameter)) {
            reject_argument(call, parameter, position);
            return false;
        }
    }
    FOR_EACH_PARAMETER(parameter, call)
        require_32_bit_value(call, parameter);
    call->status = call->combination_status;
    if (call->combination_status)
        write_info(call, 0);
    return !call->combination_status;
}
