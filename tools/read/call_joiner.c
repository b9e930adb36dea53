/* Stores calls in three size-limited queues until their asynchronous events arrive. */
#include "tools/read/call_joiner.h"

#include <string.h>

#include "tools/common/message.h"

/* What malloc and the hash table add to the size of each entry. */
enum { ENTRY_OVERHEAD_BYTES = 64 };
enum { EARLY_RUN_SLOT_COUNT = 1024 };

struct call_key {
    const struct traced_process *process;
    uint64_t call_id;
};

/* A FIFO of struct joiner_entry, with a memory limit. */
struct call_queue {
    GQueue entries;
    size_t size_bytes;
    size_t max_bytes;
};

struct joiner_entry {
    struct call_key key;
    GList link;
    struct call_queue *queue;
    uint32_t size_bytes;
    bool is_delivered; /* on_call() has received it */
    bool expects_gpu_run;
    bool expects_dev_info;
    bool has_call; /* selects `traced` instead of `detached` */
    union {
        struct traced_call traced;
        struct detached_call {
            void *user_data;
            struct call_cost cost;
        } detached; /* all that on_detached_gpu_run() needs */
    };
};

/* The GPU time of a call that synchronizes can precede the call's own event. */
struct early_run {
    struct call_key key;
    struct gpu_run run;
};

struct call_joiner {
    const struct call_filter *filter;
    struct trace_visitor visitor;
    bool has_async_filter;        /* the filter tests the GPU time or devInfo */
    GHashTable *entries_by_key;   /* the entries that later events may refer to */
    struct call_queue pending;    /* deferred, in timestamp order */
    struct call_queue incomplete; /* no longer deferred, but still expecting an event */
    struct call_queue captured;   /* in a graph; least recently replayed first */
    uint64_t unmatched_replay_count;
    uint64_t false_match_count;
    uint64_t unmatched_dev_info_count;
    struct early_run early_runs[EARLY_RUN_SLOT_COUNT];
};

static guint hash_key(const void *key)
{
    return ((const struct call_key *)key)->call_id +
           GPOINTER_TO_UINT(((const struct call_key *)key)->process);
}

static gboolean keys_are_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct call_key)) == 0;
}

struct call_joiner *call_joiner_new(const struct call_filter *filter,
                                    const struct trace_visitor *visitor)
{
    struct call_joiner *joiner = g_new0(struct call_joiner, 1);
    joiner->filter = filter;
    joiner->visitor = *visitor;
    joiner->has_async_filter = filter_needs_async_fields(filter);
    joiner->entries_by_key = g_hash_table_new(hash_key, keys_are_equal);
    joiner->pending.max_bytes =
        visitor->waits_for_async_fields || joiner->has_async_filter ? MAX_PENDING_BYTES : 0;
    joiner->incomplete.max_bytes = MAX_INCOMPLETE_BYTES - joiner->pending.max_bytes;
    joiner->captured.max_bytes = MAX_CAPTURED_BYTES;
    return joiner;
}

static void enqueue_entry(struct call_queue *queue, struct joiner_entry *entry)
{
    entry->queue = queue;
    queue->size_bytes += entry->size_bytes + ENTRY_OVERHEAD_BYTES;
    g_queue_push_tail_link(&queue->entries, &entry->link);
}

static struct joiner_entry *dequeue_entry(struct joiner_entry *entry)
{
    entry->queue->size_bytes -= entry->size_bytes + ENTRY_OVERHEAD_BYTES;
    g_queue_unlink(&entry->queue->entries, &entry->link);
    return entry;
}

static struct joiner_entry *peek_oldest_over_limit(const struct call_queue *queue, size_t max_bytes)
{
    return queue->size_bytes > max_bytes ? queue->entries.head->data : nullptr;
}

static void copy_gpu_run(struct gpu_run *copy, const struct gpu_run *run)
{
    *copy = *run;
    if (run->kernels)
        copy->kernel_ns = g_memdup2(run->kernel_ns, run->kernels->count * sizeof *run->kernel_ns);
}

static void clear_gpu_run(struct gpu_run *run)
{
    if (run->kernels)
        g_free((void *)run->kernel_ns);
    *run = (struct gpu_run){};
}

static struct joiner_entry *create_entry(const struct traced_call *traced, bool has_call)
{
    size_t value_bytes = traced->call.function->layout->field_count * sizeof(union value);
    size_t size = has_call ? offsetof(struct traced_call, call.values) + value_bytes
                           : sizeof(struct detached_call);
    struct joiner_entry *entry = g_malloc(offsetof(struct joiner_entry, traced) + size);
    memset(entry, 0, offsetof(struct joiner_entry, traced));
    entry->key = (struct call_key){traced->process, traced->call.id};
    entry->link.data = entry;
    entry->size_bytes = offsetof(struct joiner_entry, traced) + size;
    entry->has_call = has_call;
    if (has_call) {
        memcpy(&entry->traced, traced, size);
        copy_gpu_run(&entry->traced.gpu, &traced->gpu);
    } else {
        entry->detached = (struct detached_call){traced->user_data, traced->cost};
    }
    return entry;
}

