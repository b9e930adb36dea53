/* Stream-ordered reads, writes and delays on a call's stream, on a GPU or in the stand-in. */
#pragma once

#include "trace/api/call.h"
#include "trace/cuda/real_api.h"

struct stream_store {
    uint64_t address;
    bool is_indirect; /* `address` points to the destination pointer */
    uint64_t value;
    uint32_t size; /* 1, 2, 4 or 8 */
};

/*
 * Enqueues the store on the call's stream; during a capture it becomes a graph node. Returns false
 * if it cannot be done safely.
 */
bool stream_memory_write(const struct call *call, const struct real_api *real,
                         struct stream_store store);
/* Delays the call's stream, or the calling thread if the call has no stream. */
void stream_enqueue_delay(const struct call *call, uint64_t delay_ns);
/*
 * Synchronizes the call's stream to read device memory. Returns false if that stream is being
 * captured, or the memory is not readable.
 */
bool stream_memory_read(const struct call *call, void *destination, uint64_t source_address,
                        size_t size);
