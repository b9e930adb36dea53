/* The lock of the recording state, between processes that share a mapping. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/cmocka_support.h"
#include "trace/base/clock.h"
#include "trace/ipc/recording_state.h"

#define SHORT_TIMEOUT_NS (100 * NS_PER_MS)
/* No test should reach this timeout. */
#define LONG_TIMEOUT_NS (60 * NS_PER_SECOND)
#define HOLD_DURATION_NS (200 * NS_PER_MS)

static struct recording_state *create_shared_state(void)
{
    struct recording_state *state =
        mmap(nullptr, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(state, MAP_FAILED);
    assert_int_equal(recording_state_init(state, false), 0);
    return state;
}

/* Returns once the child holds the lock and is stopped. After SIGCONT it soon unlocks and exits. */
static pid_t start_stopped_holder(struct recording_state *state)
{
    pid_t pid = fork();
    assert_true(pid >= 0);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (!recording_state_lock(state, LONG_TIMEOUT_NS))
            _exit(1);
        raise(SIGSTOP);
        clock_sleep_ns(HOLD_DURATION_NS);
        recording_state_set_active(state, true);
        recording_state_unlock(state);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
    assert_true(WIFSTOPPED(status));
    return pid;
}

static void assert_exits_successfully(pid_t pid)
{
    int status = -1;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);
}

static void assert_can_lock(struct recording_state *state)
{
    assert_true(recording_state_lock(state, SHORT_TIMEOUT_NS));
    recording_state_unlock(state);
}

TEST(test_waiter_acquires_lock_after_live_holder_releases_it)
{
    struct recording_state *state = create_shared_state();
    pid_t holder = start_stopped_holder(state);
    kill(holder, SIGCONT);
    assert_true(recording_state_lock(state, LONG_TIMEOUT_NS));
    assert_int_equal(recording_state_get_status(state), RECORDING_ACTIVE);
    recording_state_unlock(state);
    assert_exits_successfully(holder);
}

TEST(test_live_holder_keeps_lock_and_delays_waiters_only_once)
{
    struct recording_state *state = create_shared_state();
    for (int round = 0; round < 2; round++) { /* a new holder gets the full timeout again */
        pid_t holder = start_stopped_holder(state);
        uint64_t start_ns = clock_get_ns();
        assert_false(recording_state_lock(state, SHORT_TIMEOUT_NS));
        assert_true(clock_get_ns() - start_ns >= SHORT_TIMEOUT_NS);
        assert_false(recording_state_lock(state, LONG_TIMEOUT_NS));
        assert_true(clock_get_ns() - start_ns < LONG_TIMEOUT_NS);
        kill(holder, SIGCONT);
        assert_exits_successfully(holder);
    }
    assert_can_lock(state);
}

TEST(test_lock_of_killed_process_is_recovered)
{
    struct recording_state *state = create_shared_state();
    pid_t holder = start_stopped_holder(state);
    uint32_t generation = state->generation;
    assert_false(recording_state_lock(state, SHORT_TIMEOUT_NS));
    kill(holder, SIGKILL);
    assert_int_equal(waitpid(holder, nullptr, 0), holder);
    assert_can_lock(state);
    assert_int_equal(state->generation, generation + 1);
    assert_can_lock(state); /* ENOTRECOVERABLE, had the mutex not been made consistent */
}

TEST(test_forked_child_does_not_own_or_release_parent_lock)
{
    struct recording_state *state = create_shared_state();
    assert_true(recording_state_lock(state, SHORT_TIMEOUT_NS));
    for (int round = 0; round < 2; round++) { /* the first child's exit must not release it */
        pid_t child = fork();
        assert_true(child >= 0);
        if (child == 0)
            _exit(recording_state_lock(state, SHORT_TIMEOUT_NS));
        assert_exits_successfully(child);
    }
    recording_state_unlock(state);
    assert_can_lock(state);
}

RUN_TESTS(cmocka_unit_test(test_waiter_acquires_lock_after_live_holder_releases_it),
          cmocka_unit_test(test_live_holder_keeps_lock_and_delays_waiters_only_once),
          cmocka_unit_test(test_lock_of_killed_process_is_recovered),
          cmocka_unit_test(test_forked_child_does_not_own_or_release_parent_lock))
