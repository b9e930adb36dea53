/* The launch queue's ring buffer. */
#include "trace/gpu/launch_queue.h"

#include <sched.h>
#include <stdatomic.h>

/* At the collector's poll interval, this allows over two million entries per second. */
enum { QUEUE_CAPACITY = 1 << 16 };

static struct queue_slot {
    _Atomic uint64_t sequence; /* the entry's position + 1, stored after the entry */
    struct launch_queue_entry entry;
} slots[QUEUE_CAPACITY];

static alignas(64) _Atomic uint64_t write_position;
static alignas(64) _Atomic uint64_t read_position;
_Atomic uint32_t launch_queue_drop_count;

bool launch_queue_push(struct launch_queue_entry entry)
{
    uint64_t position = atomic_load_explicit(&write_position, memory_order_relaxed);
    do {
        if (position >=
            atomic_load_explicit(&read_position, memory_order_acquire) + QUEUE_CAPACITY) {
            launch_queue_drop_count++;
            return false;
        }
    } while (!atomic_compare_exchange_weak(&write_position, &position, position + 1));
    struct queue_slot *slot = &slots[position % QUEUE_CAPACITY];
    /* The consumer accessed the slots last, so they are not in this CPU's cache. */
    __builtin_prefetch(&slots[(position + 4) % QUEUE_CAPACITY], 1);
    slot->entry = entry;
    atomic_store_explicit(&slot->sequence, position + 1, memory_order_release);
    return true;
}

void launch_queue_drain(void (*handle_entry)(const struct launch_queue_entry *entry))
{
    uint64_t end = write_position;
    for (uint64_t position = read_position; position < end; position++) {
        const struct queue_slot *slot = &slots[position % QUEUE_CAPACITY];
        while (atomic_load_explicit(&slot->sequence, memory_order_acquire) != position + 1)
            sched_yield();
        handle_entry(&slot->entry);
    }
    read_position = end;
}
