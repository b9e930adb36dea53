/* The collector thread: polls for results, and applies pause and resume requests to CUPTI. */
#include "trace/gpu/collector.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "trace/base/clock.h"
#include "trace/gpu/cupti_activity.h"
#include "trace/gpu/dev_info.h"
#include "trace/gpu/graph_callbacks.h"
#include "trace/ipc/process_state.h"
#include "trace/ipc/recording_state.h"

#define POLL_INTERVAL_NS (25 * NS_PER_MS)
#define POLLS_PER_FLUSH 4
#define STOP_GRACE_NS NS_PER_SECOND
#define PAUSE_TIMEOUT_NS (2 * NS_PER_SECOND)

static sem_t stop_requested;
static sem_t stopped;
static _Atomic uint64_t stop_deadline_ns;

static bool wait_for_semaphore(sem_t *semaphore, uint64_t deadline_ns)
{
    struct timespec deadline = clock_ns_to_timespec(deadline_ns);
    while (sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) != 0)
        if (clock_get_ns() >= deadline_ns)
            return false;
    return true;
}

static size_t collect_results(bool should_flush)
{
    return cupti_activity_collect(should_flush) + dev_info_collect();
}

static bool should_wait_for_pending_results(uint64_t deadline_ns)
{
    return !recording_is_active() && collect_results(true) > 0 && clock_get_ns() < deadline_ns &&
           !stop_deadline_ns;
}

/*
 * Applies a pause or resume to CUPTI, and acknowledges it in the process state. This cannot be left
 * to the call path: a program that only launches graphs makes no traced call.
 */
static void sync_recording_state(void)
{
    uint32_t generation = current_recording_state->generation;
    if (process_state_is_synchronized(own_process_state, generation))
        return;
    uint64_t deadline_ns = clock_get_ns() + PAUSE_TIMEOUT_NS;
    /*
     * Keep CUPTI enabled until the pending calls complete, unless a graph has been captured: its
     * replays after the pause would be recorded too.
     */
    while (should_wait_for_pending_results(deadline_ns) && !graph_callbacks_has_captured_call())
        clock_sleep_ns(NS_PER_MS);
    cupti_activity_sync_recording_state();
    while (should_wait_for_pending_results(deadline_ns))
        clock_sleep_ns(NS_PER_MS);
    own_process_state->collector_generation = generation + 1;
}

static void *run_collector(void *driver)
{
    driver_relax_capture_mode(driver);
    pthread_setname_np(pthread_self(), "blastrace");

    for (unsigned poll_count = 1;
         !wait_for_semaphore(&stop_requested, clock_get_ns() + POLL_INTERVAL_NS); poll_count++) {
        sync_recording_state();
        collect_results(poll_count % POLLS_PER_FLUSH == 0);
    }
    while (collect_results(true) > 0 && clock_get_ns() < stop_deadline_ns)
        clock_sleep_ns(NS_PER_MS);
    cupti_activity_stop();
    own_process_state->collector_generation = 0;
    sem_post(&stopped);
    return nullptr;
}

bool collector_start(const struct cuda_driver *driver)
{
    sem_init(&stop_requested, 0, 0);
    sem_init(&stopped, 0, 0);
    own_process_state->collector_generation = UINT32_MAX; /* no state acknowledged yet */
    /* Block all signals in the new thread, so that only the program's threads receive them. */
    sigset_t all_signals;
    sigset_t saved_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &saved_signals);
    pthread_t thread;
    bool is_started = pthread_create(&thread, nullptr, run_collector, (void *)driver) == 0;
    pthread_sigmask(SIG_SETMASK, &saved_signals, nullptr);
    return is_started && pthread_detach(thread) == 0;
}

void collector_stop(uint64_t deadline_ns)
{
    stop_deadline_ns = deadline_ns;
    sem_post(&stop_requested);
    wait_for_semaphore(&stopped, deadline_ns + STOP_GRACE_NS);
}
