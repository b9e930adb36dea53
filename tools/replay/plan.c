/* Groups a trace's calls by the properties that affect kernel selection. */
#include "tools/replay/plan.h"

#include <string.h>

#include "tools/common/message.h"
#include "tools/read/recording.h"
#include "tools/replay/call_program.h"
#include "tools/replay/handle_state.h"
#include "trace/api/operands.h"
#include "trace/base/hash.h"

/* These limits bound the memory use. */
enum { MAX_ENTRIES = 20000, MAX_CAPTURED_CALLS = 500000 };

/* Calls with equal keys share a plan entry. Only the first `length` words are significant. */
struct dedup_key {
    uint64_t length;
    uint64_t words[3 + MAX_CALL_FIELDS + 3 * MAX_HANDLE_SETTINGS];
};

struct plan_builder {
    const struct call_filter *filter;
    struct replay_plan *plan;
    GHashTable *entries_by_key;
    GHashTable *entries_by_capture;
    GHashTable *handle_states;
    uint64_t omitted_call_count;
    bool has_missing_settings;
};

static size_t get_key_size(const struct dedup_key *key)
{
    return offsetof(struct dedup_key, words) + key->length * sizeof *key->words;
}

static guint hash_key(const void *data)
{
    const struct dedup_key *key = data;
    uint64_t hash = 0;
    for (const uint64_t *word = key->words; word < key->words + key->length; word++)
        hash = hash_combine(hash, *word);
    return hash;
}

static gboolean are_keys_equal(const void *left, const void *right)
{
    return get_key_size(left) == get_key_size(right) &&
           memcmp(left, right, get_key_size(left)) == 0;
}

/* An injected status did not come from the library. */
static int32_t get_library_status(const struct call *call)
{
    return call->injected ? 0 : call->status;
}

/* Reduces a field to the properties that can affect the library's kernel selection. */
static uint64_t get_field_key(const struct call *call, int field_index)
{
    const struct api_field *field = &call->function->layout->fields[field_index];
    if (field->role == ROLE_RETURN_VALUE || field->role == ROLE_RESULT ||
        field->role == ROLE_OUTPUT ||
        field_index == call->function->layout->key_indexes[KEY_STREAM])
        return 0;
    if (!call_has_field(call, field_index))
        return UINT64_MAX / 3; /* a marker that a real value is unlikely to equal */
    if (field->type == TYPE_FLOAT || field->type == TYPE_DOUBLE)
        return get_real_field(call, field_index) == 0   ? 0
               : get_real_field(call, field_index) == 1 ? 1
                                                        : 2;
    uint64_t value = call->values[field_index].u;
    if (field->type != TYPE_ADDRESS || value == 0)
        return value;
    return is_direct_operand(call->function, field_index)
               ? get_address_alignment(value, 16) << 8 |
                     find_first_aliased_operand(call, field_index)
               : 1;
}

static void make_key(struct dedup_key *key, const struct call *call,
                     const struct replay_call *replay_call)
{
    const struct api_function *function = call->function;
    key->words[0] = (uintptr_t)function;
    key->length = 1;
    if (function->category == CATEGORY_TRANSFER)
        return;
    key->words[key->length++] = get_library_status(call);
    for (int i = 0; i < function->layout->field_count; i++)
        key->words[key->length++] = get_field_key(call, i);
    for (unsigned i = 0; i < replay_call->setting_count; i++) {
        const struct handle_setting *setting = &replay_call->settings[i];
        key->words[key->length++] = setting->setter_id;
        key->words[key->length++] = setting->values[0].u;
        key->words[key->length++] = setting->values[1].u;
    }
}

static void copy_call(struct call *copy, const struct call *call)
{
    *copy = (struct call){.function = call->function,
                          .unread_mask = call->unread_mask,
                          .status = get_library_status(call)};
    /* Use this build's layout, which omits the fields that a later blastrace added. */
    if (call->function->id < API_FUNCTION_COUNT)
        copy->function = &api_functions[call->function->id];
    for (int i = 0; i < copy->function->layout->field_count; i++)
        if (call_has_field(call, i))
            copy->values[i] = call->values[i];
}