static bool is_incomplete(const struct joiner_entry *entry)
{
    return entry->expects_gpu_run || entry->expects_dev_info;
}

/* A duplicate call id, which only a damaged trace has, receives no events. */
static void index_entry(struct call_joiner *joiner, struct joiner_entry *entry)
{
    if (!g_hash_table_contains(joiner->entries_by_key, &entry->key))
        g_hash_table_add(joiner->entries_by_key, entry);
}

static void free_entry(struct call_joiner *joiner, struct joiner_entry *entry)
{
    if (g_hash_table_lookup(joiner->entries_by_key, &entry->key) == entry)
        g_hash_table_remove(joiner->entries_by_key, &entry->key);
    if (entry->has_call)
        clear_gpu_run(&entry->traced.gpu);
    g_free(entry);
}

static void retain_incomplete(struct call_joiner *joiner, struct joiner_entry *entry)
{
    enqueue_entry(&joiner->incomplete, entry);
    for (struct joiner_entry *oldest;
         (oldest = peek_oldest_over_limit(&joiner->incomplete, joiner->incomplete.max_bytes));)
        free_entry(joiner, dequeue_entry(oldest));
}

static void deliver_if_accepted(const struct call_joiner *joiner, struct joiner_entry *entry)
{
    entry->is_delivered =
        !joiner->has_async_filter || filter_accepts_call(joiner->filter, &entry->traced);
    if (entry->is_delivered)
        joiner->visitor.on_call(&entry->traced, joiner->visitor.context);
}

static void deliver_pending(struct call_joiner *joiner, size_t max_bytes)
{
    for (struct joiner_entry *oldest;
         (oldest = peek_oldest_over_limit(&joiner->pending, 0)) &&
         (!is_incomplete(oldest) || joiner->pending.size_bytes > max_bytes);) {
        deliver_if_accepted(joiner, dequeue_entry(oldest));
        if (is_incomplete(oldest))
            retain_incomplete(joiner, oldest);
        else
            free_entry(joiner, oldest);
    }
}

static void process_call(struct call_joiner *joiner, struct traced_call *traced)
{
    const struct call *call = &traced->call;
    const struct trace_visitor *visitor = &joiner->visitor;
    if (!joiner->has_async_filter && !filter_accepts_call(joiner->filter, traced))
        return;
    bool expects_gpu_run = call->gpu_work == GPU_WORK_QUEUED && !traced->gpu.is_known;
    bool expects_dev_info = call_get_address(call, KEY_DEV_INFO) && call->status == 0 &&
                            call->depth == 0 && call->gpu_work != GPU_WORK_CAPTURED &&
                            !traced->gpu.replay_number;
    bool defers_delivery = joiner->pending.max_bytes > 0;
    if (!defers_delivery)
        visitor->on_call(traced, visitor->context);
    if (!defers_delivery && !expects_gpu_run && !expects_dev_info)
        return;

    struct joiner_entry *entry =
        create_entry(traced, defers_delivery || expects_dev_info || !visitor->on_detached_gpu_run);
    entry->is_delivered = !defers_delivery;
    entry->expects_gpu_run = expects_gpu_run;
    entry->expects_dev_info = expects_dev_info;
    if (is_incomplete(entry))
        index_entry(joiner, entry);
    if (defers_delivery) {
        enqueue_entry(&joiner->pending, entry);
        deliver_pending(joiner, joiner->pending.max_bytes);
    } else {
        retain_incomplete(joiner, entry);
    }
}

/* A capture is stored unfiltered, because the filter may accept a replay but not the capture. */
void call_joiner_add_capture(struct call_joiner *joiner, const struct traced_call *call)
{
    if (g_hash_table_contains(joiner->entries_by_key,
                              &(struct call_key){call->process, call->call.id}))
        return;
    struct joiner_entry *entry = create_entry(call, true);
    index_entry(joiner, entry);
    enqueue_entry(&joiner->captured, entry);
    for (struct joiner_entry *oldest;
         (oldest = peek_oldest_over_limit(&joiner->captured, joiner->captured.max_bytes));)
        free_entry(joiner, dequeue_entry(oldest));
}

void call_joiner_add_call(struct call_joiner *joiner, struct traced_call *call)
{
    struct call_key key = {call->process, call->call.id};
    struct early_run *early = &joiner->early_runs[hash_key(&key) % EARLY_RUN_SLOT_COUNT];
    bool has_early_run = keys_are_equal(&early->key, &key);
    if (call->call.gpu_work == GPU_WORK_CAPTURED)
        call_joiner_add_capture(joiner, call);
    else if (has_early_run)
        call->gpu = early->run;
    process_call(joiner, call);
}

