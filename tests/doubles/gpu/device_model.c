/* The fake GPUs' stream timelines, stream capture and graphs. */
#include "tests/doubles/gpu/device_model.h"

#include <assert.h>
#include <cupti_callbacks.h>
#include <pthread.h>
#include <sys/param.h>

#include "trace/base/clock.h"

enum { MAX_STREAMS = 128 };

const struct fake_listener *_Atomic fake_listener;
thread_local int current_device;
_Atomic uint64_t context_generations[FAKE_DEVICE_COUNT];

static const char *const api_names[] = FAKE_API_NAMES;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t idle_times_ns[FAKE_DEVICE_COUNT][MAX_STREAMS];
static _Atomic uint32_t last_correlation_id;
static _Atomic uint64_t last_node_id;
static struct fake_graph *_Atomic captured_graph;
static CUstream _Atomic capture_stream;

#define NOTIFY_LISTENER(callback, ...)                                                             \
    do {                                                                                           \
        const struct fake_listener *listener = fake_listener;                                      \
        if (listener)                                                                              \
            listener->callback(__VA_ARGS__);                                                       \
    } while (0)

static void schedule_operation(CUstream stream, struct fake_operation operation, uint64_t node_id,
                               uint32_t correlation_id)
{
    pthread_mutex_lock(&lock);
    uint64_t *end_ns = &idle_times_ns[current_device][(uintptr_t)stream % MAX_STREAMS];
    uint64_t start_ns =
        operation.overlap_ns ? *end_ns - operation.overlap_ns : MAX(*end_ns, clock_get_ns());
    *end_ns = MAX(*end_ns, start_ns + operation.duration_ns);
    pthread_mutex_unlock(&lock);
    NOTIFY_LISTENER(on_record, &(struct fake_record){operation, start_ns, node_id, correlation_id,
                                                     current_device});
}

bool device_model_is_capturing(CUstream stream)
{
    return captured_graph && capture_stream == stream;
}

uint64_t device_model_get_idle_time_ns(CUstream stream)
{
    pthread_mutex_lock(&lock);
    uint64_t end_ns = idle_times_ns[current_device][(uintptr_t)stream % MAX_STREAMS];
    pthread_mutex_unlock(&lock);
    return MAX(end_ns, clock_get_ns());
}

void device_model_invalidate_capture(void)
{
    if (captured_graph)
        captured_graph->is_invalid = true;
}

static void add_node(struct fake_operation operation)
{
    assert(capture->node_count < FAKE_MAX_NODES);
    struct fake_node *node = &captured_graph->nodes[captured_graph->node_count++];
    *node = (struct fake_node){.id = ++last_node_id, .operation = operation};
    NOTIFY_LISTENER(on_node, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, node, nullptr);
}

void fake_enqueue_operation(CUstream stream, struct fake_operation operation)
{
    if (operation.kind == FAKE_ALLOCATION) {
        if (device_model_is_capturing(stream))
            add_node(operation);
        return;
    }
    uint32_t correlation_id = ++last_correlation_id;
    NOTIFY_LISTENER(on_api, api_names[operation.kind], operation.name, false, correlation_id);
    if (device_model_is_capturing(stream))
        add_node(operation);
    else
        schedule_operation(stream, operation, 0, correlation_id);
    NOTIFY_LISTENER(on_api, api_names[operation.kind], operation.name, true, correlation_id);
}

void fake_set_device(int device)
{
    current_device = device;
}

void fake_synchronize_device(void)
{
    for (uintptr_t stream = 0; stream < MAX_STREAMS; stream++)
        for (uint64_t end_ns = device_model_get_idle_time_ns((CUstream)stream);
             clock_get_ns() < end_ns;)
            clock_sleep_ns(NS_PER_MS);
}

void fake_reset_device(void)
{
    fake_synchronize_device();
    context_generations[current_device]++;
}

void fake_begin_capture(CUstream stream, struct fake_graph *graph)
{
    *graph = (struct fake_graph){};
    capture_stream = stream;
    captured_graph = graph;
}

void fake_end_capture(void)
{
    captured_graph = nullptr;
}

void fake_instantiate_graph(struct fake_graph *executable, const struct fake_graph *graph)
{
    uint32_t correlation_id = ++last_correlation_id;
    NOTIFY_LISTENER(on_api, api_names[4], nullptr, false, correlation_id);
    *executable = *graph;
    for (int i = 0; i < graph->node_count; i++) {
        executable->nodes[i].id = ++last_node_id;
        NOTIFY_LISTENER(on_node, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, &executable->nodes[i],
                        &graph->nodes[i]);
    }
    for (int i = 0; graph->is_child && i < graph->node_count; i++)
        executable->nodes[i].id = ++last_node_id;
    NOTIFY_LISTENER(on_api, api_names[4], nullptr, true, correlation_id);
}

void fake_update_graph(struct fake_graph *executable, const struct fake_graph *graph)
{
    uint32_t correlation_id = ++last_correlation_id;
    NOTIFY_LISTENER(on_api, api_names[3], nullptr, false, correlation_id);
    for (int i = 0; i < graph->node_count; i++) {
        executable->nodes[i].operation = graph->nodes[i].operation;
        NOTIFY_LISTENER(on_node, FAKE_NODE_UPDATED, &graph->nodes[i], &executable->nodes[i]);
    }
    NOTIFY_LISTENER(on_api, api_names[3], nullptr, true, correlation_id);
}

void fake_destroy_graph(struct fake_graph *graph)
{
    for (int i = 0; i < graph->node_count; i++)
        NOTIFY_LISTENER(on_node, CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING, &graph->nodes[i],
                        nullptr);
    graph->node_count = 0;
}

void fake_launch_graph_loop(const struct fake_graph *body, CUstream stream, int iteration_count)
{
    uint32_t correlation_id = ++last_correlation_id;
    for (int iteration = 0; iteration < iteration_count; iteration++)
        for (int i = 0; i < body->node_count; i++)
            if (body->nodes[i].operation.kind != FAKE_ALLOCATION && !body->nodes[i].is_disabled)
                schedule_operation(stream, body->nodes[i].operation, body->nodes[i].id,
                                   correlation_id);
}

void fake_launch_graph(const struct fake_graph *executable, CUstream stream)
{
    fake_launch_graph_loop(executable, stream, 1);
}