/* Returns nullptr if a new entry would exceed MAX_ENTRIES. */
static struct plan_entry *get_or_create_entry(struct plan_builder *builder,
                                              const struct traced_call *traced)
{
    struct replay_call replay_call;
    struct dedup_key key;
    builder->has_missing_settings |=
        !handle_states_copy_settings(builder->handle_states, traced, &replay_call);
    make_key(&key, &traced->call, &replay_call);
    struct plan_entry *entry = g_hash_table_lookup(builder->entries_by_key, &key);
    if (entry || builder->plan->entries->len == MAX_ENTRIES)
        return entry;
    entry = g_new0(struct plan_entry, 1);
    entry->replay_call.setting_count = replay_call.setting_count;
    memcpy(entry->replay_call.settings, replay_call.settings,
           replay_call.setting_count * sizeof *replay_call.settings);
    copy_call(&entry->replay_call.call, &traced->call);
    g_ptr_array_add(builder->plan->entries, entry);
    g_hash_table_insert(builder->entries_by_key, g_memdup2(&key, get_key_size(&key)), entry);
    return entry;
}

static void handle_dev_info(const struct traced_call *traced, void *)
{
    if (traced->user_data && traced->dev_info != 0)
        ((struct plan_entry *)traced->user_data)->dev_info = traced->dev_info;
}

static void handle_call(struct traced_call *traced, void *context)
{
    struct plan_builder *builder = context;
    const struct call *call = &traced->call;
    if (call->depth > 0)
        return;
    if (!api_uses_gpu(call->function)) {
        handle_states_update(builder->handle_states, traced);
        return;
    }
    /* A graph replay uses the settings that the handle had at capture. */
    struct dedup_key capture_key = {2, {(uintptr_t)traced->process, call->id}};
    if (call->gpu_work == GPU_WORK_CAPTURED &&
        g_hash_table_size(builder->entries_by_capture) < MAX_CAPTURED_CALLS)
        g_hash_table_insert(builder->entries_by_capture,
                            g_memdup2(&capture_key, get_key_size(&capture_key)),
                            get_or_create_entry(builder, traced));
    if (!filter_accepts_call(builder->filter, traced))
        return;
    struct plan_entry *entry = traced->gpu.replay_number
                                   ? g_hash_table_lookup(builder->entries_by_capture, &capture_key)
                                   : nullptr;
    traced->user_data = entry = entry ? entry : get_or_create_entry(builder, traced);
    builder->omitted_call_count += !entry;
    if (!entry)
        return;
    /* The capture and the first graph replay count as one call. */
    entry->call_count += traced->gpu.replay_number != 1 || entry->call_count == 0;
    call_timing_add_call(&entry->traced, traced);
    handle_dev_info(traced, builder);
}

static void handle_gpu_run(void *entry, struct call_cost, const struct gpu_run *run, void *)
{
    if (entry)
        call_timing_add_gpu_run(&((struct plan_entry *)entry)->traced, run);
}

static void handle_counted_calls(const struct traced_process *, const struct api_function *function,
                                 uint64_t call_count, bool is_excluded, void *context)
{
    struct plan_builder *builder = context;
    builder->has_missing_settings |= is_excluded && is_handle_setter(function);
    if (!is_excluded || function->category > CATEGORY_COMPUTE ||
        !filter_accepts_all_calls_to(builder->filter, function))
        return;
    struct plan_entry *entry = g_new0(struct plan_entry, 1);
    entry->replay_call.call = (struct call){.function = function, .unread_mask = UINT64_MAX};
    entry->call_count = call_count;
    entry->skip_reason = g_strdup("--only excluded its arguments from the trace");
    g_ptr_array_add(builder->plan->entries, entry);
}

