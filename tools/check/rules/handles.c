/* Tracks each handle from its Create to its Destroy, and reports misuse and repeated creation. */
#include <string.h>

#include "tools/check/rules/rules.h"

/* A framework's initialization can re-create a handle fewer times than this. */
enum { MIN_RECREATION_COUNT = 8 };

/* Keyed by the handle's address. */
struct tracked_handle {
    /*
     * Creates minus Destroys. It can exceed 1: addresses are reused, and one thread's Create can
     * precede in the trace the Destroy of another thread that freed the address.
     */
    uint64_t live_count;
    const struct api_function *create_function; /* nullptr if the Create is not in the trace */
    struct traced_site *destroy_site;           /* nullptr while the handle is valid */
    bool has_device;
    int32_t device;
    /* The last call that used the handle. */
    const struct api_function *last_function;
    int32_t last_tid;
    int64_t last_return_ns;
};

/* The handles of one type that a process destroyed and could have reused. */
struct handle_churn {
    /* The Destroys that no Create has followed yet, and their total host time. */
    uint64_t destroy_count;
    uint64_t destroy_ns;
    uint64_t recreation_count;
    /* The re-creations that have not been added to a finding yet. */
    uint64_t unreported_count;
    uint64_t unreported_ns;
};

/* Distinguishes the handles of cuBLAS, cublasXt, cublasLt and cuSOLVER. */
static unsigned get_handle_type(const struct api_function *function)
{
    return function->library * 2 + function->is_xt;
}

static struct tracked_handle *get_handle(struct rule_context *context,
                                         const struct traced_call *traced, uint64_t address)
{
    return bounded_map_find_or_add(
        rule_context_get_map(context, RULE_MAP_HANDLES, sizeof(struct tracked_handle)),
        traced->process, address);
}

static struct handle_churn *get_churn(struct rule_context *context,
                                      const struct traced_call *traced)
{
    return bounded_map_find_or_add(
        rule_context_get_map(context, RULE_MAP_HANDLE_CHURN, sizeof(struct handle_churn)),
        traced->process, get_handle_type(traced->call.function));
}

static void check_churn(struct rule_context *context, const struct traced_call *traced)
{
    struct handle_churn *churn = get_churn(context, traced);
    if (churn->destroy_count == 0)
        return;
    uint64_t mean_destroy_ns = churn->destroy_ns / churn->destroy_count--;
    churn->destroy_ns -= mean_destroy_ns;
    churn->unreported_ns += mean_destroy_ns + traced->call.host_ns;
    churn->unreported_count++;
    if (++churn->recreation_count < MIN_RECREATION_COUNT)
        return;
    struct finding *finding = finding_set_add(
        context->findings, traced,
        DIAGNOSTIC("handle_churn", SEVERITY_WARNING,
                   "Create one handle for each thread and GPU, and reuse it.", .is_waste = true),
        "Handles are repeatedly destroyed and created again.");
    if (finding) {
        finding->call_count += churn->unreported_count - 1;
        finding->time_spent_ns += churn->unreported_ns;
    }
    churn->unreported_count = churn->unreported_ns = 0;
}

static void track_create(struct rule_context *context, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    /* The new handle is the only output, so it is the first field after the arguments. */
    int output_index = call->function->layout->argument_count;
    if (call->status != 0 || !call_has_field(call, output_index))
        return;
    struct tracked_handle *handle = get_handle(context, traced, call->values[output_index].u);
    const struct device_state_event *state = &context->events.device_state;
    *handle = (struct tracked_handle){.live_count = handle->live_count + 1,
                                      .create_function = call->function,
                                      .has_device = state->error_name && state->device >= 0,
                                      .device = state->device};
    check_churn(context, traced);
}

static void track_destroy(struct rule_context *context, const struct traced_call *traced,
                          struct tracked_handle *handle)
{
    /* If live_count is 0, the session may not record Creates, so a reused address would be missed.
     */
    if (handle->live_count == 1)
        handle->destroy_site = traced->site;
    handle->live_count -= handle->live_count > 0;
    struct handle_churn *churn = get_churn(context, traced);
    churn->destroy_count++;
    churn->destroy_ns += traced->call.host_ns;
}

