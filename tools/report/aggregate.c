/* The trace visitor that sums calls and GPU runs into groups. */
#include "tools/report/aggregate.h"

#include <string.h>

#include "tools/common/message.h"
#include "tools/format/values.h"
#include "tools/read/recording.h"
#include "tools/report/flop_cache.h"
#include "trace/base/hash.h"

/* These bound memory use. Later label combinations share one overflow entry per function. */
enum { MAX_GROUPS = 40000, MAX_SHAPE_TOTALS = 150000 };

/* Represents a shape field that the trace does not have. */
#define UNKNOWN_SHAPE_VALUE (UINT64_MAX / 3)

/* Identifies a group by raw values, because formatting its labels for each call is far slower. */
struct lookup_key {
    uint64_t length;
    uint64_t values[MAX_SHAPE_FIELDS + GROUP_KEY_COUNT];
};

struct aggregator {
    struct aggregate *aggregate;
    unsigned group_keys;
    GHashTable *groups_by_key; /* indexes both groups and kernel_groups */
    GHashTable *shape_totals_by_key;
    struct interval_union active_intervals;
    bool has_group_overflow;
};

static size_t get_key_size(const struct lookup_key *key)
{
    return offsetof(struct lookup_key, values) + key->length * sizeof *key->values;
}

static guint hash_key(const void *data)
{
    const struct lookup_key *key = data;
    uint64_t hash = 0;
    for (size_t i = 0; i < key->length; i++)
        hash = hash_combine(hash, key->values[i]);
    return hash;
}

static gboolean keys_are_equal(const void *left, const void *right)
{
    return get_key_size(left) == get_key_size(right) &&
           memcmp(left, right, get_key_size(left)) == 0;
}

static void add_shape_to_key(struct lookup_key *key, const struct call *call)
{
    for (const int8_t *index = call->function->layout->shape_indexes; *index >= 0; index++)
        key->values[key->length++] =
            call_has_field(call, *index) ? call->values[*index].u : UNKNOWN_SHAPE_VALUE;
}

/* Returns nullptr if call has no shape. */
static const char *intern_shape_label(const struct call *call)
{
    g_autoptr(GString) shape = g_string_new(nullptr);
    if (api_uses_gpu(call->function))
        append_shape(shape, call);
    return shape->len > 0 ? g_intern_string(shape->str) : nullptr;
}

static struct report_row *add_group(struct aggregator *aggregator, GPtrArray *groups,
                                    const struct lookup_key *key, const struct report_row *initial)
{
    struct report_row *group = g_memdup2(initial, sizeof *initial);
    g_ptr_array_add(groups, group);
    g_hash_table_insert(aggregator->groups_by_key, g_memdup2(key, get_key_size(key)), group);
    return group;
}

/* traced is nullptr for calls that have only a count and no event. */
static struct report_row *find_or_add_group(struct aggregator *aggregator,
                                            const struct traced_process *process,
                                            const struct api_function *function,
                                            const struct traced_call *traced)
{
    enum { FUNCTION_INDEX, NESTED_INDEX, RANK_INDEX, SITE_INDEX, RANGE_INDEX, SHAPE_INDEX };
    enum { OVERFLOW_KEY_LENGTH = SITE_INDEX };
    unsigned group_keys = aggregator->group_keys;
    const struct call *call = traced ? &traced->call : nullptr;
    bool is_nested = call && call->depth > 0;
    int32_t rank = group_keys & GROUP_BIT(GROUP_BY_RANK) ? process->rank : -1;
    const char *site = call && group_keys & GROUP_BIT(GROUP_BY_SITE)
                           ? traced_site_get_name(traced->site)
                           : nullptr;
    const char *range = call && group_keys & GROUP_BIT(GROUP_BY_RANGE) ? traced->range : nullptr;
    bool has_shape = call && group_keys & GROUP_BIT(GROUP_BY_SHAPE) && api_uses_gpu(function);
    struct lookup_key key;
    key.values[FUNCTION_INDEX] = (uintptr_t)function;
    key.values[NESTED_INDEX] = is_nested;
    key.values[RANK_INDEX] = rank;
    key.values[SITE_INDEX] = (uintptr_t)site;
    key.values[RANGE_INDEX] = (uintptr_t)range;
    key.length = SHAPE_INDEX;
    if (has_shape)
        add_shape_to_key(&key, call);

    struct report_row *group = g_hash_table_lookup(aggregator->groups_by_key, &key);
    bool is_overflow = !group && call && g_hash_table_size(aggregator->groups_by_key) >= MAX_GROUPS;
    if (is_overflow) {
        aggregator->has_group_overflow = true;
        key.length = OVERFLOW_KEY_LENGTH;
        group = g_hash_table_lookup(aggregator->groups_by_key, &key);
    }
    if (group)
        return group;
    g_autofree char *rank_text = rank >= 0 ? g_strdup_printf("%d", rank) : nullptr;
    const char *overflow_label = is_overflow ? g_intern_static_string(OVERFLOW_NAME) : nullptr;
    struct report_row initial = {.function = function, .is_nested = is_nested};
    initial.labels[GROUP_BY_FUNCTION] = g_intern_static_string(function->name);
    initial.labels[GROUP_BY_SHAPE] =
        has_shape && !is_overflow ? intern_shape_label(call) : overflow_label;
    initial.labels[GROUP_BY_SITE] = is_overflow ? overflow_label : site;
    initial.labels[GROUP_BY_RANGE] = is_overflow ? overflow_label : range;
    initial.labels[GROUP_BY_RANK] = g_intern_string(rank_text);
    return add_group(aggregator, aggregator->aggregate->groups, &key, &initial);
}

