/* Keeps the list of open NVTX ranges of each thread, and writes the event blastrace:range. */
#include "trace/events/nvtx_ranges.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "trace/base/clock.h"
#include "trace/base/errno_guard.h"
#include "trace/events/accounting.h"
#include "trace/events/module_cache.h"
#include "trace/events/writer.h"
#include "trace/ipc/retention_state.h"

/* Beyond MAX_OPEN_RANGES, a thread's oldest range is ended. */
enum { MAX_OPEN_RANGES = 256, SLOT_COUNT = 4096, MAX_SLOT_ATTEMPTS = 16 };
enum { REWRITE_INTERVAL_CALLS = 256 };
/* Ids are even, so bit 0 of a slot can mark that the range's begin event has been written. */
enum { WRITTEN_FLAG = 1, ID_STEP = 2 };

struct nvtx_open_range {
    TAILQ_ENTRY(nvtx_open_range) link;
    const void *domain;
    uint64_t id; /* a push/pop range gets its id when it is first written */
    uint64_t begin_ns;
    bool is_start_end; /* false for a push/pop range */
    bool is_written;
    bool has_pending_pop; /* popped while recording was off, so the end event is pending */
    char name[NVTX_RANGE_NAME_SIZE];
};

TAILQ_HEAD(range_list, nvtx_open_range);

struct nvtx_range_stack {
    struct range_list open_list; /* oldest first */
    struct range_list free_list;
    unsigned open_count;
    unsigned epoch; /* module_cache_epoch at the last write */
    bool is_dirty;
};

THREAD_LOCAL struct nvtx_range_stack *nvtx_thread_ranges;

static pthread_key_t thread_key;
static bool has_thread_key;
static _Atomic uint64_t last_id;
/* The ids of the open start/end ranges. A thread that ends a range accesses only this table. */
static _Atomic uint64_t started_slots[SLOT_COUNT];

static uint64_t allocate_id(void)
{
    return atomic_fetch_add_explicit(&last_id, ID_STEP, memory_order_relaxed) + ID_STEP;
}

static _Atomic uint64_t *get_slot(uint64_t id)
{
    return &started_slots[id / ID_STEP % SLOT_COUNT];
}

static bool has_ended(const struct nvtx_open_range *range)
{
    return range->is_start_end ? (*get_slot(range->id) & ~WRITTEN_FLAG) != range->id
                               : range->has_pending_pop;
}

/* Writes an end event if `beginning` is nullptr. Returns false if no session enables the event. */
static bool write_range_event(uint64_t id, const struct nvtx_open_range *beginning)
{
    if (!accounting_is_event_enabled(builtin_events[EVENT_RANGE]))
        return false;
    PRESERVE_ERRNO();
    union value values[RANGE_FIELD_COUNT] = {
        [RANGE_pid].i = own_process_state->pid,
        [RANGE_tid].i = process_state_get_slot()->tid,
        [RANGE_range_id].u = id,
        [RANGE_is_begin].u = beginning != nullptr,
        [RANGE_begin_ns].u = beginning ? beginning->begin_ns : 0,
        [RANGE_name].string = beginning ? beginning->name : "",
    };
    accounting_write_detail(builtin_events[EVENT_RANGE], values);
    return true;
}

static void release_range(struct nvtx_range_stack *ranges, struct nvtx_open_range *range)
{
    TAILQ_REMOVE(&ranges->open_list, range, link);
    TAILQ_INSERT_HEAD(&ranges->free_list, range, link);
    ranges->open_count--;
}

static void force_end_range(struct nvtx_range_stack *ranges, struct nvtx_open_range *range)
{
    if (range->is_start_end)
        nvtx_ranges_end(range->id);
    else if (range->is_written)
        write_range_event(range->id, nullptr);
    release_range(ranges, range);
}

static void destroy_thread_ranges(void *data)
{
    struct nvtx_range_stack *ranges = data;
    nvtx_thread_ranges = nullptr;
    while (ranges->open_count > 0)
        force_end_range(ranges, TAILQ_LAST(&ranges->open_list, range_list));
    for (struct nvtx_open_range *range = TAILQ_FIRST(&ranges->free_list), *next; range;
         range = next) {
        next = TAILQ_NEXT(range, link);
        free(range);
    }
    free(ranges);
}

static void create_thread_key(void)
{
    has_thread_key = pthread_key_create(&thread_key, destroy_thread_ranges) == 0;
}

static struct nvtx_range_stack *create_thread_ranges(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_thread_key);
    struct nvtx_range_stack *ranges = has_thread_key ? calloc(1, sizeof *ranges) : nullptr;
    if (ranges) {
        TAILQ_INIT(&ranges->open_list);
        TAILQ_INIT(&ranges->free_list);
        pthread_setspecific(thread_key, ranges);
    }
    return nvtx_thread_ranges = ranges;
}

static void evict_ranges(struct nvtx_range_stack *ranges)
{
    for (struct nvtx_open_range *range = TAILQ_FIRST(&ranges->open_list), *next; range;
         range = next) {
        next = TAILQ_NEXT(range, link);
        if (range->is_start_end && has_ended(range))
            release_range(ranges, range);
    }
    struct nvtx_open_range *oldest = TAILQ_FIRST(&ranges->open_list);
    if (oldest && ranges->open_count == MAX_OPEN_RANGES)
        force_end_range(ranges, oldest);
}

