/* Implements the fork lock with one atomic counter, which a forked child can reset. */
#include "trace/loader/fork_lock.h"

#include <stdatomic.h>

#include "trace/base/attributes.h"
#include "trace/base/clock.h"
#include "trace/base/errno_guard.h"

#define SHARED_TIMEOUT_NS NS_PER_SECOND

enum { EXCLUSIVE_BIAS = -(1 << 30) };

/* The number of shared holders, plus EXCLUSIVE_BIAS during a fork. */
static _Atomic int lock_state;
static THREAD_LOCAL bool is_forking;

/* Returns false once timeout_ns has elapsed. Initialize *deadline_ns to 0. */
static bool sleep_before_retry(uint64_t *deadline_ns, uint64_t timeout_ns)
{
    PRESERVE_ERRNO();
    DISABLE_CANCELLATION();
    if (!*deadline_ns)
        *deadline_ns = clock_get_ns() + timeout_ns;
    clock_sleep_ns(NS_PER_MS / 20);
    return clock_get_ns() < *deadline_ns;
}

bool fork_lock_acquire_shared(void)
{
    if (is_forking)
        return false;
    for (uint64_t deadline_ns = 0; lock_state++ < EXCLUSIVE_BIAS / 2;) {
        lock_state--;
        if (!sleep_before_retry(&deadline_ns, SHARED_TIMEOUT_NS)) {
            lock_state++;
            break;
        }
    }
    return true;
}

void fork_lock_release_shared(void)
{
    lock_state--;
}

void fork_lock_acquire_exclusive(void)
{
    is_forking = true;
    for (uint64_t deadline_ns = 0;
         !atomic_compare_exchange_strong(&lock_state, &(int){}, EXCLUSIVE_BIAS);) {
        if (!sleep_before_retry(&deadline_ns, UST_LOAD_TIMEOUT_NS)) {
            lock_state += EXCLUSIVE_BIAS;
            break;
        }
    }
}

void fork_lock_release_exclusive(bool is_child)
{
    is_forking = false;
    if (is_child)
        lock_state = 0;
    else
        lock_state -= EXCLUSIVE_BIAS;
}
