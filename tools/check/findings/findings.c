/* Groups diagnostics into findings by struct finding_key, and sorts the findings. */
#include "tools/check/findings/findings.h"

#include <string.h>

#include "trace/base/hash.h"

/* Bounds the memory: beyond this count, a new finding is keyed only by its id and function. */
enum { MAX_DISTINCT_FINDINGS = 2000 };

struct finding_set {
    const struct call_filter *filter;
    GHashTable *findings_by_key;
    GPtrArray *findings;
};

static guint hash_key(const void *key)
{
    uint64_t words[sizeof(struct finding_key) / sizeof(uint64_t)];
    memcpy(words, key, sizeof words);
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        hash = hash_combine(hash, words[i]);
    return hash;
}

static gboolean are_keys_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct finding_key)) == 0;
}

static void free_finding(void *data)
{
    struct finding *finding = data;
    g_string_free(finding->message, TRUE);
    g_free(finding->first_call);
    g_free(finding);
}

struct finding_set *finding_set_new(const struct call_filter *filter)
{
    struct finding_set findings = {filter, g_hash_table_new(hash_key, are_keys_equal),
                                   g_ptr_array_new_with_free_func(free_finding)};
    return g_memdup2(&findings, sizeof findings);
}

void traced_call_copy(struct traced_call *copy, const struct traced_call *traced)
{
    /* The reader allocates only as many values as the function has fields. */
    memcpy(copy, traced,
           offsetof(struct traced_call, call.values) +
               traced->call.function->layout->field_count * sizeof(union value));
    copy->gpu.kernel_ns = nullptr;
}

static struct finding_key build_key(const struct traced_call *traced,
                                    const struct diagnostic *diagnostic)
{
    struct finding_key key = {.id = g_intern_static_string(diagnostic->id),
                              .variant = diagnostic->variant};
    if (diagnostic->is_per_process || diagnostic->required_function)
        key.process = traced->process;
    if (!diagnostic->is_per_process) {
        key.function = traced->call.function;
        key.site = traced_site_get_name(traced->site);
        key.status = traced->call.status;
    }
    return key;
}

struct finding *finding_set_add(struct finding_set *findings, const struct traced_call *traced,
                                struct diagnostic diagnostic, const char *format, ...)
{
    if (!filter_accepts_call(findings->filter, traced))
        return nullptr;
    struct finding_key key = build_key(traced, &diagnostic);
    struct finding *finding = g_hash_table_lookup(findings->findings_by_key, &key);
    if (!finding && findings->findings->len >= MAX_DISTINCT_FINDINGS) {
        key = (struct finding_key){.id = key.id, .function = key.function};
        finding = g_hash_table_lookup(findings->findings_by_key, &key);
    }
    if (!finding) {
        finding = g_new(struct finding, 1);
        *finding = (struct finding){.key = key,
                                    .diagnostic = diagnostic,
                                    .message = g_string_new(nullptr),
                                    .first_call = g_new0(struct traced_call, 1)};
        traced_call_copy(finding->first_call, traced);
        va_list arguments;
        va_start(arguments, format);
        g_string_append_vprintf(finding->message, format, arguments);
        va_end(arguments);
        g_hash_table_insert(findings->findings_by_key, &finding->key, finding);
        g_ptr_array_add(findings->findings, finding);
    }
    finding->call_count++;
    finding->error_count += diagnostic.severity == SEVERITY_ERROR;
    return finding;
}

static bool has_every_call(const struct api_function *function,
                           const struct traced_process *process,
                           const struct read_result *read_result)
{
    return read_result->lost_event_count == 0 && process->has_final_count && !process->was_paused &&
           !g_hash_table_contains(process->excluded_functions, function);
}

static void downgrade_if_trace_is_incomplete(struct finding *finding,
                                             const struct read_result *read_result)
{
    const struct api_function *function = finding->diagnostic.required_function;
    if (!function || has_every_call(function, finding->first_call->process, read_result))
        return;
    finding->error_count = 0;
    g_string_append_printf(finding->message,
                           " This is not certain, because a call of %s may be missing from the "
                           "trace.",
                           function->name);
}

/* Errors sort first, then warnings, then waste. */
static int get_sort_rank(const struct finding *finding)
{
    return finding_is_error(finding) ? 0 : 1 + finding->diagnostic.is_waste;
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = *(struct finding *const *)left;
    const struct finding *b = *(struct finding *const *)right;
    if (get_sort_rank(a) != get_sort_rank(b))
        return get_sort_rank(a) - get_sort_rank(b);
    if (a->time_spent_ns != b->time_spent_ns)
        return a->time_spent_ns < b->time_spent_ns ? 1 : -1;
    return (a->first_call->time_ns > b->first_call->time_ns) -
           (a->first_call->time_ns < b->first_call->time_ns);
}

const GPtrArray *finding_set_finalize(struct finding_set *findings,
                                      const struct read_result *read_result)
{
    for (guint i = 0; i < findings->findings->len; i++)
        downgrade_if_trace_is_incomplete(findings->findings->pdata[i], read_result);
    g_ptr_array_sort(findings->findings, compare_findings);
    return findings->findings;
}

void finding_set_free(struct finding_set *findings)
{
    g_hash_table_unref(findings->findings_by_key);
    g_ptr_array_unref(findings->findings);
    g_free(findings);
}
