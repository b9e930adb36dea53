/* Classifies an error status that no API misuse has explained. */
#include <string.h>

#include "tools/check/rules/rules.h"
#include "trace/base/hash.h"

/*
 * A thread's last matmuls of one size that failed for no known reason. They become warnings if the
 * thread then succeeds with that size, as a program with a fallback does.
 */
struct failed_matmuls {
    struct finding *finding;
    uint64_t size_key;
    uint64_t count;
};

struct status_meaning {
    const char *short_label;
    const char *explanation;
    const char *remedy;
};

static const struct status_meaning meanings[] = {
    {"NOT_INITIALIZED", "The handle is invalid, or CUDA could not be initialized.",
     "Check the status of the call that created the handle."},
    {"ALLOC_FAILED", "The library could not allocate memory.",
     "Free memory before the call, or reduce the problem size."},
    {"INVALID_VALUE", "The library rejected an argument, but none violates blastrace's rules.",
     "Compare the arguments in `blastrace log --failed` with NVIDIA's documentation of the "
     "function."},
    {"ARCH_MISMATCH", "This GPU does not support a feature that the call needs.",
     "Use data types that this GPU supports."},
    {"MAPPING_ERROR", "An access to device memory failed.",
     "Check that no host and device addresses are swapped, and that each allocation is large "
     "enough."},
    {"NOT_SUPPORTED",
     "The library does not support this combination of types, sizes, alignments and options.",
     "Compare the arguments in `blastrace log --failed` with NVIDIA's table of supported types."},
    {"EXECUTION_FAILED", "A kernel failed to launch or to execute.",
     "Run the program under compute-sanitizer."},
};

static const struct status_meaning default_meaning = {
    nullptr, "The trace does not show the cause.",
    "Set CUBLASLT_LOG_LEVEL=1 or CUSOLVERDN_LOG_LEVEL=1 to make the library log its errors."};

static const struct status_meaning *find_meaning(const struct call *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (call_has_status(call, meanings[i].short_label))
            return &meanings[i];
    return &default_meaning;
}

static struct bounded_map *get_failed_matmuls_by_tid(struct rule_context *context)
{
    return rule_context_get_map(context, RULE_MAP_FAILED_MATMULS, sizeof(struct failed_matmuls));
}

/* Symmetric in m and n, because a fallback may compute the transposed matmul. */
static uint64_t compute_size_key(const struct call *call)
{
    return hash_combine((uint64_t)call_get_integer(call, KEY_M, 0) *
                            (uint64_t)call_get_integer(call, KEY_N, 0),
                        call_get_integer(call, KEY_K, 0));
}

void status_detect_fallback(struct rule_context *context, const struct traced_call *traced)
{
    if (traced->call.function->category != CATEGORY_MATMUL)
        return;
    struct bounded_map *failures_by_tid = get_failed_matmuls_by_tid(context);
    struct failed_matmuls *failures =
        bounded_map_find(failures_by_tid, traced->process, traced->call.tid);
    if (!failures || failures->size_key != compute_size_key(&traced->call))
        return;
    failures->finding->error_count -= failures->count;
    bounded_map_remove(failures_by_tid, traced->process, traced->call.tid);
}

static void track_failed_matmul(struct rule_context *context, const struct traced_call *traced,
                                struct finding *finding)
{
    struct failed_matmuls *failures = bounded_map_find_or_add(get_failed_matmuls_by_tid(context),
                                                              traced->process, traced->call.tid);
    uint64_t size_key = compute_size_key(&traced->call);
    if (failures->finding != finding || failures->size_key != size_key)
        *failures = (struct failed_matmuls){finding, size_key, 0};
    failures->count++;
}

static bool has_explicit_algorithm(const struct call *call)
{
    enum { GEMM_DEFAULT = -1, GEMM_DEFAULT_TENSOR_OP = 99 }; /* cublasGemmAlgo_t */
    if (call->function->library == LIBRARY_CUBLASLT)
        return false;
    int64_t algorithm =
        call_get_integer_at(call, api_find_field(call->function->layout, "algo"), GEMM_DEFAULT);
    return algorithm >= 0 && algorithm != GEMM_DEFAULT_TENSOR_OP;
}

/* Programs test whether the library supports a configuration by calling it. */
static bool is_capability_probe(const struct call *call)
{
    const struct api_function *function = call->function;
    if (api_uses_gpu(function) && !has_explicit_algorithm(call))
        return false;
    if (call_has_status(call, "NOT_SUPPORTED") || call_has_status(call, "ARCH_MISMATCH"))
        return true;
    return call_has_status(call, "INVALID_VALUE") &&
           (strstr(function->name, "Algo") || strstr(function->name, "Attribute") ||
            has_explicit_algorithm(call));
}

static void report_unexplained_failure(struct rule_context *context,
                                       const struct traced_call *traced, const char *status)
{
    const struct call *call = &traced->call;
    const struct status_meaning *meaning = find_meaning(call);
    /* During process exit, CUDA may shut down before the last handles are destroyed. */
    bool is_destroy = api_is_cleanup(call->function) && call->function->id != API_cublasFree;
    const char *mismatch = version_mismatch_get_message(context, traced->process);
    g_autofree char *state_text = device_state_format(&context->events.device_state);
    struct finding *finding =
        finding_set_add(context->findings, traced,
                        DIAGNOSTIC(mismatch ? "version_mismatch" : "failed",
                                   is_destroy ? SEVERITY_WARNING : SEVERITY_ERROR,
                                   mismatch ? VERSION_MISMATCH_REMEDY : meaning->remedy),
                        "The call returned %s. %s%s", status,
                        mismatch ? mismatch : meaning->explanation, state_text);
    if (finding && call->function->category == CATEGORY_MATMUL)
        track_failed_matmul(context, traced, finding);
}

void status_explain_failure(struct rule_context *context, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    g_autofree char *status = call_format_status(call);
    if (call->status == STATUS_NEVER_RETURNED)
        finding_set_add(context->findings, traced,
                        DIAGNOSTIC("never_returned", SEVERITY_ERROR,
                                   "`blastrace log --failed` shows its arguments. After a crash, "
                                   "check the handle and each host address."),
                        "The process ended during this call: it crashed, was killed, or exited on "
                        "another thread.");
    else if (call->injected)
        finding_set_add(context->findings, traced,
                        DIAGNOSTIC("injected", SEVERITY_WARNING, INJECTED_REMEDY),
                        "The call returned %s, which a rule injected.", status);
    else if (call->function->id == API_cublasGetError)
        return; /* the finding belongs to the call that set the error */
    else if (is_capability_probe(call))
        finding_set_add(context->findings, traced,
                        DIAGNOSTIC("declined", SEVERITY_WARNING,
                                   "This is harmless if the program has a fallback."),
                        "The call returned %s: the library does not support this configuration.",
                        status);
    else if (!arguments_explain_failure(context, traced) &&
             !device_state_explain_failure(context, traced))
        report_unexplained_failure(context, traced, status);
}
