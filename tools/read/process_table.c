/* Builds the process table from process, module and count events. */
#include "tools/read/process_table.h"

#include "tools/common/message.h"
#include "tools/decode/event_decoder.h"

/* The processes that have had one pid on one host. */
struct pid_history {
    const char *host;
    int32_t pid;
    GPtrArray *processes;
    struct module_map *modules; /* module events have a pid, but no process id */
};

static void free_process(void *data)
{
    struct traced_process *process = data;
    g_free(process->command);
    g_free(process->libraries);
    g_free(process->library_files);
    g_free(process->gpus);
    g_hash_table_unref(process->first_counts.calls_by_function);
    g_hash_table_unref(process->last_counts.calls_by_function);
    g_hash_table_unref(process->excluded_functions);
    g_free(process);
}

static void free_history(void *data)
{
    struct pid_history *history = data;
    g_ptr_array_unref(history->processes);
    module_map_free(history->modules);
    g_free(history);
}

static guint hash_pid_history(const void *history)
{
    return ((const struct pid_history *)history)->pid;
}

static gboolean pid_histories_are_equal(const void *left, const void *right)
{
    const struct pid_history *a = left;
    const struct pid_history *b = right;
    return a->pid == b->pid && a->host == b->host;
}

void process_table_init(struct process_table *table)
{
    *table = (struct process_table){
        g_hash_table_new_full(hash_pid_history, pid_histories_are_equal, free_history, nullptr),
        g_ptr_array_new_with_free_func(free_process), nullptr};
}

void process_table_clear(struct process_table *table)
{
    g_hash_table_unref(table->by_pid);
    g_ptr_array_unref(table->processes);
}

static struct pid_history *get_pid_history(struct process_table *table, const char *host,
                                           int32_t pid)
{
    struct pid_history key = {.host = host, .pid = pid};
    if (!table->last_lookup || !pid_histories_are_equal(table->last_lookup, &key))
        table->last_lookup = g_hash_table_lookup(table->by_pid, &key);
    if (!table->last_lookup) {
        key.processes = g_ptr_array_new();
        key.modules = module_map_new();
        g_hash_table_add(table->by_pid, table->last_lookup = g_memdup2(&key, sizeof key));
    }
    return table->last_lookup;
}

static struct traced_process *add_process(struct process_table *table, struct pid_history *history,
                                          uint64_t id)
{
    struct traced_process *process = g_new0(struct traced_process, 1);
    *process = (struct traced_process){
        .modules = history->modules,
        .id = id,
        .host = history->host,
        .pid = history->pid,
        .rank = -1,
        .first_counts.calls_by_function = g_hash_table_new(nullptr, nullptr),
        .last_counts.calls_by_function = g_hash_table_new(nullptr, nullptr),
        .excluded_functions = g_hash_table_new(nullptr, nullptr)};
    g_ptr_array_add(history->processes, process);
    g_ptr_array_add(table->processes, process);
    return process;
}

struct traced_process *process_table_get_process(struct process_table *table, const char *host,
                                                 int32_t pid, uint64_t call_id)
{
    struct pid_history *history = get_pid_history(table, host, pid);
    struct traced_process *found = nullptr;
    for (guint i = 0; i < history->processes->len; i++) {
        struct traced_process *process = history->processes->pdata[i];
        if (process->id <= call_id && (!found || process->id > found->id))
            found = process;
    }
    return found ? found : add_process(table, history, 0);
}

static struct traced_process *get_process_with_id(struct process_table *table, const char *host,
                                                  int32_t pid, uint64_t id)
{
    struct traced_process *process = process_table_get_process(table, host, pid, id);
    if (process->id != id && (process->is_described || process->last_counts.is_known))
        return add_process(table, get_pid_history(table, host, pid), id);
    process->id = id; /* it is 0 if only call events have been read so far */
    return process;
}

static void replace_text(char **text, union value value)
{
    g_free(*text);
    *text = sanitize_text(value.string);
}

static void handle_process_event(struct traced_process *process, const union value *values)
{
    process->is_described = true;
    process->rank = (int32_t)values[PROCESS_rank].i;
    process->world_size = (int32_t)values[PROCESS_world_size].i;
    process->uses_standin = values[PROCESS_standin].u;
    process->checks_numerics |= values[PROCESS_checks_numerics].u != 0;
    replace_text(&process->command, values[PROCESS_command]);
    replace_text(&process->libraries, values[PROCESS_libraries]);
    replace_text(&process->library_files, values[PROCESS_library_files]);
    replace_text(&process->gpus, values[PROCESS_gpus]);
}

static void store_count(struct process_counts *counts, const struct api_function *function,
                        const union value *values)
{
    if (function) {
        g_hash_table_insert(counts->calls_by_function, (void *)function,
                            GSIZE_TO_POINTER(values[COUNT_calls].u));
    } else {
        counts->event_count = values[COUNT_events].u;
        counts->is_known = true;
    }
}

static void handle_count_event(struct traced_process *process, const union value *values)
{
    const char *name = values[COUNT_function].string;
    const struct api_function *function = *name ? event_decoder_get_function(name) : nullptr;
    process->was_paused |= values[COUNT_phase].u == PHASE_START && process->last_counts.is_known;
    if (values[COUNT_phase].u == PHASE_START && !process->last_counts.is_known)
        store_count(&process->first_counts, function, values);
    store_count(&process->last_counts, function, values);
    if (function && values[COUNT_excluded].u)
        g_hash_table_add(process->excluded_functions, (void *)function);
    process->has_final_count |= !function && values[COUNT_phase].u == PHASE_END;
    process->has_other_sessions |= values[COUNT_sessions].u > 1;
}

void process_table_handle_event(struct process_table *table, const char *host,
                                enum builtin_event kind, const union value *values)
{
    if (kind == EVENT_PROCESS)
        handle_process_event(get_process_with_id(table, host, (int32_t)values[PROCESS_pid].i,
                                                 values[PROCESS_process_id].u),
                             values);
    else if (kind == EVENT_COUNT)
        handle_count_event(get_process_with_id(table, host, (int32_t)values[COUNT_pid].i,
                                               values[COUNT_process_id].u),
                           values);
    else if (kind == EVENT_MODULE)
        module_map_handle_event(
            get_pid_history(table, host, (int32_t)values[MODULE_pid].i)->modules, values);
}
