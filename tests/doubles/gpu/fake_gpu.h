/*
 * The control interface of the fake CUDA driver, for the mock libraries, the clients and the fake
 * CUPTI. Its two GPUs execute nothing, but schedule operations in real time. It aborts on misuse
 * that would crash the real driver.
 */
#pragma once

#include <cuda.h>
#include <stdint.h>

enum fake_operation_kind {
    FAKE_KERNEL,
    FAKE_MEMCPY,
    FAKE_MEMSET,
    FAKE_ALLOCATION = CU_GRAPH_NODE_TYPE_MEM_ALLOC
};

struct fake_operation {
    enum fake_operation_kind kind;
    const char *name;
    uint64_t duration_ns;
    uint64_t overlap_ns; /* it starts this long before the previous operation ends */
};

/* Streams are small integers. Weak, because the mock libraries also run without a driver. */
__attribute__((weak)) void fake_enqueue_operation(CUstream stream, struct fake_operation operation);
__attribute__((weak)) void fake_set_device(int device);
void fake_synchronize_device(void);
/* Equivalent to cudaDeviceReset. */
void fake_reset_device(void);
/* The only memory that the GPUs can access, apart from registered host memory. */
enum { FAKE_MEMORY_INT_COUNT = 4096 };
int32_t *fake_get_device_memory(void);

enum { FAKE_MAX_NODES = 16 };
struct fake_graph {
    bool is_invalid;
    bool is_child; /* instantiation then changes the node ids without a callback */
    int node_count;
    struct fake_node {
        uint64_t id;
        struct fake_operation operation;
        bool is_disabled;
    } nodes[FAKE_MAX_NODES];
};

/* Captures in cudaStreamCaptureModeGlobal, the strictest mode. */
void fake_begin_capture(CUstream stream, struct fake_graph *graph);
void fake_end_capture(void);
void fake_instantiate_graph(struct fake_graph *executable, const struct fake_graph *graph);
void fake_update_graph(struct fake_graph *executable, const struct fake_graph *graph);
void fake_destroy_graph(struct fake_graph *graph);
void fake_launch_graph(const struct fake_graph *executable, CUstream stream);
/* Runs the body as a conditional WHILE node does: all iterations have one correlation id. */
void fake_launch_graph_loop(const struct fake_graph *body, CUstream stream, int iteration_count);

struct fake_record {
    struct fake_operation operation;
    uint64_t start_ns;
    uint64_t graph_node_id;
    uint32_t correlation_id;
    int device;
};

/* Notifications from the fake driver to the fake CUPTI. */
struct fake_listener {
    void (*on_api)(const char *name, const char *kernel, bool has_returned, uint32_t correlation);
    void (*on_node)(int callback_id, const struct fake_node *node,
                    const struct fake_node *original);
    void (*on_record)(const struct fake_record *record);
};

extern const struct fake_listener *_Atomic fake_listener;
/* The names passed to on_api. The first three are indexed by enum fake_operation_kind. */
#define FAKE_API_NAMES                                                                             \
    {"cuLaunchKernelEx", "cuMemcpyAsync", "cuMemsetD8Async", "cuGraphExecUpdate_v2",               \
     "cuGraphInstantiateWithFlags"}
enum { FAKE_NODE_UPDATED = 22 };
