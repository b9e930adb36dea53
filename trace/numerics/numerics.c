/* Selects the operands to scan before and after a call, and writes blastrace:non_finite. */
#include "trace/numerics/numerics.h"

#include <cublasLt.h>
#include <string.h>
#include <xmmintrin.h>

#include "trace/base/errno_guard.h"
#include "trace/config/settings.h"
#include "trace/cuda/driver.h"
#include "trace/cuda/inspect.h"
#include "trace/events/accounting.h"
#include "trace/events/warnings.h"
#include "trace/events/writer.h"
#include "trace/ipc/message.h"

/*
 * A program that is debugging a NaN may trap floating-point exceptions or read their flags. Returns
 * the MXCSR value, which the caller restores after the scan.
 */
static unsigned mask_fp_exceptions(void)
{
    unsigned saved_mxcsr = _mm_getcsr();
    _mm_setcsr(saved_mxcsr | _MM_MASK_MASK);
    return saved_mxcsr;
}

/* Returns true once per process. Comparing pids makes it true again in a forked child. */
static bool is_first_in_process(_Atomic int32_t *last_pid)
{
    return atomic_exchange(last_pid, own_process_state->pid) != own_process_state->pid;
}

bool numerics_should_check(const struct api_function *function)
{
    return settings.checks_numerics && function->category <= CATEGORY_COMPUTE;
}

/* Evaluates a flag as operands.txt does: false for FILL_MODE_LOWER and DIAG_NON_UNIT. */
static bool is_flag_set(const struct call *call, const char *name)
{
    int index = api_find_field(call->function->layout, name);
    return index >= 0 && formula_evaluate((uint8_t[]){TERM_FIELD + index, TERM_END}, call) > 0;
}

static const char *get_operand_name(const struct call *call, const struct operand_region *region)
{
    return call->function->layout->fields[region->operand.spec->address_index].name;
}

static void merge_input_finiteness(struct numerics_check *check, enum finiteness finiteness,
                                   const char *name)
{
    if (finiteness == NOT_FINITE && !check->non_finite_input_name)
        check->non_finite_input_name = name;
    if (finiteness > check->input_finiteness)
        check->input_finiteness = finiteness;
}

/* Returns the index of the first floating-point field of this role that is not finite, or -1. */
static int find_non_finite_field(const struct call *call, enum api_field_role role, bool *is_nan)
{
    const struct api_layout *layout = call->function->layout;
    for (int i = 0; i < layout->field_count; i++) {
        enum value_type type = layout->fields[i].type;
        if (layout->fields[i].role != role || !call_has_field(call, i) ||
            (type != TYPE_FLOAT && type != TYPE_DOUBLE))
            continue;
        double value = type == TYPE_FLOAT ? call->values[i].f32 : call->values[i].f64;
        *is_nan = __builtin_isnan(value);
        if (!__builtin_isfinite(value))
            return i;
    }
    return -1;
}

static void check_scalar_inputs(struct numerics_check *check, const struct call *call)
{
    const struct api_field *fields = call->function->layout->fields;
    bool is_nan = false;
    int value_index = find_non_finite_field(call, ROLE_ARGUMENT, &is_nan);
    int pointer_index = find_non_finite_field(call, ROLE_SCALAR, &is_nan);
    if (value_index >= 0 || pointer_index >= 0)
        merge_input_finiteness(
            check, NOT_FINITE,
            fields[value_index >= 0 ? value_index : fields[pointer_index].source_index].name);
}

static void scan_input(struct numerics_check *check, const struct call *call, size_t index)
{
    const struct operand_region *region = &check->regions[index];
    const struct call_operand *operand = &region->operand;
    if (!(operand->access & ACCESS_IN) || check->is_scanned[index] ||
        check->input_finiteness == NOT_FINITE)
        return;
    check->is_scanned[index] = true;
    bool is_tiled = operand->form != operand->spec->form;
    enum finiteness finiteness =
        is_tiled ? FINITENESS_UNKNOWN
                 : host_scan_find_non_finite(call, region, &(struct non_finite_element){});
    /*
     * Unreferenced elements may hold any value: the corners of band storage, or C if beta could not
     * be read and may be 0.
     */
    bool may_be_unused = operand->form == FORM_PARTIAL || !check->has_scalars;
    merge_input_finiteness(check, finiteness && may_be_unused ? FINITENESS_UNKNOWN : finiteness,
                           get_operand_name(call, region));
}

