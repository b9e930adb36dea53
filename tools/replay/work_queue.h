/* The shared memory in which the command passes tasks to the worker, and receives the results. */
#pragma once

#include "tools/replay/replay_call.h"

/* The state of the GPU's L2 cache when a call starts. */
enum cache_state { CACHE_FRESH, CACHE_WARM, CACHE_COLD };
#define CACHE_STATE_NAMES "fresh|warm|cold"

enum { TASK_ERROR_SIZE = 200, PROCESS_INFO_SIZE = 1024 };

struct replay_task {
    struct replay_call replay_call; /* call.function is not valid in the worker */
    uint16_t function_id;           /* enum api_id */
    unsigned timed_run_count;       /* excluding one warm-up run */
    /* The worker writes the remaining fields. */
    unsigned started_call_count;
    int32_t status; /* of the last call */
    int32_t dev_info;
    uint64_t wall_ns; /* the median, from the call until cudaDeviceSynchronize returns */
    char error_message[TASK_ERROR_SIZE];
};

struct work_queue {
    uint32_t api_checksum;
    enum cache_state cache_state;
    /* From the trace's process information. */
    char traced_libraries[PROCESS_INFO_SIZE];
    char traced_gpus[PROCESS_INFO_SIZE];
    size_t task_count;
    size_t next_task_index;
    bool is_task_running; /* tasks[next_task_index] has started */
    struct replay_task tasks[];
};

static inline size_t work_queue_get_size(size_t task_count)
{
    return sizeof(struct work_queue) + task_count * sizeof(struct replay_task);
}
