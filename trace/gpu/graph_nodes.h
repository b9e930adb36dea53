/*
 * Maps CUDA graph node ids to the calls that they were captured from. The caller holds the
 * correlator's lock.
 */
#pragma once

#include "trace/gpu/launch_queue.h"

struct captured_call {
    uint64_t call_id;
    uint64_t stream;
    uint32_t node_count; /* only the nodes that produce an activity record */
    uint32_t replay_count;
};

/* Accepts QUEUE_CAPTURED_CALL_END and the QUEUE_NODE_* kinds. */
void graph_nodes_handle_entry(const struct launch_queue_entry *entry);
/*
 * Returns the call that the node represented in the graph launch with this correlation id, or
 * nullptr if it was not a completely captured, traced call.
 */
struct captured_call *graph_nodes_find_call(uint64_t node_id, uint32_t correlation_id);