static struct report_row *find_or_add_kernel_group(struct aggregator *aggregator,
                                                   const struct report_row *group,
                                                   const char *kernel_name)
{
    struct lookup_key key = {2, {(uintptr_t)group, (uintptr_t)kernel_name}};
    struct report_row *kernel_group = g_hash_table_lookup(aggregator->groups_by_key, &key);
    if (kernel_group)
        return kernel_group;
    struct report_row initial = row_copy_labels(group, ALL_GROUP_KEYS);
    initial.labels[GROUP_BY_KERNEL] = kernel_name;
    return add_group(aggregator, aggregator->aggregate->kernel_groups, &key, &initial);
}

static struct shape_total *find_or_add_shape_total(struct aggregator *aggregator,
                                                   struct report_row *group,
                                                   const struct call *call)
{
    struct aggregate *aggregate = aggregator->aggregate;
    struct lookup_key key;
    key.values[0] = (uintptr_t)group;
    key.length = 1;
    if (api_uses_gpu(call->function))
        add_shape_to_key(&key, call);
    struct shape_total *total = g_hash_table_lookup(aggregator->shape_totals_by_key, &key);
    bool is_overflow = !total && aggregate->shape_totals->len >= MAX_SHAPE_TOTALS;
    if (is_overflow) {
        key.length = 1;
        total = g_hash_table_lookup(aggregator->shape_totals_by_key, &key);
    }
    if (total)
        return total;
    aggregate->has_shape_overflow |= is_overflow;
    total = g_new(struct shape_total, 1);
    *total = (struct shape_total){.group = group,
                                  .shape = is_overflow ? nullptr : intern_shape_label(call)};
    g_ptr_array_add(aggregate->shape_totals, total);
    g_hash_table_insert(aggregator->shape_totals_by_key, g_memdup2(&key, get_key_size(&key)),
                        total);
    return total;
}

/* A call's user_data is its struct shape_total with AGGREGATE_SHAPE_TOTALS, or else its group. */
static struct report_row *get_call_group(const struct aggregator *aggregator, void *user_data)
{
    return aggregator->group_keys & AGGREGATE_SHAPE_TOTALS
               ? ((struct shape_total *)user_data)->group
               : user_data;
}

static void add_failure(struct aggregator *aggregator, const struct traced_call *traced)
{
    get_call_group(aggregator, traced->user_data)->error_count++;
    failures_add_call(aggregator->aggregate->failures, traced);
}

static void add_run_to_kernel_groups(struct aggregator *aggregator, const struct report_row *group,
                                     struct call_cost cost, const struct gpu_run *run)
{
    size_t kernel_count = run->kernels ? run->kernels->count : 1;
    /* The trace does not record how a call's FLOPs and bytes are divided among several kernels. */
    struct call_cost kernel_cost = kernel_count == 1 ? cost : (struct call_cost){};
    for (size_t i = 0; i < kernel_count; i++) {
        struct report_row *kernel_group = find_or_add_kernel_group(
            aggregator, group, run->kernels ? run->kernels->names[i] : nullptr);
        kernel_group->call_count += run->replay_number == 0;
        row_add_cost(&kernel_group->cost, kernel_cost);
        row_add_gpu_run(kernel_group, run->kernels ? run->kernel_ns[i] : run->duration_ns, run,
                        kernel_cost);
    }
}

