/* Reports sequences of small, independent calls that one batched call could replace. */
#include <string.h>

#include "tools/check/rules/rules.h"
#include "tools/report/flop_cache.h"
#include "trace/api/operands.h"
#include "trace/base/hash.h"

/* An SGEMM with m=n=k=256 is within MAX_SMALL_CALL_BYTES, and leaves most of a GPU idle. */
enum { MIN_SEQUENCE_LENGTH = 16, MAX_SMALL_CALL_BYTES = 1024 * 1024 };

/* A thread's most recent consecutive GPU calls that could form one batch. */
struct call_sequence {
    uint64_t batch_key;
    uint64_t length;
    uint64_t unreported_ns;                         /* not yet added to a finding */
    uint64_t result_addresses[MIN_SEQUENCE_LENGTH]; /* a ring buffer */
};

static const char *find_batched_variant(const struct api_function *function)
{
    if (function->id == API_cublasLtMatmul)
        return "cublasLtMatmul with a batch count";
    if (function->id == API_cublasGemmEx || function->id == API_cublasGemmEx_64)
        return "cublasGemmStridedBatchedEx";
    bool is_solver = function->library == LIBRARY_CUSOLVER;
    const char *stem = function->name + strlen(is_solver ? "cusolverDn" : "cublas");
    const char *const name_formats[] = {
        is_solver ? "cusolverDn%.*sBatched" : "cublas%.*sStridedBatched", "cublas%.*sBatched"};
    for (size_t i = 0; i < G_N_ELEMENTS(name_formats); i++) {
        g_autofree char *name = g_strdup_printf(name_formats[i], (int)strcspn(stem, "_"), stem);
        const struct api_function *variant = api_find_function(name);
        if (variant)
            return variant->name;
    }
    return nullptr;
}

/* Caches find_batched_variant(). Returns nullptr if the function has none. */
static const char *get_batched_variant(const struct api_function *function)
{
    static const char *names[API_FUNCTION_COUNT];
    if (function->id >= API_FUNCTION_COUNT)
        return nullptr;
    if (!names[function->id]) {
        const char *name = find_batched_variant(function);
        names[function->id] = name ? name : "";
    }
    return *names[function->id] ? names[function->id] : nullptr;
}

/* Hashes what the calls of one batch have in common: everything except the addresses. */
static uint64_t compute_batch_key(const struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    uint64_t hash = hash_combine(hash_combine(call->function->id, call->site), call->stream);
    for (int i = 0; i < layout->field_count; i++) {
        enum value_type type = layout->fields[i].type;
        if (type != TYPE_ADDRESS && call_has_field(call, i))
            hash = hash_combine(hash, type == TYPE_FLOAT ? (uint32_t)call->values[i].u
                                                         : call->values[i].u);
    }
    return hash;
}

static bool uses_earlier_result(const struct call_sequence *sequence, const struct call *call)
{
    const struct api_routine *routine = api_get_routine(call->function);
    size_t result_count = MIN(sequence->length, MIN_SEQUENCE_LENGTH);
    for (unsigned i = 0; i < routine->operand_count; i++) {
        int address_index = (int)routine->operands[i].address_index;
        for (size_t j = 0; call_has_field(call, address_index) && j < result_count; j++)
            if (sequence->result_addresses[j] == call->values[address_index].u)
                return true;
    }
    return false;
}

static bool is_batching_candidate(const struct call *call)
{
    const struct api_routine *routine = api_get_routine(call->function);
    if (call->status != 0 || call->gpu_work == GPU_WORK_CAPTURED ||
        !get_batched_variant(call->function) || call_get_integer(call, KEY_BATCH_COUNT, 1) != 1 ||
        routine->operand_count == 0 || !call_has_field(call, routine->operands[0].address_index))
        return false;
    double bytes = flop_cache_get_cost(call).bytes;
    return bytes > 0 && bytes <= MAX_SMALL_CALL_BYTES;
}

static void report_sequence(struct rule_context *context, const struct traced_call *traced,
                            struct call_sequence *sequence)
{
    struct finding *finding = finding_set_add(
        context->findings, traced,
        DIAGNOSTIC("small_calls", SEVERITY_WARNING,
                   "Batch the calls, unless the program's own kernels between them make each "
                   "depend on the previous one.",
                   .is_waste = true),
        "%d or more consecutive small calls have the same shape, and none uses another's result. "
        "One call of %s could replace them.",
        MIN_SEQUENCE_LENGTH, get_batched_variant(traced->call.function));
    if (finding) {
        /* The call that reaches the threshold also counts the calls before it. */
        finding->call_count += sequence->length == MIN_SEQUENCE_LENGTH ? sequence->length - 1 : 0;
        finding->time_spent_ns += sequence->unreported_ns;
    }
    sequence->unreported_ns = 0;
}

void batching_check_call(struct rule_context *context, const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    if (!api_uses_gpu(call->function))
        return;
    struct call_sequence *sequence = bounded_map_find_or_add(
        rule_context_get_map(context, RULE_MAP_CALL_SEQUENCES, sizeof *sequence), traced->process,
        call->tid);
    if (!is_batching_candidate(call)) {
        sequence->length = sequence->unreported_ns = 0;
        return;
    }
    uint64_t batch_key = compute_batch_key(call);
    if (batch_key != sequence->batch_key || uses_earlier_result(sequence, call))
        sequence->length = sequence->unreported_ns = 0;
    sequence->batch_key = batch_key;
    sequence->result_addresses[sequence->length++ % MIN_SEQUENCE_LENGTH] =
        call->values[api_get_routine(call->function)->operands[0].address_index].u;
    /* The host enqueues one call while the GPU runs another, so the slower one limits the rate. */
    sequence->unreported_ns += MAX(call->host_ns, traced->gpu.duration_ns);
    if (sequence->length >= MIN_SEQUENCE_LENGTH)
        report_sequence(context, traced, sequence);
}