static bool may_be_overwritten(const struct numerics_check *check,
                               const struct operand_region *input)
{
    const struct call_operand *in = &input->operand;
    for (size_t i = 0; i < check->region_count; i++) {
        const struct call_operand *out = &check->regions[i].operand;
        bool is_scattered = input->is_pointer_array || in->stride < 0 || out->stride < 0;
        if ((out->access & ACCESS_OUT) &&
            (is_scattered || in->address - out->address < operand_get_extent_bytes(out) ||
             out->address - in->address < operand_get_extent_bytes(in)))
            return true;
    }
    return false;
}

static void find_regions(struct numerics_check *check, const struct call *call,
                         const struct real_api *real)
{
    struct call_operand operands[MAX_OPERANDS];
    check->region_count = call_get_operands(call, operands);
    bool is_pointer_array =
        check->region_count > 0 && inspect_lt_result_is_pointer_array(call, real);
    for (size_t i = 0; i < check->region_count; i++) {
        struct operand_region *region = &check->regions[i];
        *region = (struct operand_region){.operand = operands[i],
                                          .is_pointer_array = is_pointer_array ||
                                                              operands[i].spec->is_pointer_array};
        if (operands[i].form == FORM_TRIANGLE) {
            region->fill_mode = is_flag_set(call, "uplo") ? SCAN_UPPER : SCAN_LOWER;
            region->skips_diagonal = is_flag_set(call, "diag");
        }
    }
}

/*
 * Scans only the inputs that the call may overwrite. The others matter only after a non-finite
 * result.
 */
static void scan_before_call(struct numerics_check *check, const struct call *call,
                             const struct real_api *real)
{
    struct call with_scalars = *call; /* a copy: the call's event has only host scalars */
    *check = (struct numerics_check){.has_scalars = inspect_all_scalars(&with_scalars)};
    /* operands.txt omits rotm's param and the rows that laswp swaps in. */
    const char *name = call->function->name;
    if (!check->has_scalars || strstr(name, "rotm") || strstr(name, "laswp"))
        check->input_finiteness = FINITENESS_UNKNOWN;
    check_scalar_inputs(check, &with_scalars);
    find_regions(check, &with_scalars, real);
    for (size_t i = 0; i < check->region_count; i++)
        if (may_be_overwritten(check, &check->regions[i]))
            scan_input(check, call, i);
}

