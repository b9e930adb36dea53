/* Collects the activity records of kernels, memcpys and memsets through CUPTI's Activity API. */
#pragma once

#include <stddef.h>

#define CUPTI_IN_USE_REASON "another profiler has CUPTI"

/*
 * Loads CUPTI and subscribes to it. Returns nullptr on success, or else the reason in static
 * storage.
 */
const char *cupti_activity_start(void);
/*
 * Enables activity records and launch callbacks while recording is active, and disables them while
 * it is paused. Graph callbacks stay enabled.
 */
void cupti_activity_sync_recording_state(void);
/*
 * Calls cupti_activity_sync_recording_state() if activity records are disabled. Returns false if
 * CUPTI has returned an error for such a change.
 */
bool cupti_activity_ensure_enabled(void);
/*
 * Writes the completed time events, after cuptiActivityFlushAll if should_flush. Returns 0 if
 * nothing is pending.
 */
size_t cupti_activity_collect(bool should_flush);
/*
 * Stops collection after a forced flush, which also delivers the completed records that share a
 * buffer with incomplete ones.
 */
void cupti_activity_stop(void);
/*
 * Stops collection and unsubscribes, so that another client can use CUPTI. Returns the reason why
 * CUPTI is now unavailable.
 */
const char *cupti_activity_release(void);
