/*
 * What the supervisor and lttng-control agree on. The command lines are:
 *
 *   lttng-control create DESTINATION SUBBUFFER_SIZE SUBBUFFER_COUNT keep-all|keep-last
 *   lttng-control start
 *   lttng-control stop
 *
 * DESTINATION is an absolute path or a relay URL. `create` also starts the session, and `stop`
 * waits until the consumer has written all buffers. On failure, the exit status is 1 and stderr
 * names the liblttng-ctl function and its error code.
 */
#pragma once

#include "trace/base/clock.h"

/* Relative to lib/. */
#define LTTNG_CONTROL_PROGRAM "blastrace/lttng-control"

/* For a member of the default group, "tracing", liblttng-ctl would connect to root's daemon. */
#define NONEXISTENT_TRACING_GROUP "blastrace-has-no-group"

/* With --keep-last, the longest time that an event stays in a partly filled sub-buffer. */
#define RETENTION_SWITCH_TIMER_NS (200 * NS_PER_MS)
