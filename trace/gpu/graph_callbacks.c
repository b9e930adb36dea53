/* Turns CUPTI's graph callbacks into launch queue entries. */
#include "trace/gpu/graph_callbacks.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "trace/base/attributes.h"
#include "trace/cuda/driver.h"
#include "trace/events/warnings.h"
#include "trace/gpu/launch_queue.h"
#include "trace/gpu/uthash_config.h"

/* CUPTI_CBID_RESOURCE_GRAPH_NODE_UPDATED, which the headers of CUDA 12.0 lack. */
enum { CBID_GRAPH_NODE_UPDATED = 22 };

struct new_node {
    CUgraphNode handle;
    uint64_t id;
    UT_hash_handle hh;
};

/*
 * The nodes created in this thread's current call or instantiation. At its end their types or ids
 * are queried.
 */
static THREAD_LOCAL struct new_node *new_nodes;
static THREAD_LOCAL bool is_instantiating;
static THREAD_LOCAL uint32_t update_correlation_id;
static atomic_bool has_captured_call;
static bool is_update_callback_enabled;

static uint64_t get_node_id(CUgraphNode node)
{
    uint64_t id = 0;
    cupti.cuptiGetGraphNodeId(node, &id);
    return id;
}

static void warn_graph_not_tracked(void)
{
    trace_warning_report("A CUDA graph could not be tracked (launch queue full or out of memory), "
                         "so its graph replays may be missing.");
}

static void push_or_warn(struct launch_queue_entry entry)
{
    if (!launch_queue_push(entry))
        warn_graph_not_tracked();
}

static void remove_new_node(CUgraphNode handle)
{
    struct new_node *node = nullptr;
    HASH_FIND_PTR(new_nodes, &handle, node);
    if (node)
        HASH_DEL(new_nodes, node);
    free(node);
}

static void clear_new_nodes(void)
{
    while (new_nodes)
        remove_new_node(new_nodes->handle);
}

static void add_new_node(CUgraphNode handle, uint64_t id)
{
    remove_new_node(handle);
    struct new_node *node = malloc(sizeof *node);
    if (!node) {
        warn_graph_not_tracked();
        return;
    }
    *node = (struct new_node){.handle = handle, .id = id};
    HASH_ADD_PTR(new_nodes, handle, node);
}

static void handle_node_change(CUpti_CallbackId callback_id, const CUpti_GraphData *graph)
{
    if (callback_id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
        uint64_t clone_id = get_node_id(graph->node);
        push_or_warn((struct launch_queue_entry){QUEUE_NODE_CLONED,
                                                 .source_node_id = get_node_id(graph->originalNode),
                                                 .value = clone_id});
        if (is_instantiating)
            add_new_node(graph->node, clone_id);
    } else if (callback_id == CBID_GRAPH_NODE_UPDATED) {
        /* In this callback originalNode is the executable graph's node, which keeps its id. */
        push_or_warn((struct launch_queue_entry){
            QUEUE_NODE_UPDATED, .correlation_id = update_correlation_id,
            .source_node_id = get_node_id(graph->node), .value = get_node_id(graph->originalNode)});
    } else if (callback_id == CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING) {
        /* No warning: dropping this entry only leaks memory. */
        launch_queue_push(
            (struct launch_queue_entry){QUEUE_NODE_DESTROYED, .value = get_node_id(graph->node)});
        remove_new_node(graph->node);
    }
}

bool graph_callbacks_handle_node(CUpti_CallbackId callback_id, const CUpti_GraphData *graph,
                                 uint64_t call_id)
{
    bool is_created_by_call = call_id && callback_id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED;
    if (is_created_by_call) {
        has_captured_call = true;
        uint64_t node_id = get_node_id(graph->node);
        push_or_warn(
            (struct launch_queue_entry){QUEUE_NODE_CREATED, .call_id = call_id, .value = node_id});
        add_new_node(graph->node, node_id);
    } else if (has_captured_call) {
        handle_node_change(callback_id, graph);
    }
    return is_created_by_call;
}

/*
 * Instantiation moves a child graph's nodes into its parent, and no callback reports their new ids.
 */
void graph_callbacks_handle_instantiation(const CUpti_CallbackData *data)
{
    is_instantiating = data->callbackSite == CUPTI_API_ENTER;
    if (is_instantiating)
        return;
    bool has_succeeded = *(const CUresult *)data->functionReturnValue == CUDA_SUCCESS;
    for (struct new_node *node = new_nodes; node && has_succeeded; node = node->hh.next) {
        uint64_t id = get_node_id(node->handle);
        if (id != node->id)
            push_or_warn((struct launch_queue_entry){QUEUE_NODE_CLONED, .source_node_id = node->id,
                                                     .value = id});
    }
    clear_new_nodes();
}

void graph_callbacks_handle_update(const CUpti_CallbackData *data)
{
    update_correlation_id = data->correlationId;
    if (has_captured_call && !is_update_callback_enabled)
        trace_warning_report(
            "A CUDA graph was updated, and this CUPTI version does not report updates, so later "
            "graph replays are attributed to the originally captured calls.");
}

/*
 * Counts the new nodes that produce no activity record, such as those that allocate cuBLAS's
 * workspace. This cannot be done in the node callback: CUPTI 13.0 reports every node's type as
 * kernel, and a callback must not call the driver.
 */
static uint32_t count_untimed_nodes(uint64_t stream)
{
    const struct cuda_driver *driver = driver_find();
    /* An error may have invalidated the capture and destroyed its graph. */
    if (!driver_is_capture_active(driver, stream))
        return 0;
    uint32_t count = 0;
    for (struct new_node *node = new_nodes; node; node = node->hh.next) {
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_KERNEL;
        driver->cuGraphNodeGetType(node->handle, &type);
        count += type > CU_GRAPH_NODE_TYPE_MEMSET;
    }
    return count;
}

void graph_callbacks_end_call(uint64_t call_id, uint64_t stream, bool is_complete)
{
    if (is_complete)
        push_or_warn((struct launch_queue_entry){QUEUE_CAPTURED_CALL_END,
                                                 .untimed_node_count = count_untimed_nodes(stream),
                                                 .call_id = call_id, .value = stream});
    clear_new_nodes();
}

CUptiResult graph_callbacks_enable(CUpti_SubscriberHandle subscriber)
{
    static const CUpti_CallbackId callback_ids[] = {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
                                                    CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                                                    CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING};
    CUptiResult result = CUPTI_SUCCESS;
    for (size_t i = 0; result == CUPTI_SUCCESS && i < sizeof callback_ids / sizeof *callback_ids;
         i++)
        result =
            cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, callback_ids[i]);
    is_update_callback_enabled =
        result == CUPTI_SUCCESS &&
        cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                  CBID_GRAPH_NODE_UPDATED) == CUPTI_SUCCESS;
    return result;
}

bool graph_callbacks_has_captured_call(void)
{
    return has_captured_call;
}