/* Each check_* function that returns bool returns true if its finding explains a failure. */
static bool check_use_after_destroy(struct rule_context *context, const struct traced_call *traced,
                                    const struct tracked_handle *handle)
{
    const struct call *call = &traced->call;
    /* Another library's handle may have this address now, from a Create that was not recorded. */
    if (!handle->destroy_site ||
        get_handle_type(call->function) != get_handle_type(handle->create_function))
        return false;
    /* If the call did not fail, a Create that is missing from the trace may have reused the
     * address. */
    bool has_failed = call->status == STATUS_NEVER_RETURNED ||
                      (!call->injected && call_has_status(call, "NOT_INITIALIZED"));
    finding_set_add(context->findings, traced,
                    DIAGNOSTIC("use_after_destroy", SEVERITY_ERROR,
                               "Destroy a handle once, after its last use.",
                               .required_function = has_failed ? nullptr : handle->create_function),
                    "Handle %p was already destroyed at %s.", call_get_address(call, KEY_HANDLE),
                    traced_site_get_name(handle->destroy_site));
    return has_failed;
}

static bool check_device(struct rule_context *context, const struct traced_call *traced,
                         const struct tracked_handle *handle)
{
    const struct call *call = &traced->call;
    const struct device_state_event *state = &context->events.device_state;
    int32_t device = traced->gpu.is_known ? traced->gpu.device : -1;
    if (state->error_name)
        device = state->device;
    if (handle->live_count == 0 || !handle->has_device || device < 0 || device == handle->device ||
        !api_uses_gpu(call->function))
        return false;
    bool has_failed = call->status != 0 && !call->injected;
    finding_set_add(context->findings, traced,
                    DIAGNOSTIC("wrong_device", has_failed ? SEVERITY_ERROR : SEVERITY_WARNING,
                               "Create a handle for each GPU, and use it only while that GPU is "
                               "the current device."),
                    "Handle %p was created on GPU %d and used on GPU %d.",
                    call_get_address(call, KEY_HANDLE), handle->device, device);
    return has_failed;
}

static bool modifies_handle(const struct api_function *function)
{
    return api_is_cleanup(function) || strstr(function->name, "Set");
}

/* An event's timestamp is slightly after the return, which can hide an overlap but not create one.
 */
static void check_concurrent_use(struct rule_context *context, const struct traced_call *traced,
                                 struct tracked_handle *handle)
{
    const struct call *call = &traced->call;
    if (handle->last_function && handle->last_tid != call->tid &&
        traced->time_ns >= handle->last_return_ns &&
        (uint64_t)traced->time_ns - handle->last_return_ns < call->host_ns) {
        bool is_race = modifies_handle(call->function) || modifies_handle(handle->last_function);
        finding_set_add(context->findings, traced,
                        DIAGNOSTIC("shared_handle", is_race ? SEVERITY_ERROR : SEVERITY_WARNING,
                                   "Create a separate handle for each thread.", .variant = is_race),
                        "Thread %d used handle %p while thread %d was using it in %s. The threads "
                        "share its stream, modes and workspace.",
                        call->tid, call_get_address(call, KEY_HANDLE), handle->last_tid,
                        handle->last_function->name);
    }
    handle->last_function = call->function;
    handle->last_tid = call->tid;
    handle->last_return_ns = traced->time_ns;
}

static bool check_null_handle(struct rule_context *context, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    if (call->injected ||
        (!call_has_status(call, "NOT_INITIALIZED") && call->status != STATUS_NEVER_RETURNED))
        return false;
    /* Cleanup code often passes NULL to a Destroy, as it would to free(). */
    bool is_harmless = api_is_cleanup(call->function) && call->status != STATUS_NEVER_RETURNED;
    finding_set_add(context->findings, traced,
                    DIAGNOSTIC("null_handle", is_harmless ? SEVERITY_WARNING : SEVERITY_ERROR,
                               "Create the handle first, and check the status of that call."),
                    "The call failed because the handle is NULL.");
    return true;
}

bool handles_check_call(struct rule_context *context, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    const struct api_function *function = call->function;
    if (!call_has_field(call, function->layout->key_indexes[KEY_HANDLE]))
        return false;
    if (api_initializes_cuda(function)) {
        track_create(context, traced);
        return false;
    }
    uint64_t address = call_get_integer(call, KEY_HANDLE, 0);
    if (!address)
        return check_null_handle(context, traced);
    struct tracked_handle *handle = get_handle(context, traced, address);
    bool is_failure_explained = check_use_after_destroy(context, traced, handle);
    /* A cublasLt handle has no settings and may be shared. A cublasXt handle has several GPUs. */
    bool is_shareable = function->library == LIBRARY_CUBLASLT;
    if (!is_shareable)
        check_concurrent_use(context, traced, handle);
    if (api_is_cleanup(function) && call->status == 0)
        track_destroy(context, traced, handle);
    return is_failure_explained ||
           (!is_shareable && !function->is_xt && check_device(context, traced, handle));
}