static void handle_gpu_run(void *user_data, struct call_cost cost, const struct gpu_run *run,
                           void *context)
{
    struct aggregator *aggregator = context;
    struct report_row *group = get_call_group(aggregator, user_data);
    if (aggregator->group_keys & AGGREGATE_SHAPE_TOTALS)
        ((struct shape_total *)user_data)->time_ns[TIME_SOURCE_GPU] += run->duration_ns;
    group->untimed_count -= group->untimed_count > 0;
    row_add_gpu_run(group, run->duration_ns, run, cost);
    if (aggregator->group_keys & GROUP_BIT(GROUP_BY_KERNEL))
        add_run_to_kernel_groups(aggregator, group, cost, run);
    if (aggregator->group_keys & AGGREGATE_FOR_DIFF)
        interval_union_add(&aggregator->active_intervals, run->start_ns, run->end_ns);
}

static void handle_call(struct traced_call *traced, void *context)
{
    struct aggregator *aggregator = context;
    const struct call *call = &traced->call;
    struct report_row *group =
        find_or_add_group(aggregator, traced->process, call->function, traced);
    traced->user_data = group;
    if (aggregator->group_keys & AGGREGATE_SHAPE_TOTALS) {
        struct shape_total *total = find_or_add_shape_total(aggregator, group, call);
        total->call_count += call->gpu_work != GPU_WORK_CAPTURED;
        total->time_ns[TIME_SOURCE_HOST] += call->host_ns;
        traced->user_data = total;
    }
    bool has_executed = api_uses_gpu(call->function) && call->status == 0 &&
                        call->gpu_work != GPU_WORK_CAPTURED && call->gpu_work != GPU_WORK_NONE;
    bool is_graph_replay = traced->gpu.replay_number > 0;
    traced->cost = flop_cache_get_cost(call);
    group->call_count += !is_graph_replay;
    group->injected_count += call->injected && !is_graph_replay;
    group->host_timed_count += call->host_ns > 0;
    group->host_ns += call->host_ns;
    /* handle_gpu_run() decrements this when the GPU time arrives. */
    group->untimed_count += call->gpu_work == GPU_WORK_QUEUED || traced->gpu.is_known ||
                            (has_executed && call->depth == 0);
    if (has_executed)
        row_add_cost(&group->cost, traced->cost);
    if (aggregator->group_keys & AGGREGATE_FOR_DIFF && call->host_ns > 0) {
        interval_union_add(&aggregator->active_intervals,
                           (int64_t)(traced->time_ns - call->host_ns), traced->time_ns);
        if (has_executed)
            histogram_add(&group->host_times, call->host_ns);
    }
    if (traced_call_has_failed(traced))
        add_failure(aggregator, traced);
    if (traced->gpu.is_known)
        handle_gpu_run(traced->user_data, traced->cost, &traced->gpu, aggregator);
}

static void handle_dev_info(const struct traced_call *traced, void *aggregator)
{
    if (traced->dev_info != 0)
        add_failure(aggregator, traced);
}

static void handle_counted_calls(const struct traced_process *process,
                                 const struct api_function *function, uint64_t call_count,
                                 bool is_excluded, void *context)
{
    struct aggregator *aggregator = context;
    if (is_excluded) {
        GHashTable *counts = aggregator->aggregate->excluded_counts;
        size_t sum = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, function->name)) + call_count;
        g_hash_table_insert(counts, (void *)function->name, GSIZE_TO_POINTER(sum));
        return;
    }
    struct report_row *group = find_or_add_group(aggregator, process, function, nullptr);
    group->call_count += call_count;
    group->counted_only_count += call_count;
}

/* Errors, and calls without a GPU run, go to the kernel group that has no kernel label. */
static void add_calls_without_kernel(struct aggregator *aggregator, const struct report_row *group)
{
    uint64_t timed_call_count = group->gpu_run_count - group->graph_replay_count;
    struct report_row remainder = {.call_count = group->call_count - timed_call_count,
                                   .counted_only_count = group->counted_only_count,
                                   .error_count = group->error_count,
                                   .injected_count = group->injected_count,
                                   .untimed_count = group->untimed_count};
    if (remainder.call_count > 0 || remainder.error_count > 0 || remainder.injected_count > 0)
        row_add(find_or_add_kernel_group(aggregator, group, nullptr), &remainder);
}