static bool is_captured(const struct call *call)
{
    const struct cuda_driver *driver = driver_find_with_context();
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return driver && driver->cuStreamIsCapturing((CUstream)call->stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool numerics_begin_call(struct numerics_check *check, const struct call *call,
                         const struct real_api *real)
{
    static _Atomic int32_t last_announcing_pid;
    if (!inspect_has_work(call) || !accounting_is_event_enabled(builtin_events[EVENT_NON_FINITE]))
        return false;
    PRESERVE_ERRNO();
    DISABLE_CANCELLATION();
    unsigned saved_mxcsr = mask_fp_exceptions();
    if (is_first_in_process(&last_announcing_pid))
        message_send_text(MESSAGE_NUMERICS_CHECKED, "");
    bool can_check = false;
    if (api_get_routine(call->function)->operand_count == 0)
        trace_warning_report("--check-numerics does not support %s.", call->function->name);
    else if (inspect_lt_is_planar(call, real))
        trace_warning_report("--check-numerics does not support planar complex matrices.");
    else if (is_captured(call))
        trace_warning_report("--check-numerics skipped the calls that were captured in CUDA "
                             "graphs, and their graph replays. Run without graphs to check them.");
    else
        can_check = true;
    if (can_check)
        scan_before_call(check, call, real);
    _mm_setcsr(saved_mxcsr);
    return can_check;
}

/* Scans the inputs that cublasLtMatmul takes from its descriptor. */
static void scan_descriptor_inputs(struct numerics_check *check, const struct call *call,
                                   const struct real_api *real)
{
    struct lt_epilogue_inputs epilogue_inputs;
    if (!inspect_lt_epilogue_inputs(call, real, &epilogue_inputs))
        return;
    if (epilogue_inputs.has_other_inputs)
        merge_input_finiteness(check, FINITENESS_UNKNOWN, "");
    if (!epilogue_inputs.bias)
        return;
    static const struct api_operand vector = {.is_vector = true};
    const struct operand_region *result = &check->regions[0];
    struct operand_region bias = {
        .operand = {.spec = &vector,
                    .element = element_type_from_cuda_type(epilogue_inputs.bias_type),
                    .address = epilogue_inputs.bias,
                    .rows = call_get_integer(call, KEY_M, 0),
                    .columns = 1,
                    .batch_count = result->operand.batch_count,
                    .stride = epilogue_inputs.bias_stride}};
    merge_input_finiteness(
        check,
        result->is_pointer_array
            ? FINITENESS_UNKNOWN
            : host_scan_find_non_finite(call, &bias, &(struct non_finite_element){}),
        "bias");
}

/*
 * Converts to the program's indexes: a vector has no column, and a row-major matrix was scanned
 * transposed.
 */
static void set_element_fields(const struct call *call, const struct call_operand *operand,
                               struct non_finite_element position, union value *values)
{
    int order = (int)operand->spec->order_index;
    bool is_vector = operand->spec->is_vector;
    bool is_row_major = call_has_field(call, order) && call->values[order].i == CUBLASLT_ORDER_ROW;
    int64_t index = operand->ld < 0 ? operand->columns - 1 - position.column : position.column;
    values[NON_FINITE_is_nan].u = position.is_nan;
    values[NON_FINITE_row].i = is_vector ? index : is_row_major ? position.column : position.row;
    values[NON_FINITE_column].i = is_vector ? -1 : is_row_major ? position.row : position.column;
    values[NON_FINITE_batch_index].i = operand->batch_count > 1 ? position.batch_index : -1;
}

/* Returns true if a result is not finite, and sets the event fields that identify the element. */
static bool find_non_finite_result(const struct numerics_check *check, const struct call *call,
                                   union value *values)
{
    struct non_finite_element position = {};
    if (find_non_finite_field(call, ROLE_RETURN_VALUE, &position.is_nan) >= 0) {
        values[NON_FINITE_operand].string = "return_value";
        values[NON_FINITE_is_nan].u = position.is_nan;
        return true;
    }
    /* If the first operand is output-only, as in gesvd, in-out operands may be left as scratch. */
    bool has_scratch = api_get_routine(call->function)->operands[0].access == ACCESS_OUT;
    for (size_t i = 0; i < check->region_count; i++) {
        const struct operand_region *region = &check->regions[i];
        const struct call_operand *operand = &region->operand;
        if (!(operand->access & ACCESS_OUT) || (has_scratch && operand->access == ACCESS_INOUT))
            continue;
        /* A routine such as orgqr reads part of an in-out matrix, but writes all of it. */
        bool is_partially_written =
            operand->form == FORM_PARTIAL && operand->spec->access == ACCESS_OUT;
        enum finiteness finiteness = is_partially_written
                                         ? FINITENESS_UNKNOWN
                                         : host_scan_find_non_finite(call, region, &position);
        if (finiteness == FINITENESS_UNKNOWN)
            trace_warning_report("--check-numerics could not check %s of %s.",
                                 get_operand_name(call, region), call->function->name);
        if (finiteness == NOT_FINITE) {
            values[NON_FINITE_operand].string = get_operand_name(call, region);
            set_element_fields(call, operand, position, values);
            return true;
        }
    }
    return false;
}

static void classify_origin_and_write(struct numerics_check *check, const struct call *call,
                                      const struct real_api *real, union value *values)
{
    static const enum non_finite_origin origins[] = {[ALL_FINITE] = ORIGIN_CALL,
                                                     [FINITENESS_UNKNOWN] = ORIGIN_UNKNOWN,
                                                     [NOT_FINITE] = ORIGIN_INPUT};
    static _Atomic int32_t last_writing_pids[ORIGIN_COUNT];
    for (size_t i = 0; i < check->region_count; i++)
        scan_input(check, call, i);
    scan_descriptor_inputs(check, call, real);
    enum non_finite_origin origin = origins[check->input_finiteness];
    values[NON_FINITE_origin].u = origin;
    values[NON_FINITE_input].string =
        check->non_finite_input_name ? check->non_finite_input_name : "";
    /* Once a NaN exists nearly every call propagates it, so write the other origins only once. */
    if (origin == ORIGIN_CALL || is_first_in_process(&last_writing_pids[origin]))
        accounting_write_detail(builtin_events[EVENT_NON_FINITE], values);
}

void numerics_end_call(struct numerics_check *check, const struct call *call,
                       const struct real_api *real, bool is_nan_injected)
{
    PRESERVE_ERRNO();
    DISABLE_CANCELLATION();
    unsigned saved_mxcsr = mask_fp_exceptions();
    union value values[NON_FINITE_FIELD_COUNT] = {
        [NON_FINITE_pid].i = call->pid,    [NON_FINITE_tid].i = call->tid,
        [NON_FINITE_call_id].u = call->id, [NON_FINITE_function].string = call->function->name,
        [NON_FINITE_site].u = call->site,  [NON_FINITE_injected].u = is_nan_injected,
        [NON_FINITE_row].i = -1,           [NON_FINITE_column].i = -1,
        [NON_FINITE_batch_index].i = -1,
    };
    if (find_non_finite_result(check, call, values))
        classify_origin_and_write(check, call, real, values);
    _mm_setcsr(saved_mxcsr);
}
