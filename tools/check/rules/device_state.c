/* Explains a failure from its device_state event: the free memory and the context's error. */
#include <string.h>

#include "tools/check/rules/rules.h"

/* More than a new handle, a kernel's code and a workspace need together. */
#define LOW_MEMORY_BYTES (UINT64_C(512) << 20)

/* According to cuda.h, after one of these all work in the context returns the same error. */
static const char *const sticky_errors[] = {"CUDA_ERROR_ILLEGAL_ADDRESS",
                                            "CUDA_ERROR_LAUNCH_TIMEOUT",
                                            "CUDA_ERROR_ASSERT",
                                            "CUDA_ERROR_HARDWARE_STACK_ERROR",
                                            "CUDA_ERROR_ILLEGAL_INSTRUCTION",
                                            "CUDA_ERROR_MISALIGNED_ADDRESS",
                                            "CUDA_ERROR_INVALID_PC",
                                            "CUDA_ERROR_INVALID_ADDRESS_SPACE",
                                            "CUDA_ERROR_LAUNCH_FAILED",
                                            "CUDA_ERROR_CONTAINED",
                                            "CUDA_ERROR_TENSOR_MEMORY_LEAK",
                                            nullptr};

static char *format_memory_size(uint64_t bytes)
{
    return bytes >= 1U << 30 ? g_strdup_printf("%.1f GiB", (double)bytes / 0x1p30)
                             : g_strdup_printf("%.1f MiB", (double)bytes / 0x1p20);
}

char *device_state_format(const struct device_state_event *state)
{
    if (state->total_bytes > 0) {
        g_autofree char *free_size = format_memory_size(state->free_bytes);
        g_autofree char *total_size = format_memory_size(state->total_bytes);
        return g_strdup_printf(" GPU %d had %s free of %s.", state->device, free_size, total_size);
    }
    if (state->error_name && *state->error_name)
        return g_strdup_printf(" A query of the GPU's state returned %s.", state->error_name);
    return g_strdup("");
}

static bool is_out_of_memory(const struct call *call, const struct device_state_event *state)
{
    if (state->total_bytes == 0)
        return strcmp(state->error_name, "CUDA_ERROR_OUT_OF_MEMORY") == 0;
    /* The first two arguments of cublasAlloc are n and elemSize. */
    if (call->function->id == API_cublasAlloc &&
        (double)call_get_integer_at(call, 0, 0) * (double)call_get_integer_at(call, 1, 0) >
            (double)state->free_bytes)
        return true;
    bool has_allocation_status =
        call_has_status(call, "NOT_INITIALIZED") || call_has_status(call, "ALLOC_FAILED") ||
        (call->function->id == API_cusolverDnCreate && call_has_status(call, "INTERNAL_ERROR"));
    return state->free_bytes < LOW_MEMORY_BYTES && has_allocation_status;
}

bool device_state_explain_failure(struct rule_context *context, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    const struct device_state_event *state = &context->events.device_state;
    if (!state->error_name)
        return false;
    g_autofree char *status = call_format_status(call);
    g_autofree char *state_text = device_state_format(state);
    if (g_strv_contains(sticky_errors, state->error_name))
        finding_set_add(context->findings, traced,
                        DIAGNOSTIC("broken_context", SEVERITY_ERROR,
                                   "Find that kernel with compute-sanitizer, or with "
                                   "CUDA_LAUNCH_BLOCKING=1.",
                                   .is_per_process = true),
                        "The call returned %s because a kernel had caused the sticky CUDA error "
                        "%s, after which all work in the context fails. The kernel may be the "
                        "program's own, or belong to this or any earlier call.",
                        status, state->error_name);
    else if (strcmp(state->error_name, "CUDA_ERROR_DEINITIALIZED") == 0)
        finding_set_add(context->findings, traced,
                        DIAGNOSTIC("after_shutdown", SEVERITY_WARNING,
                                   "This is harmless in cleanup code. To avoid it, destroy handles "
                                   "before main returns."),
                        "The call returned %s because the process was exiting, and the CUDA driver "
                        "had shut down.",
                        status);
    else if (is_out_of_memory(call, state))
        finding_set_add(
            context->findings, traced,
            DIAGNOSTIC("out_of_memory", SEVERITY_ERROR,
                       "Create handles before device memory fills, or leave some free. "
                       "A framework's caching allocator and other processes use it too."),
            "The call returned %s because the GPU was out of memory.%s", status, state_text);
    else if (state->device < 0 && api_initializes_cuda(call->function))
        finding_set_add(context->findings, traced,
                        DIAGNOSTIC("no_context", SEVERITY_ERROR,
                                   "Check that nvidia-smi shows a GPU with free memory, that "
                                   "CUDA_VISIBLE_DEVICES does not hide it, and that the driver is "
                                   "new enough. Without a GPU, --standin emulates the libraries on "
                                   "the CPU."),
                        "The call returned %s because CUDA could not be initialized.%s", status,
                        *state->error_name ? state_text : " The process has no NVIDIA driver.");
    else
        return false;
    return true;
}
