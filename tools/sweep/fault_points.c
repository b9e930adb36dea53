/* Selects the calls to fail, and builds the injection rules for them. */
#include "tools/sweep/fault_points.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "trace/api/operands.h"

const char *const fault_kind_names[] = {"once", "persistent", "info"};
const char *const verdict_names[] = {"unreached",    "reported", "recovered", "unsupported",
                                     "inconclusive", "ignored",  "hung",      "crashed"};

static const char *get_failure_status_name(const struct api_function *function)
{
    enum api_enum_id status_enum = api_get_status_enum(function);
    return api_get_short_label(status_enum,
                               api_get_label(status_enum, function->default_failure_status));
}

const char *fault_point_get_error_name(const struct fault_point *point)
{
    return point->kind == FAULT_INFO ? "devInfo=1" : get_failure_status_name(point->site->function);
}

bool fault_point_is_warning(const struct fault_point *point)
{
    return point->verdict == VERDICT_IGNORED && api_is_cleanup(point->site->function);
}

bool fault_point_add_rule(struct fault_point *point, const struct call_site *site,
                          uint64_t call_number)
{
    g_autoptr(GString) site_key = g_string_new(site->addresses);
    g_string_replace(site_key, "\\", "\\\\", 0);
    g_string_replace(site_key, "\"", "\\\"", 0);
    if (site_key->len > 0)
        g_string_append_c(g_string_prepend(site_key, ":site=\""), '"');
    bool is_info = point->kind == FAULT_INFO;
    g_autofree char *rule = g_strdup_printf(
        "%s%s%s:when=%" PRIu64 "%s:%s=%s", *point->rules ? ";" : "", site->function->name,
        site_key->str, call_number, point->kind == FAULT_PERSISTENT ? "+" : "",
        is_info ? "info" : "error", is_info ? "1" : get_failure_status_name(site->function));
    return strlen(point->rules) + strlen(rule) < sizeof point->rules &&
           g_strlcat(point->rules, rule, sizeof point->rules);
}

/* Other functions fail only for an invalid handle or argument, which the baseline run rules out. */
static bool can_fail_with_valid_arguments(const struct api_function *function)
{
    return api_uses_gpu(function) || api_initializes_cuda(function) || api_is_cleanup(function) ||
           function->id == API_cublasLtMatmulAlgoGetHeuristic;
}

static bool is_sweep_candidate(const struct site_usage *usage, const struct selector *only)
{
    const struct api_function *function = usage->site->function;
    /* cublasGetError reports the failures of legacy calls, and cannot fail itself. */
    return usage->counters.first_eligible_call && function->error_channel != ERROR_CHANNEL_NONE &&
           function->id != API_cublasGetError &&
           (can_fail_with_valid_arguments(function) ||
            (only && function_set_contains(&only->matched_by_name, function->id)));
}

static int compare_usages_by_site(const void *left, const void *right)
{
    const struct site_usage *a = *(const struct site_usage *const *)left;
    const struct site_usage *b = *(const struct site_usage *const *)right;
    int order = call_site_compare(a->site, b->site);
    return order ? order : strcmp(a->site->addresses, b->site->addresses);
}

static GPtrArray *collect_candidate_usages(const struct execution *baseline,
                                           const struct selector *only, bool merges_inlined_copies)
{
    GPtrArray *usages = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < baseline->processes->len; i++) {
        const struct process_result *process = baseline->processes->pdata[i];
        for (guint j = 0; j < process->site_usages->len; j++) {
            struct site_usage *usage = &g_array_index(process->site_usages, struct site_usage, j);
            if (is_sweep_candidate(usage, only) &&
                g_hash_table_add(seen, merges_inlined_copies ? (void *)usage->site->key
                                                             : (void *)usage->site))
                g_ptr_array_add(usages, usage);
        }
    }
    g_ptr_array_sort(usages, compare_usages_by_site);
    return usages;
}

static bool is_eligible_call(const struct site_usage *usage, uint64_t call_number)
{
    return usage->counters.eligible_call_bitmap[(call_number - 1) / 64] >> (call_number - 1) % 64 &
           1;
}

