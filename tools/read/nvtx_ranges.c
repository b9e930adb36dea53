/* Keeps a stack of open NVTX ranges for each thread. */
#include "tools/read/nvtx_ranges.h"

/* Per thread. Beyond this limit, the oldest open range is closed as unfinished. */
enum { MAX_OPEN_RANGES = 512 };

struct open_range {
    uint64_t id;
    int64_t begin_ns;
    char *text;
    bool overlaps_previous; /* it began before an already closed range ended */
    const char *name;       /* interned on first use, because most ranges contain no call */
};

struct range_stack {
    const struct traced_process *process;
    int32_t tid;
    int64_t last_end_ns;
    GQueue open_ranges; /* innermost first */
};

struct range_tracker {
    const struct call_filter *filter;
    const struct trace_visitor *visitor;
    GHashTable *stacks;
};

static guint hash_stack(const void *stack)
{
    return ((const struct range_stack *)stack)->tid;
}

static gboolean stacks_are_equal(const void *left, const void *right)
{
    const struct range_stack *a = left;
    const struct range_stack *b = right;
    return a->tid == b->tid && a->process == b->process;
}

struct range_tracker *range_tracker_new(const struct call_filter *filter,
                                        const struct trace_visitor *visitor)
{
    struct range_tracker tracker = {
        filter, visitor, g_hash_table_new_full(hash_stack, stacks_are_equal, g_free, nullptr)};
    return g_memdup2(&tracker, sizeof tracker);
}

static struct range_stack *find_stack(const struct range_tracker *tracker,
                                      const struct traced_process *process, int32_t tid)
{
    return g_hash_table_lookup(tracker->stacks,
                               &(struct range_stack){.process = process, .tid = tid});
}

static const char *get_range_name(struct open_range *range)
{
    return range->name ? range->name : (range->name = string_pool_intern_range(range->text));
}

static void close_range_at(const struct range_tracker *tracker, struct range_stack *stack,
                           GList *link, int64_t end_ns, bool has_ended)
{
    struct open_range *range = link->data;
    const struct trace_visitor *visitor = tracker->visitor;
    if (visitor->on_range && end_ns >= tracker->filter->from_ns &&
        range->begin_ns <= tracker->filter->to_ns)
        visitor->on_range(&(struct traced_range){stack->process, stack->tid, get_range_name(range),
                                                 range->begin_ns, end_ns, has_ended,
                                                 !link->prev && !range->overlaps_previous},
                          visitor->context);
    stack->last_end_ns = end_ns;
    g_queue_delete_link(&stack->open_ranges, link);
    g_free(range->text);
    g_free(range);
}

static GList *find_open_range(const struct range_stack *stack, uint64_t id)
{
    GList *link = stack->open_ranges.head;
    while (link && ((const struct open_range *)link->data)->id != id)
        link = link->next;
    return link;
}

static bool end_range(const struct range_tracker *tracker, struct range_stack *stack, uint64_t id,
                      int64_t end_ns)
{
    GList *link = find_open_range(stack, id);
    if (link)
        close_range_at(tracker, stack, link, end_ns, true);
    return link;
}

/* nvtxRangeEnd may be called on a different thread from nvtxRangeStart. */
static void end_range_on_any_thread(const struct range_tracker *tracker,
                                    const struct traced_process *process, uint64_t id,
                                    int64_t end_ns)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tracker->stacks);
    for (void *stack; g_hash_table_iter_next(&iterator, &stack, nullptr);)
        if (((struct range_stack *)stack)->process == process &&
            end_range(tracker, stack, id, end_ns))
            return;
}

void range_tracker_handle_event(struct range_tracker *tracker, const struct traced_process *process,
                                const union value *values, int64_t time_ns)
{
    int32_t tid = (int32_t)values[RANGE_tid].i;
    uint64_t id = values[RANGE_range_id].u;
    struct range_stack *stack = find_stack(tracker, process, tid);
    if (!values[RANGE_is_begin].u) {
        if (!stack || !end_range(tracker, stack, id, time_ns))
            end_range_on_any_thread(tracker, process, id, time_ns);
        return;
    }
    if (!stack) {
        stack = g_memdup2(&(struct range_stack){.process = process, .tid = tid}, sizeof *stack);
        g_hash_table_add(tracker->stacks, stack);
    }
    /* A state dump repeats the open ranges, outermost first, for sessions that start late. */
    GList *existing = find_open_range(stack, id);
    if (existing) {
        g_queue_unlink(&stack->open_ranges, existing);
        g_queue_push_head_link(&stack->open_ranges, existing);
        return;
    }
    if (stack->open_ranges.length == MAX_OPEN_RANGES)
        close_range_at(tracker, stack, stack->open_ranges.tail, time_ns, false);
    struct open_range range = {id, time_ns, g_strdup(values[RANGE_name].string),
                               time_ns < stack->last_end_ns, nullptr};
    g_queue_push_head(&stack->open_ranges, g_memdup2(&range, sizeof range));
}

const char *range_tracker_get_innermost(const struct range_tracker *tracker,
                                        const struct traced_process *process, int32_t tid)
{
    const struct range_stack *stack = find_stack(tracker, process, tid);
    return stack && stack->open_ranges.head ? get_range_name(stack->open_ranges.head->data)
                                            : nullptr;
}

void range_tracker_finish(struct range_tracker *tracker, int64_t end_ns)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tracker->stacks);
    for (void *stack; g_hash_table_iter_next(&iterator, &stack, nullptr);)
        for (GList *link; (link = ((struct range_stack *)stack)->open_ranges.head);)
            close_range_at(tracker, stack, link, end_ns, false);
    g_hash_table_unref(tracker->stacks);
    g_free(tracker);
}