static int compare_cost_descending(const void *left, const void *right)
{
    const struct plan_entry *a = *(struct plan_entry *const *)left;
    const struct plan_entry *b = *(struct plan_entry *const *)right;
    double difference = (double)b->call_count * (double)call_timing_get_median_ns(&b->traced) -
                        (double)a->call_count * (double)call_timing_get_median_ns(&a->traced);
    if (difference == 0)
        difference = (double)b->call_count * call_count_flops(&b->replay_call.call) -
                     (double)a->call_count * call_count_flops(&a->replay_call.call);
    return (difference > 0) - (difference < 0);
}

static void free_entry(struct plan_entry *entry)
{
    call_timing_clear(&entry->traced);
    call_timing_clear(&entry->replayed);
    g_free(entry->skip_reason);
    g_free(entry->failure_reason);
    g_free(entry);
}

static void finalize_entries(GPtrArray *entries, unsigned top_count)
{
    g_ptr_array_sort(entries, compare_cost_descending);
    guint kept_count = 0;
    unsigned runnable_count = 0;
    for (guint i = 0; i < entries->len; i++) {
        struct plan_entry *entry = entries->pdata[i];
        if (entry->call_count == 0) { /* the filter rejected the capture and every graph replay */
            free_entry(entry);
            continue;
        }
        entries->pdata[kept_count++] = entry;
        if (entry->skip_reason)
            continue;
        struct call_program *program = call_program_new(&entry->replay_call);
        entry->skip_reason = g_strdup(program->unsupported_reason);
        entry->has_default_scalars = program->has_default_scalars;
        call_program_free(program);
        if (!entry->skip_reason && runnable_count++ >= top_count)
            entry->skip_reason = g_strdup("excluded by --top");
    }
    g_ptr_array_set_size(entries, (int)kept_count);
}

static void add_warnings(const struct plan_builder *builder, struct read_result *result)
{
    g_autofree char *omitted_calls = format_count(builder->omitted_call_count, "call");
    if (builder->omitted_call_count > 0)
        read_result_add_warning(result,
                                "%s omitted: the trace exceeds the limit of %d distinct calls. "
                                "Select fewer with --where, --from or --to.",
                                omitted_calls, MAX_ENTRIES);
    if (builder->has_missing_settings)
        read_result_add_warning(result, "The calls that set up a cuBLAS handle are not in the "
                                        "trace, so the default math mode and workspace are used.");
}

struct replay_plan *replay_plan_new(char *const *directories, const struct call_filter *filter,
                                    unsigned top_count)
{
    struct replay_plan *plan = g_new0(struct replay_plan, 1);
    plan->entries = g_ptr_array_new();
    g_autoptr(GHashTable) entries_by_key =
        g_hash_table_new_full(hash_key, are_keys_equal, g_free, nullptr);
    g_autoptr(GHashTable) entries_by_capture =
        g_hash_table_new_full(hash_key, are_keys_equal, g_free, nullptr);
    g_autoptr(GHashTable) handle_states = handle_states_new();
    struct plan_builder builder = {filter,        plan, entries_by_key, entries_by_capture,
                                   handle_states, 0,    false};
    struct trace_visitor visitor = {.waits_for_async_fields = filter_needs_async_fields(filter),
                                    .on_call = handle_call,
                                    .on_detached_gpu_run = handle_gpu_run,
                                    .on_dev_info = handle_dev_info,
                                    .on_counted_calls = handle_counted_calls,
                                    .context = &builder};
    /* handle_call() applies the filter, which may reject the calls that set up a handle. */
    plan->trace_result = reader_read_traces(directories, &FILTER_NONE, &visitor);
    if (!plan->trace_result) {
        replay_plan_free(plan);
        return nullptr;
    }
    finalize_entries(plan->entries, top_count);
    add_warnings(&builder, plan->trace_result);
    return plan;
}

void replay_plan_free(struct replay_plan *plan)
{
    if (!plan)
        return;
    for (guint i = 0; i < plan->entries->len; i++)
        free_entry(plan->entries->pdata[i]);
    g_ptr_array_unref(plan->entries);
    read_result_free(plan->trace_result);
    read_result_free(plan->replay_result);
    g_free(plan);
}