/* Returns the largest per-site limit, at least 1, that keeps the total within MAX_SWEPT_CALLS. */
static uint64_t get_max_calls_per_site(const GPtrArray *usages)
{
    uint64_t max_calls_per_site = 1;
    for (; max_calls_per_site < MAX_TRACKED_CALLS; max_calls_per_site++) {
        uint64_t selected_count = 0;
        for (guint i = 0; i < usages->len; i++) {
            uint64_t eligible_count = 0;
            for (size_t word = 0; word < MAX_TRACKED_CALLS / 64; word++)
                eligible_count += __builtin_popcountll(((const struct site_usage *)usages->pdata[i])
                                                           ->counters.eligible_call_bitmap[word]);
            selected_count += CLAMP(eligible_count, 1, max_calls_per_site + 1);
        }
        if (selected_count > MAX_SWEPT_CALLS)
            break;
    }
    return max_calls_per_site;
}

static void add_points(struct fault_points *points, const struct site_usage *usage,
                       uint64_t call_number, uint64_t ordinal)
{
    bool has_fault[FAULT_KIND_COUNT] = {
        true, call_number == usage->counters.first_eligible_call,
        usage->counters.has_dev_info &&
            api_get_routine(usage->site->function)->can_fail_numerically};
    for (enum fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++) {
        if (!has_fault[kind])
            continue;
        struct fault_point *point = &points->items[points->count++];
        *point = (struct fault_point){usage->site, kind, call_number, .ordinal = ordinal};
        fault_point_add_rule(point, usage->site, call_number);
    }
}

struct fault_points fault_points_enumerate(const struct execution *baseline,
                                           const struct selector *only,
                                           enum point_granularity granularity)
{
    struct fault_points points = {.is_per_call = granularity == GRANULARITY_CALL};
    for (guint i = 0; granularity == GRANULARITY_AUTO && i < baseline->processes->len; i++)
        points.is_per_call |=
            ((const struct process_result *)baseline->processes->pdata[i])->is_interpreted;
    g_autoptr(GPtrArray) usages = collect_candidate_usages(baseline, only, !points.is_per_call);
    size_t mapping_size =
        ((size_t)usages->len + MAX_SWEPT_CALLS) * FAULT_KIND_COUNT * sizeof *points.items;
    points.items =
        mmap(nullptr, mapping_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (points.items == MAP_FAILED)
        g_error("cannot map %zu bytes for the fault points", mapping_size);

    uint64_t max_calls_per_site = points.is_per_call ? get_max_calls_per_site(usages) : 1;
    g_autoptr(GHashTable) last_ordinals =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = 0; i < usages->len; i++) {
        const struct site_usage *usage = usages->pdata[i];
        char *name = g_strconcat(usage->site->function->name, usage->site->stable_name, nullptr);
        size_t ordinal = GPOINTER_TO_SIZE(g_hash_table_lookup(last_ordinals, name));
        uint64_t selected_count = 1;
        add_points(&points, usage, usage->counters.first_eligible_call, ++ordinal);
        for (uint64_t call_number = usage->counters.first_eligible_call + 1;
             points.is_per_call && call_number <= usage->counters.call_count; call_number++) {
            if (call_number > MAX_TRACKED_CALLS || selected_count == max_calls_per_site) {
                points.omitted_call_count += usage->counters.call_count - call_number + 1;
                break;
            }
            selected_count += is_eligible_call(usage, call_number);
            if (is_eligible_call(usage, call_number))
                add_points(&points, usage, call_number, ++ordinal);
        }
        g_hash_table_insert(last_ordinals, name, GSIZE_TO_POINTER(ordinal));
    }
    return points;
}

void fault_points_select_shard(struct fault_points *points, unsigned shard_number,
                               unsigned shard_count)
{
    size_t kept = 0;
    for (size_t i = 0, group = 0; i < points->count; i++) {
        group += i > 0 && points->items[i].kind != FAULT_PERSISTENT;
        if (group % shard_count == shard_number - 1)
            memmove(&points->items[kept++], &points->items[i], sizeof *points->items);
    }
    points->count = kept;
}
