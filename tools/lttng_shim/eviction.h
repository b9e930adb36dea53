/*
 * Enforces --keep-last by removing the oldest stream files. It runs in lttng-consumerd, on the
 * thread that writes those files, so no event rate can exceed the limit.
 *
 * LTTng's own --tracefile-count applies to each CPU of each process: with 200 CPUs, one busy thread
 * would get 1/200 of the size. Without a count, LTTng keeps an entry for every file that it has
 * created, so file rotation is also done here.
 */
#pragma once

#include <stddef.h>

#include "trace/ipc/retention_state.h"

/*
 * Call before writing `packet` to the stream file `fd`. Evicts old files when necessary, and may
 * redirect `fd` to the stream's next file. Returns false if the packet is to be skipped.
 */
bool eviction_prepare_write(struct retention_state *retention, int fd, const char *packet,
                            size_t size);
