/* The table of graph nodes, with a history of each node's updates. */
#include "trace/gpu/graph_nodes.h"

#include <stdlib.h>

#include "trace/events/warnings.h"
#include "trace/gpu/uthash_config.h"

enum { MAX_NODES = 1 << 20, MAX_VERSIONS = 1024 };

struct capture_entry {
    struct captured_call call;
    size_t reference_count; /* one for each node_version */
    bool has_ended;
    UT_hash_handle hh;
};

/* A graph update assigns another call to a node while records of earlier replays may be pending. */
struct node_version {
    struct capture_entry *capture;  /* nullptr if not from a traced call */
    uint32_t update_correlation_id; /* 0 if valid for all launches */
    struct node_version *previous;
};

struct graph_node {
    uint64_t id;
    bool is_clone; /* only clones are in executable graphs, and so in activity records */
    struct node_version newest;
    UT_hash_handle hh;
};

static struct capture_entry *captures;
static struct graph_node *nodes;

static struct graph_node *find_node(uint64_t id)
{
    struct graph_node *node = nullptr;
    HASH_FIND(hh, nodes, &id, sizeof id, node);
    return node;
}

static void unref_capture(struct capture_entry *capture)
{
    if (capture && --capture->reference_count == 0) {
        HASH_DEL(captures, capture);
        free(capture);
    }
}

static void free_older_versions(struct node_version *oldest_kept)
{
    for (struct node_version *version = oldest_kept->previous, *next; version; version = next) {
        next = version->previous;
        unref_capture(version->capture);
        free(version);
    }
    oldest_kept->previous = nullptr;
}

static void remove_node(struct graph_node *node)
{
    free_older_versions(&node->newest);
    unref_capture(node->newest.capture);
    HASH_DEL(nodes, node);
    free(node);
}

static struct graph_node *add_node(uint64_t id, struct capture_entry *capture, bool is_clone)
{
    struct graph_node *node = malloc(sizeof *node);
    if (!node)
        return nullptr;
    if (capture)
        capture->reference_count++;
    struct graph_node *replaced = find_node(id);
    if (replaced)
        remove_node(replaced);
    if (HASH_COUNT(nodes) >= MAX_NODES) {
        remove_node(nodes);
        trace_warning_report("More than a million graph nodes were captured, so graph replays of "
                             "the oldest have no GPU time.");
    }
    *node = (struct graph_node){.id = id, .is_clone = is_clone, .newest.capture = capture};
    HASH_ADD(hh, nodes, id, sizeof id, node);
    return node;
}

static void update_node(uint64_t id, struct capture_entry *capture, uint32_t correlation_id)
{
    struct graph_node *node = find_node(id);
    node = node || !capture ? node : add_node(id, nullptr, true);
    struct node_version *previous = node ? malloc(sizeof *previous) : nullptr;
    if (!previous)
        return;
    if (capture)
        capture->reference_count++;
    *previous = node->newest;
    node->newest = (struct node_version){capture, correlation_id, previous};
    for (int count = 1; previous && count < MAX_VERSIONS; count++)
        previous = previous->previous;
    if (previous)
        free_older_versions(previous);
}

static void handle_capture_entry(const struct launch_queue_entry *entry)
{
    struct capture_entry *capture = nullptr;
    HASH_FIND(hh, captures, &entry->call_id, sizeof entry->call_id, capture);
    if (!capture && entry->kind == QUEUE_NODE_CREATED && (capture = calloc(1, sizeof *capture))) {
        capture->call.call_id = entry->call_id;
        HASH_ADD(hh, captures, call.call_id, sizeof entry->call_id, capture);
    }
    if (capture && entry->kind == QUEUE_NODE_CREATED) {
        capture->call.node_count++;
        add_node(entry->value, capture, false);
    } else if (capture) {
        capture->call.stream = entry->value;
        capture->call.node_count -= entry->untimed_node_count;
        capture->has_ended = true;
    }
}

void graph_nodes_handle_entry(const struct launch_queue_entry *entry)
{
    if (entry->kind == QUEUE_NODE_CREATED || entry->kind == QUEUE_CAPTURED_CALL_END) {
        handle_capture_entry(entry);
    } else if (entry->kind == QUEUE_NODE_DESTROYED) {
        struct graph_node *node = find_node(entry->value);
        if (node && !node->is_clone)
            remove_node(node);
    } else {
        const struct graph_node *source = find_node(entry->source_node_id);
        struct capture_entry *capture = source ? source->newest.capture : nullptr;
        if (entry->kind == QUEUE_NODE_UPDATED)
            update_node(entry->value, capture, entry->correlation_id);
        else if (capture)
            add_node(entry->value, capture, true);
    }
}

struct captured_call *graph_nodes_find_call(uint64_t node_id, uint32_t correlation_id)
{
    struct graph_node *node = find_node(node_id);
    struct node_version *version = node ? &node->newest : nullptr;
    /* Compare by signed difference, because correlation ids wrap around. */
    while (version && version->update_correlation_id &&
           (int32_t)(correlation_id - version->update_correlation_id) < 0)
        version = version->previous;
    if (!version)
        return nullptr;
    /*
     * Keep one older version: launches of a graph run in order, but those from two threads may be
     * reported out of order.
     */
    if (version->previous)
        free_older_versions(version->previous);
    /* Clear an old id before the signed difference overflows. */
    if (correlation_id - version->update_correlation_id > INT32_MAX / 2)
        version->update_correlation_id = 0;
    return version->capture && version->capture->has_ended ? &version->capture->call : nullptr;
}
