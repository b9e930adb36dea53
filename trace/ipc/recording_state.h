/* The part of the control block that says whether recording is active or paused. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

enum recording_status { RECORDING_PAUSED, RECORDING_ACTIVE, RECORDING_DISK_FULL };

enum { RECORDING_LOCK_TIMEOUT_SECONDS = 5 };

struct recording_state {
    int status; /* an enum recording_status; an int, because entries.S reads it as enabled_flag */
    bool started_paused;
    bool uses_capture_range;
    _Atomic uint32_t generation; /* incremented by each change of status */

    pthread_mutex_t lock; /* robust and process-shared */
    _Atomic uint64_t release_count;
    /* release_count + 1 if a waiter has timed out on the present holder. */
    _Atomic uint64_t stalled_release_count;

    /* Guarded by lock. */
    uint32_t capturing_process_count; /* processes between cudaProfilerStart and cudaProfilerStop */
    uint32_t interval_count;          /* how often recording has become active */
    uint64_t first_started_ns;
    uint64_t last_change_ns;
    uint64_t active_duration_ns; /* of the intervals that have ended */
};

/* Outside a run, points to a private state that is always active. */
extern struct recording_state *current_recording_state;

/* Initializes a state in place, in shared memory. Returns 0 or an error number. */
int recording_state_init(struct recording_state *state, bool is_active);

/*
 * The lock serializes changes of status. It is also held to write an event while recording is
 * paused, because the supervisor holds it while the LTTng session is stopped for a flush.
 *
 * Returns false if a live holder keeps the lock for timeout_ns. Until that holder releases it,
 * later calls fail at once, so a stopped holder delays the program only once. The lock of a holder
 * that has died is recovered. The lock belongs to the calling thread: a forked child does not hold
 * it.
 */
[[nodiscard]] bool recording_state_lock(struct recording_state *state, uint64_t timeout_ns);
void recording_state_unlock(struct recording_state *state);

/* The caller holds the lock. Returns false if is_active changes nothing, or the disk is full. */
bool recording_state_set_active(struct recording_state *state, bool is_active);
/* Ends recording permanently. Needs no lock. */
void recording_state_set_disk_full(struct recording_state *state);

static inline enum recording_status recording_state_get_status(const struct recording_state *state)
{
    return __atomic_load_n(&state->status, __ATOMIC_RELAXED);
}

static inline bool recording_is_active(void)
{
    return recording_state_get_status(current_recording_state) == RECORDING_ACTIVE;
}