static struct nvtx_open_range *allocate_range(struct nvtx_range_stack *ranges)
{
    if (ranges->open_count == MAX_OPEN_RANGES)
        evict_ranges(ranges);
    struct nvtx_open_range *range = TAILQ_FIRST(&ranges->free_list);
    if (range)
        TAILQ_REMOVE(&ranges->free_list, range, link);
    return range ? range : malloc(sizeof *range);
}

static void open_range(const void *domain, uint64_t start_end_id, const char *name)
{
    PRESERVE_ERRNO();
    struct nvtx_range_stack *ranges =
        nvtx_thread_ranges ? nvtx_thread_ranges : create_thread_ranges();
    struct nvtx_open_range *range = ranges ? allocate_range(ranges) : nullptr;
    if (!range)
        return;
    range->domain = domain;
    range->id = start_end_id;
    range->begin_ns = clock_get_ns();
    range->is_start_end = start_end_id != 0;
    range->is_written = range->has_pending_pop = false;
    if (!memccpy(range->name, name, '\0', sizeof range->name))
        range->name[sizeof range->name - 1] = '\0';
    TAILQ_INSERT_TAIL(&ranges->open_list, range, link);
    ranges->open_count++;
    ranges->is_dirty = true;
}

void nvtx_ranges_push(const void *domain, const char *name)
{
    open_range(domain, 0, name);
}

void nvtx_ranges_pop(const void *domain)
{
    struct nvtx_range_stack *ranges = nvtx_thread_ranges;
    struct nvtx_open_range *range = ranges ? TAILQ_LAST(&ranges->open_list, range_list) : nullptr;
    while (range && (range->is_start_end || range->has_pending_pop || range->domain != domain))
        range = TAILQ_PREV(range, range_list, link);
    if (range && range->is_written && !write_range_event(range->id, nullptr))
        range->has_pending_pop = ranges->is_dirty = true;
    else if (range)
        release_range(ranges, range);
}

uint64_t nvtx_ranges_start(const char *name)
{
    for (int attempt = 0; attempt < MAX_SLOT_ATTEMPTS; attempt++) {
        uint64_t id = allocate_id();
        if (atomic_compare_exchange_strong(get_slot(id), &(uint64_t){}, id)) {
            open_range(nullptr, id, name);
            return id;
        }
    }
    return 0;
}

void nvtx_ranges_end(uint64_t id)
{
    uint64_t slot_value = *get_slot(id);
    do {
        if ((slot_value & ~WRITTEN_FLAG) != id)
            return;
    } while (!atomic_compare_exchange_weak(get_slot(id), &slot_value, 0));
    if (slot_value & WRITTEN_FLAG)
        write_range_event(id, nullptr);
}

static void write_range_begin(struct nvtx_open_range *range)
{
    range->id = range->id ? range->id : allocate_id();
    range->is_written = true;
    write_range_event(range->id, range);
    uint64_t slot_value = range->id;
    /* If another thread ended the range before WRITTEN_FLAG was set, it wrote no end event. */
    if (range->is_start_end &&
        !atomic_compare_exchange_strong(get_slot(range->id), &slot_value,
                                        range->id | WRITTEN_FLAG) &&
        slot_value != (range->id | WRITTEN_FLAG))
        write_range_event(range->id, nullptr);
}

void nvtx_ranges_write_pending(struct nvtx_range_stack *ranges)
{
    /* A new epoch may mean a new session, which has none of the earlier begin events. */
    unsigned epoch = atomic_load_explicit(&module_cache_epoch, memory_order_relaxed);
    if (current_retention_state) /* --keep-last may have evicted the begin events */
        epoch += process_state_get_slot()->call_count / REWRITE_INTERVAL_CALLS;
    bool needs_rewrite = ranges->epoch != epoch;
    if (!(ranges->is_dirty || needs_rewrite) ||
        !accounting_is_event_enabled(builtin_events[EVENT_RANGE]))
        return;
    ranges->epoch = epoch;
    ranges->is_dirty = false;
    for (struct nvtx_open_range *range = TAILQ_FIRST(&ranges->open_list), *next; range;
         range = next) {
        next = TAILQ_NEXT(range, link);
        if (has_ended(range)) {
            if (range->has_pending_pop || (range->is_written && needs_rewrite))
                write_range_event(range->id, nullptr);
            release_range(ranges, range);
        } else if (!range->is_written || needs_rewrite) {
            write_range_begin(range);
        }
    }
}

void nvtx_ranges_after_fork(void)
{
    for (size_t i = 0; last_id && i < SLOT_COUNT; i++)
        if (started_slots[i] & WRITTEN_FLAG)
            started_slots[i] &= ~WRITTEN_FLAG;
    struct nvtx_range_stack *ranges = nvtx_thread_ranges;
    for (struct nvtx_open_range *range = ranges ? TAILQ_FIRST(&ranges->open_list) : nullptr, *next;
         range; range = next) {
        next = TAILQ_NEXT(range, link);
        range->is_written = false;
        ranges->is_dirty = true;
        if (range->has_pending_pop)
            release_range(ranges, range);
    }
}