/* Delivers a graph replay as a copy of the captured call, at the time of its GPU event. */
static void add_replay(struct call_joiner *joiner, struct joiner_entry *captured,
                       const struct gpu_run *run)
{
    enqueue_entry(&joiner->captured, dequeue_entry(captured));
    struct traced_call replay;
    memcpy(&replay, &captured->traced,
           captured->size_bytes - offsetof(struct joiner_entry, traced));
    replay.gpu = *run;
    replay.time_ns = run->report_time_ns;
    replay.call.gpu_work = GPU_WORK_QUEUED;
    replay.call.host_ns = 0;
    process_call(joiner, &replay);
}

/* Called after an asynchronous field of `entry` has arrived. */
static void handle_entry_update(struct call_joiner *joiner, struct joiner_entry *entry)
{
    if (entry->queue == &joiner->pending) {
        deliver_pending(joiner, joiner->pending.max_bytes);
        return;
    }
    if (!entry->is_delivered)
        deliver_if_accepted(joiner, entry); /* out of order, rather than omitted */
    else if (joiner->has_async_filter)
        joiner->false_match_count += !filter_accepts_call(joiner->filter, &entry->traced);
    if (!is_incomplete(entry))
        free_entry(joiner, dequeue_entry(entry));
}

static void deliver_gpu_run(const struct trace_visitor *visitor, const struct joiner_entry *entry,
                            const struct gpu_run *run)
{
    if (!entry->has_call)
        visitor->on_detached_gpu_run(entry->detached.user_data, entry->detached.cost, run,
                                     visitor->context);
    else if (visitor->on_detached_gpu_run)
        visitor->on_detached_gpu_run(entry->traced.user_data, entry->traced.cost, run,
                                     visitor->context);
    else if (visitor->on_gpu_run)
        visitor->on_gpu_run(&entry->traced, run, visitor->context);
}

void call_joiner_add_gpu_run(struct call_joiner *joiner, const struct traced_process *process,
                             uint64_t call_id, const struct gpu_run *run)
{
    struct call_key key = {process, call_id};
    struct joiner_entry *entry = g_hash_table_lookup(joiner->entries_by_key, &key);
    if (entry && entry->queue == &joiner->captured) {
        add_replay(joiner, entry, run);
    } else if (run->replay_number) {
        joiner->unmatched_replay_count++;
    } else if (!entry) {
        struct early_run *early = &joiner->early_runs[hash_key(&key) % EARLY_RUN_SLOT_COUNT];
        early->key = key;
        clear_gpu_run(&early->run);
        copy_gpu_run(&early->run, run);
    } else if (entry->expects_gpu_run) {
        if (entry->is_delivered)
            deliver_gpu_run(&joiner->visitor, entry, run);
        if (entry->has_call)
            copy_gpu_run(&entry->traced.gpu, run);
        entry->expects_gpu_run = false;
        handle_entry_update(joiner, entry);
    }
}

void call_joiner_add_dev_info(struct call_joiner *joiner, const struct traced_process *process,
                              uint64_t call_id, int32_t info, int64_t batch_index)
{
    struct joiner_entry *entry =
        g_hash_table_lookup(joiner->entries_by_key, &(struct call_key){process, call_id});
    if (!entry || !entry->expects_dev_info) {
        joiner->unmatched_dev_info_count += info != 0 && filter_is_empty(joiner->filter);
        return;
    }
    entry->traced.has_dev_info = true;
    entry->traced.dev_info = info;
    entry->traced.dev_info_index = batch_index;
    entry->expects_dev_info = false;
    if (entry->is_delivered && joiner->visitor.on_dev_info)
        joiner->visitor.on_dev_info(&entry->traced, joiner->visitor.context);
    handle_entry_update(joiner, entry);
}

static void add_warnings(const struct call_joiner *joiner, struct read_result *result)
{
    g_autofree char *replays = format_count(joiner->unmatched_replay_count, "graph replay");
    if (joiner->unmatched_replay_count > 0)
        read_result_add_warning(result, "Omitted %s whose captured call is unknown.", replays);
    g_autofree char *false_matches = format_count(joiner->false_match_count, "call");
    if (joiner->false_match_count > 0)
        read_result_add_warning(
            result,
            "--where wrongly selected %s, because the GPU time or devInfo arrived too late.",
            false_matches);
    g_autofree char *infos = format_count(joiner->unmatched_dev_info_count, "non-zero devInfo");
    if (joiner->unmatched_dev_info_count > 0)
        read_result_add_warning(result, "Omitted %s whose call is unknown.", infos);
}

void call_joiner_flush(struct call_joiner *joiner)
{
    deliver_pending(joiner, 0);
    for (struct joiner_entry *entry; (entry = peek_oldest_over_limit(&joiner->incomplete, 0)) ||
                                     (entry = peek_oldest_over_limit(&joiner->captured, 0));)
        free_entry(joiner, dequeue_entry(entry));
}

void call_joiner_finish(struct call_joiner *joiner, struct read_result *result)
{
    call_joiner_flush(joiner);
    add_warnings(joiner, result);
    for (size_t i = 0; i < EARLY_RUN_SLOT_COUNT; i++)
        clear_gpu_run(&joiner->early_runs[i].run);
    g_hash_table_unref(joiner->entries_by_key);
    g_free(joiner);
}
