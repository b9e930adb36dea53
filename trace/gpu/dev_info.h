/*
 * Reads the devInfo that a routine writes to device memory, without synchronizing. A kernel
 * enqueued after the call copies it to pinned host memory, at a third of the cost of a memcpy, and
 * the collector thread polls that memory.
 */
#pragma once

#include "trace/api/call.h"
#include "trace/cuda/real_api.h"

/*
 * Loads the kernel into the current context, once. The driver may synchronize the device for that.
 */
void dev_info_prepare_context(void);
/* Enqueues the kernel on the stream of a call that succeeded. */
void dev_info_enqueue_read(const struct call *call);
/* Writes the dev_info event of a successful call at once: the stand-in's memory is host memory. */
void dev_info_read_from_standin(const struct call *call, const struct real_api *real);
/*
 * Writes a dev_info event for each completed read. Returns the number of pending reads. Only the
 * collector thread may call it.
 */
size_t dev_info_collect(void);

static inline bool dev_info_is_output_of(const struct api_function *function)
{
    return function->layout->key_indexes[KEY_DEV_INFO] >= 0;
}
