/* A minimal CUPTI profiler, which measures the time of kernels, memcpy and memset operations. */
#pragma once

#include <cupti.h>
#include <dlfcn.h>

#include "tests/clients/common/scenario.h"

enum { PROFILER_BUFFER_SIZE = 1 << 20, MAX_PROFILER_RECORDS = 1 << 16 };

static struct profiler_record {
    uint64_t start;
    uint64_t end;
} profiler_records[MAX_PROFILER_RECORDS];
static _Atomic size_t profiler_record_count;

static void profiler_request_buffer(uint8_t **buffer, size_t *size, size_t *max_record_count)
{
    *buffer = malloc(*size = PROFILER_BUFFER_SIZE);
    *max_record_count = 0;
}

static void profiler_complete_buffer(CUcontext context, uint32_t stream, uint8_t *buffer,
                                     size_t size, size_t valid_size)
{
    (void)context, (void)stream, (void)size;
    for (CUpti_Activity *record = nullptr;
         cuptiActivityGetNextRecord(buffer, valid_size, &record) == CUPTI_SUCCESS;) {
        const CUpti_ActivityKernel9 *kernel =
            (void *)record; /* the three kinds share start and end */
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL &&
            strstr(kernel->name, "blastrace"))
            continue;
        size_t index = profiler_record_count++;
        REQUIRE(index < MAX_PROFILER_RECORDS);
        profiler_records[index] = (struct profiler_record){kernel->start, kernel->end};
    }
    free(buffer);
}

static void profiler_ignore_callback(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                     const void *callback_data)
{
    (void)data, (void)domain, (void)id, (void)callback_data;
}

/* If uses_dlsym is set, resolves cuptiSubscribe with dlsym, as JAX does. */
static inline void profiler_start(int uses_dlsym)
{
    static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                               CUPTI_ACTIVITY_KIND_MEMCPY,
                                               CUPTI_ACTIVITY_KIND_MEMSET};
    CUpti_SubscriberHandle subscriber = nullptr;
    typeof(cuptiSubscribe) *subscribe = cuptiSubscribe;
    if (uses_dlsym)
        subscribe = dlsym(RTLD_DEFAULT, "cuptiSubscribe");
    REQUIRE_OK(subscribe(&subscriber, profiler_ignore_callback, nullptr));
    REQUIRE_OK(cuptiActivityRegisterCallbacks(profiler_request_buffer, profiler_complete_buffer));
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        REQUIRE_OK(cuptiActivityEnable(kinds[i]));
}

/*
 * Returns the length of the union of all activity intervals since the last call. The GPU must be
 * idle.
 */
static inline uint64_t profiler_collect_busy_ns(void)
{
    REQUIRE_OK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    uint64_t busy_ns = 0;
    for (uint64_t now_ns = 0, next_ns = 0; next_ns != UINT64_MAX; now_ns = next_ns) {
        int running_count = 0;
        next_ns = UINT64_MAX;
        for (size_t i = 0; i < profiler_record_count; i++) {
            uint64_t boundary_ns = profiler_records[i].start > now_ns ? profiler_records[i].start
                                                                      : profiler_records[i].end;
            running_count +=
                profiler_records[i].start <= now_ns && now_ns < profiler_records[i].end;
            next_ns = boundary_ns > now_ns && boundary_ns < next_ns ? boundary_ns : next_ns;
        }
        busy_ns += running_count ? next_ns - now_ns : 0;
    }
    profiler_record_count = 0;
    return busy_ns;
}
