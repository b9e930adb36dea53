/* A bounded, non-blocking, multi-producer queue from the program's threads to the correlator. */
#pragma once

#include <stdint.h>

enum launch_queue_entry_kind {
    QUEUE_LAUNCH,            /* call_id is launching; value is the correlation id */
    QUEUE_LAUNCH_CANCELED,   /* launch `value` failed, or was captured into a graph */
    QUEUE_CALL_END,          /* call_id has returned; value is its stream */
    QUEUE_NODE_CREATED,      /* call_id created the graph node with id `value` */
    QUEUE_CAPTURED_CALL_END, /* as QUEUE_CALL_END, for a call that created nodes */
    QUEUE_NODE_CLONED,       /* node `value` is a clone of source_node_id */
    QUEUE_NODE_UPDATED,      /* node `value` runs source_node_id after correlation_id */
    QUEUE_NODE_DESTROYED,    /* value is the node id */
};

struct launch_queue_entry {
    enum launch_queue_entry_kind kind;
    union {
        uint32_t correlation_id;
        uint32_t untimed_node_count; /* nodes that produce no activity record */
    };
    union {
        uint64_t call_id;
        uint64_t source_node_id;
    };
    uint64_t value;
};

extern _Atomic uint32_t launch_queue_drop_count;

/* Returns false, and increments launch_queue_drop_count, if the queue is full. */
bool launch_queue_push(struct launch_queue_entry entry);
/*
 * Passes every entry pushed before this call to handle_entry. Only one thread may drain at a time.
 */
void launch_queue_drain(void (*handle_entry)(const struct launch_queue_entry *entry));
