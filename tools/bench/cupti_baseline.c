/*
 * The lower bound on the cost of exact GPU times: CUPTI collects kernel records, which are
 * discarded. The driver loads this through CUDA_INJECTION64_PATH.
 */
#include <cupti.h>

#include "tools/bench/worker.h"

enum { BUFFER_SIZE = 1 << 20, BUFFER_COUNT = 32 };

static void provide_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    static alignas(8) uint8_t buffers[BUFFER_COUNT][BUFFER_SIZE];
    static _Atomic unsigned next_index;
    *buffer = buffers[next_index++ % BUFFER_COUNT];
    *size = BUFFER_SIZE;
    *max_records = 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): CUPTI's prototype
static void discard_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                           size_t used)
{
    (void)context, (void)stream, (void)buffer, (void)size, (void)used;
}

__attribute__((visibility("default"))) int InitializeInjection(void)
{
    CHECK(cuptiActivityRegisterCallbacks(provide_buffer, discard_buffer));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    return 1;
}
