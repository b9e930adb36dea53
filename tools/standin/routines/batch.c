/* Iterates over a call's batch, and checks that each operand lies in accessible memory. */
#include "tools/standin/routines/batch.h"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/standin/device/device.h"
#include "tools/standin/routines/elements.h"
#include "tools/standin/routines/validate.h"

static int get_execution_failed_status(const struct routine_call *call)
{
    return call->is_solver ? CUSOLVER_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_EXECUTION_FAILED;
}

static bool is_on_host(const struct routine_call *call, const struct routine_operand *operand)
{
    if (operand->parameter->role == ARGUMENT_SCALAR)
        return !call->handle || call->handle->pointer_mode == CUBLAS_POINTER_MODE_HOST;
    return operand->parameter->role == ARGUMENT_HOST;
}

static void print_operand_error(const struct routine_call *call,
                                const struct routine_operand *operand, const char *reason)
{
    fprintf(stderr, "blastrace: in the stand-in's %s, %s %s.\n", call->function->name,
            operand->parameter->name, reason);
}

void raise_illegal_address(struct routine_call *call, const struct routine_operand *operand,
                           const char *reason)
{
    print_operand_error(call, operand, reason);
    blastrace_set_sticky_error();
    /* On a GPU, only a call that waits for a host result is still running when the kernel faults.
     */
    if (call->result.parameter && is_on_host(call, &call->result))
        call->status = CUBLAS_STATUS_MAPPING_ERROR;
}

static size_t get_extent(const struct routine_operand *operand, cudaDataType type)
{
    size_t size = get_element_size(type);
    if (operand->rows <= 0 || operand->cols <= 0)
        return 0;
    if (operand->is_vector)
        return get_strided_size(operand->rows, labs(operand->ld) * size, size);
    return get_strided_size(operand->cols, operand->ld * size, operand->rows * size);
}

static bool check_access(struct routine_call *call, const struct routine_operand *operand,
                         const void *start, size_t size)
{
    if (!is_on_host(call, operand)) {
        bool is_accessible = device_can_access(start, size);
        if (!is_accessible)
            raise_illegal_address(call, operand,
                                  device_can_access(start, 1)
                                      ? "runs past the end of its device memory"
                                      : "is not in device memory");
        return is_accessible;
    }
    if (blastrace_get_allocation_kind(start, size) == ALLOCATION_DEVICE) {
        print_operand_error(call, operand, "is in device memory, which the host cannot read");
        raise(SIGSEGV);
    }
    if (!start)
        call->status =
            call->is_solver ? CUSOLVER_STATUS_INVALID_VALUE : CUBLAS_STATUS_INVALID_VALUE;
    return start;
}

/* Without a stride, the items of a batch are contiguous. */
static int64_t get_batch_stride(const struct routine_operand *operand)
{
    if (operand->has_stride || operand->parameter->role != ARGUMENT_ARRAY)
        return operand->stride;
    return operand->is_vector ? operand->rows : operand->ld * operand->cols;
}

static bool locate_user_data(struct routine_call *call, struct routine_operand *operand,
                             int64_t batch_index)
{
    if (operand->parameter->role == ARGUMENT_POINTER_ARRAY) {
        char **pointer = (char **)operand->argument + batch_index;
        if (!check_access(call, operand, pointer, sizeof *pointer))
            return false;
        operand->user_data = *pointer;
    } else {
        int64_t stride = operand == &call->work ? 0 : get_batch_stride(operand);
        operand->user_data =
            operand->argument + batch_index * stride * (int64_t)get_element_size(operand->type);
    }
    return check_access(call, operand, operand->user_data, get_extent(operand, operand->type));
}

static bool begin_operand(struct routine_call *call, struct routine_operand *operand,
                          int64_t batch_index)
{
    cudaDataType compute_type = get_compute_type(operand->type);
    size_t size = get_extent(operand, compute_type);
    operand->user_data = nullptr;
    if (size == 0 ||
        (operand->scale && operand->scale->data && get_element(operand->scale, 0, 0) == 0)) {
        operand->data = allocate_scratch(call, size);
        return true;
    }
    if (!locate_user_data(call, operand, batch_index))
        return false;
    operand->data =
        compute_type == operand->type ? operand->user_data : allocate_scratch(call, size);
    convert_operand(operand, TO_COMPUTE_TYPE);
    return true;
}

static bool begin_batch_item(struct routine_call *call, int64_t batch_index)
{
    /* Scalars come first, because they determine which arrays are read. */
    for (enum argument_role role = ARGUMENT_HOST; role >= ARGUMENT_ARRAY; role--)
        FOR_EACH_PARAMETER(parameter, call)
            if (parameter->role == role &&
                !begin_operand(call, get_operand(call, parameter), batch_index))
                return false;
    return true;
}

static void end_batch_item(struct routine_call *call, bool stores_results)
{
    FOR_EACH_PARAMETER(parameter, call)
        if (stores_results && parameter->role >= ARGUMENT_ARRAY && !parameter->is_input &&
            get_operand(call, parameter)->user_data)
            convert_operand(get_operand(call, parameter), TO_USER_TYPE);
    free_scratch(call);
}

static bool is_empty(const struct routine_call *call)
{
    return call->m <= 0 || call->n <= 0;
}

static bool has_work(const struct routine_call *call)
{
    return !is_empty(call) && call->nrhs > 0 && call->batch > 0;
}

static bool fill_output(struct routine_call *call, struct routine_operand *output, int64_t count,
                        int value)
{
    for (int64_t batch_index = 0; output->parameter && output->rows && batch_index < count;
         batch_index++) {
        if (!locate_user_data(call, output, batch_index))
            return false;
        store_value(output->type, output->user_data, value);
    }
    return true;
}

static int64_t count_infos_to_clear(const struct routine_call *call)
{
    if (has_work(call))
        return get_info_count(call);
    if (has_quirk(call, KEEPS_INFO_WITHOUT_WORK) ||
        (is_empty(call) && has_quirk(call, KEEPS_INFO_IF_EMPTY)))
        return 0;
    return has_quirk(call, CLEARS_ONE_INFO_WITHOUT_WORK) ? 1 : get_info_count(call);
}

/* info and result are 0 unless the routine sets them, also for a call with no work. */
static bool clear_outputs(struct routine_call *call)
{
    int info = is_empty(call) && has_quirk(call, SETS_MAX_INFO_IF_EMPTY) ? INT_MAX : 0;
    /* A call with work sets result itself, which may alias a vector that it has not read yet. */
    return fill_output(call, &call->result, !has_work(call), 0) &&
           fill_output(call, &call->host_info, 1, 0) &&
           fill_output(call, &call->info, count_infos_to_clear(call), info);
}

static bool begin_batch(struct routine_call *call)
{
    if (!validate_arguments(call))
        return false;
    if (blastrace_has_sticky_error() && has_work(call)) {
        call->status = get_execution_failed_status(call);
        return false;
    }
    return clear_outputs(call) && has_work(call);
}

bool next_batch_item(struct routine_call *call)
{
    if (call->next_batch_index > 0)
        end_batch_item(call, true);
    else if (!begin_batch(call))
        return false;
    if (call->next_batch_index == call->batch || blastrace_has_sticky_error())
        return false;
    if (begin_batch_item(call, call->next_batch_index++))
        return true;
    end_batch_item(call, false);
    return false;
}
