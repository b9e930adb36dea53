/* Changes the recording status, under a lock that is shared between processes. */
#include "trace/ipc/recording_state.h"

#include <errno.h>

#include "trace/base/clock.h"

struct recording_state *current_recording_state =
    &(struct recording_state){.status = RECORDING_ACTIVE, .lock = PTHREAD_MUTEX_INITIALIZER};

int recording_state_init(struct recording_state *state, bool is_active)
{
    *state = (struct recording_state){.status = RECORDING_PAUSED, .started_paused = !is_active};
    recording_state_set_active(state, is_active);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    int error = pthread_mutex_init(&state->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return error;
}

static void recover_from_dead_holder(struct recording_state *state)
{
    /* The holder may have died between changing status and incrementing generation. */
    state->generation++;
    state->release_count++;
    pthread_mutex_consistent(&state->lock);
}

bool recording_state_lock(struct recording_state *state, uint64_t timeout_ns)
{
    uint64_t next_release = state->release_count + 1;
    bool is_stalled = state->stalled_release_count == next_release;
    uint64_t deadline_ns = clock_get_ns() + (is_stalled ? 0 : timeout_ns);
    struct timespec deadline = clock_ns_to_timespec(deadline_ns);
    int error = pthread_mutex_clocklock(&state->lock, CLOCK_MONOTONIC, &deadline);
    if (error == EOWNERDEAD)
        recover_from_dead_holder(state);
    else if (error == ETIMEDOUT)
        state->stalled_release_count = next_release;
    return error == 0 || error == EOWNERDEAD;
}

void recording_state_unlock(struct recording_state *state)
{
    state->release_count++;
    pthread_mutex_unlock(&state->lock);
}

static bool change_status(struct recording_state *state, int old_status,
                          enum recording_status new_status)
{
    uint64_t now_ns = clock_get_ns();
    if (!__atomic_compare_exchange_n(&state->status, &old_status, new_status, false,
                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        return false;
    if (new_status != RECORDING_ACTIVE)
        state->active_duration_ns += now_ns - state->last_change_ns;
    else if (state->interval_count++ == 0)
        state->first_started_ns = now_ns;
    state->last_change_ns = now_ns;
    state->generation++;
    return true;
}

bool recording_state_set_active(struct recording_state *state, bool is_active)
{
    return is_active ? change_status(state, RECORDING_PAUSED, RECORDING_ACTIVE)
                     : change_status(state, RECORDING_ACTIVE, RECORDING_PAUSED);
}

void recording_state_set_disk_full(struct recording_state *state)
{
    if (!change_status(state, RECORDING_ACTIVE, RECORDING_DISK_FULL))
        __atomic_store_n(&state->status, RECORDING_DISK_FULL, __ATOMIC_SEQ_CST);
}