static void finalize_aggregate(struct aggregator *aggregator)
{
    struct aggregate *aggregate = aggregator->aggregate;
    for (guint i = 0; i < aggregate->groups->len; i++) {
        const struct report_row *group = aggregate->groups->pdata[i];
        if (!group->is_nested)
            row_add(&aggregate->total, group);
        if (aggregator->group_keys & GROUP_BIT(GROUP_BY_KERNEL))
            add_calls_without_kernel(aggregator, group);
    }
    g_autofree char *untimed_calls = format_count(aggregate->total.untimed_count, "call");
    if (aggregate->total.untimed_count > 0 && aggregate->total.gpu_run_count > 0)
        read_result_add_warning(aggregate->read_result,
                                "The GPU times leave out %s whose time is not known.",
                                untimed_calls);
    if (aggregator->has_group_overflow)
        read_result_add_warning(aggregate->read_result,
                                "The report reached its limit of %d rows, so later rows are summed "
                                "as " OVERFLOW_NAME ". Select fewer calls with --where, --from or "
                                "--to.",
                                MAX_GROUPS);
}

struct aggregate *aggregate_new(char *const *directories, const struct call_filter *filter,
                                unsigned group_keys)
{
    struct aggregate *aggregate = g_new0(struct aggregate, 1);
    aggregate->groups = g_ptr_array_new_with_free_func(row_free);
    aggregate->kernel_groups = g_ptr_array_new_with_free_func(row_free);
    aggregate->shape_totals = g_ptr_array_new_with_free_func(g_free);
    aggregate->failures = failures_new();
    aggregate->excluded_counts = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) groups_by_key =
        g_hash_table_new_full(hash_key, keys_are_equal, g_free, nullptr);
    g_autoptr(GHashTable) shape_totals_by_key =
        g_hash_table_new_full(hash_key, keys_are_equal, g_free, nullptr);
    struct aggregator aggregator = {.aggregate = aggregate,
                                    .group_keys = group_keys,
                                    .groups_by_key = groups_by_key,
                                    .shape_totals_by_key = shape_totals_by_key,
                                    .active_intervals = interval_union_new()};
    struct trace_visitor visitor = {.on_call = handle_call,
                                    .on_detached_gpu_run = handle_gpu_run,
                                    .on_dev_info = handle_dev_info,
                                    .on_counted_calls = handle_counted_calls,
                                    .context = &aggregator,
                                    .allows_batched_read = !(group_keys & AGGREGATE_FOR_DIFF)};
    aggregate->read_result = reader_read_traces(directories, filter, &visitor);
    aggregate->coverage = interval_union_finish(&aggregator.active_intervals);
    if (!aggregate->read_result) {
        aggregate_free(aggregate);
        return nullptr;
    }
    finalize_aggregate(&aggregator);
    return aggregate;
}

struct aggregate *aggregate_new_for_report(char *const *directories,
                                           const struct call_filter *filter,
                                           enum group_key grouping)
{
    /* The table by function lists each function's costliest shapes. */
    unsigned group_keys = GROUP_BIT(grouping == GROUP_BY_FUNCTION ? GROUP_BY_SHAPE : grouping);
    if (grouping == GROUP_BY_RANK)
        group_keys |= AGGREGATE_SHAPE_TOTALS;
    struct aggregate *aggregate = aggregate_new(directories, filter, group_keys);
    if (aggregate)
        aggregate->grouping = grouping;
    return aggregate;
}

void aggregate_free(struct aggregate *aggregate)
{
    if (!aggregate)
        return;
    g_ptr_array_unref(aggregate->groups);
    g_ptr_array_unref(aggregate->kernel_groups);
    g_ptr_array_unref(aggregate->shape_totals);
    g_ptr_array_unref(aggregate->failures);
    g_hash_table_unref(aggregate->excluded_counts);
    row_clear(&aggregate->total);
    read_result_free(aggregate->read_result);
    g_free(aggregate);
}

const GPtrArray *aggregate_get_groups(const struct aggregate *aggregate, unsigned group_keys)
{
    return group_keys & GROUP_BIT(GROUP_BY_KERNEL) ? aggregate->kernel_groups : aggregate->groups;
}

GPtrArray *aggregate_get_rows(const struct aggregate *aggregate, unsigned group_keys)
{
    return rows_group_by(aggregate_get_groups(aggregate, group_keys), group_keys);
}

static void add_excluded_count(void *, void *call_count, void *sum)
{
    *(uint64_t *)sum += GPOINTER_TO_SIZE(call_count);
}

void aggregate_describe_excluded(const struct aggregate *aggregate, GPtrArray *lines)
{
    uint64_t excluded_count = 0;
    g_hash_table_foreach(aggregate->excluded_counts, add_excluded_count, &excluded_count);
    g_autofree char *calls = format_count(excluded_count, "other call");
    if (excluded_count > 0)
        g_ptr_array_add(lines, g_strdup_printf("--only excluded %s.", calls));
}
