/*
 * The correlator, with the real launch queue and graph node table. This file defines the functions
 * of time_event.h, so the linker omits time_event.c and the tests receive the correlator's output.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/cmocka_support.h"
#include "trace/gpu/correlator.h"
#include "trace/gpu/launch_queue.h"

enum { STREAM = 5, MAX_EVENTS = 256, MAX_PENDING_RUNS = 1 << 16 };

struct written_event {
    uint64_t call_id;
    uint64_t stream;
    uint32_t replay_number;
    size_t activity_count;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t gpu_ns;
    char kernels[512];
};

/* The correlator's output in the current test. Events beyond MAX_EVENTS are only counted. */
static struct written_event events[MAX_EVENTS];
static size_t event_count;
static int lost_replay_count;

/*
 * The correlator's tables last for the process, so no two tests share a call id or a node id, and
 * each leaves nothing pending. A test that fails may therefore fail later ones too.
 */
static uint64_t last_id;

void time_event_write(const struct time_event *event)
{
    if (event_count++ >= MAX_EVENTS)
        return;
    struct activity_summary summary;
    activity_summarize(event->activities, event->activity_count, &summary);
    struct written_event *written = &events[event_count - 1];
    *written = (struct written_event){
        .call_id = event->call_id,
        .stream = event->stream,
        .replay_number = event->replay_number,
        .activity_count = event->activity_count,
        .start_ns = event->activities[0].start_ns + event->clock_offset_ns,
        .end_ns = summary.end_ns + event->clock_offset_ns,
        .gpu_ns = summary.busy_ns,
    };
    memccpy(written->kernels, summary.text, 0, sizeof written->kernels - 1);
}

void time_event_warn_lost_replay(void)
{
    lost_replay_count++;
}

static uint64_t allocate_id(void)
{
    return ++last_id;
}

static void push_entry(enum launch_queue_entry_kind kind, uint64_t call_id, uint64_t value)
{
    assert_true(
        launch_queue_push((struct launch_queue_entry){kind, .call_id = call_id, .value = value}));
}

/* Pushes a call whose launches have consecutive correlation ids. Returns the call's id. */
static uint64_t push_call(uint32_t first_correlation_id, uint32_t launch_count)
{
    uint64_t call_id = allocate_id();
    for (uint32_t i = 0; i < launch_count; i++)
        push_entry(QUEUE_LAUNCH, call_id, first_correlation_id + i);
    push_entry(QUEUE_CALL_END, call_id, STREAM);
    return call_id;
}

static struct gpu_activity make_kernel(uint32_t correlation_id, uint64_t start_ns, uint64_t end_ns)
{
    return (struct gpu_activity){start_ns, end_ns, "gemm", .correlation_id = correlation_id};
}

static struct gpu_activity make_graph_kernel(uint64_t node_id, uint32_t correlation_id,
                                             uint64_t start_ns, uint64_t end_ns)
{
    return (struct gpu_activity){start_ns, end_ns, "gemm", node_id,
                                 .correlation_id = correlation_id};
}

/* Delivers one CUPTI buffer. Returns the number of pending calls and graph replays. */
static size_t deliver_batch(const struct gpu_activity *activities, size_t count)
{
    correlator_begin_batch();
    for (size_t i = 0; i < count; i++)
        correlator_add_activity(&activities[i], 0);
    return correlator_end_batch();
}

#define DELIVER(...)                                                                               \
    deliver_batch((struct gpu_activity[]){__VA_ARGS__},                                            \
                  sizeof((struct gpu_activity[]){__VA_ARGS__}) / sizeof(struct gpu_activity))

static size_t drain_queue(void)
{
    return deliver_batch(nullptr, 0);
}

/* As cupti_activity_stop() does after its last flush. */
static size_t flush_at_exit(void)
{
    correlator_begin_batch();
    correlator_drop_pending_replays();
    return correlator_end_batch();
}

/* A captured call. Node i has the id first_node_id + i, or executable_node_id + i in a replay. */
struct test_graph {
    uint64_t call_id;
    uint64_t first_node_id;
    uint64_t executable_node_id;
};

/* Captures a call, whose last untimed_count nodes produce no record. */
static struct test_graph capture_call(uint32_t node_count, uint32_t untimed_count)
{
    struct test_graph graph = {.call_id = allocate_id()};
    graph.first_node_id = last_id + 1;
    for (uint32_t i = 0; i < node_count; i++)
        push_entry(QUEUE_NODE_CREATED, graph.call_id, allocate_id());
    assert_true(launch_queue_push(
        (struct launch_queue_entry){QUEUE_CAPTURED_CALL_END, .untimed_node_count = untimed_count,
                                    .call_id = graph.call_id, .value = STREAM}));
    return graph;
}

/* Captures a call, instantiates the graph, and destroys the original, as most programs do. */
static struct test_graph instantiate_call(uint32_t node_count, uint32_t untimed_count)
{
    struct test_graph graph = capture_call(node_count, untimed_count);
    graph.executable_node_id = last_id + 1;
    for (uint32_t i = 0; i < node_count; i++)
        assert_true(launch_queue_push((struct launch_queue_entry){
            QUEUE_NODE_CLONED, .source_node_id = graph.first_node_id + i, .value = allocate_id()}));
    for (uint32_t i = 0; i < node_count; i++)
        push_entry(QUEUE_NODE_DESTROYED, 0, graph.first_node_id + i);
    return graph;
}

static void update_node(uint64_t node_id, uint64_t source_node_id, uint32_t correlation_id)
{
    assert_true(launch_queue_push(
        (struct launch_queue_entry){QUEUE_NODE_UPDATED, .correlation_id = correlation_id,
                                    .source_node_id = source_node_id, .value = node_id}));
}

#define ASSERT_EVENT(index, expected_call_id, expected_replay_number, expected_gpu_ns)             \
    do {                                                                                           \
        assert_true((index) < event_count);                                                        \
        assert_int_equal(events[index].call_id, expected_call_id);                                 \
        assert_int_equal(events[index].replay_number, expected_replay_number);                     \
        assert_int_equal(events[index].gpu_ns, expected_gpu_ns);                                   \
        assert_int_equal(events[index].stream, STREAM);                                            \
    } while (0)

TEST(test_record_after_launch_completes_call)
{
    uint64_t call_id = push_call(10, 1);
    assert_int_equal(drain_queue(), 1);
    assert_int_equal(event_count, 0);
    assert_int_equal(DELIVER(make_kernel(10, 100, 130)), 0);
    assert_int_equal(event_count, 1);
    ASSERT_EVENT(0, call_id, 0, 30);
}

TEST(test_record_finds_launch_that_is_still_in_queue)
{
    uint64_t call_id = push_call(10, 1);
    assert_int_equal(DELIVER(make_kernel(10, 100, 130)), 0);
    ASSERT_EVENT(0, call_id, 0, 30);
}

TEST(test_record_before_call_end_waits_for_later_launches)
{
    uint64_t call_id = allocate_id();
    push_entry(QUEUE_LAUNCH, call_id, 10);
    assert_int_equal(DELIVER(make_kernel(10, 100, 130)), 1);
    push_entry(QUEUE_LAUNCH, call_id, 11);
    assert_int_equal(DELIVER(make_kernel(11, 200, 205)), 1);
    assert_int_equal(event_count, 0);
    push_entry(QUEUE_CALL_END, call_id, STREAM);
    assert_int_equal(drain_queue(), 0);
    assert_int_equal(event_count, 1);
    ASSERT_EVENT(0, call_id, 0, 35);
}

/* This is why the launch callback pushes its entry before the launch. */
TEST(test_record_before_launch_entry_is_not_attributed)
{
    assert_int_equal(DELIVER(make_kernel(10, 100, 130)), 0);
    uint64_t call_id = push_call(10, 1);
    assert_int_equal(drain_queue(), 1);
    assert_int_equal(event_count, 0);
    assert_int_equal(DELIVER(make_kernel(10, 200, 207)), 0);
    ASSERT_EVENT(0, call_id, 0, 7);
}

TEST(test_kernels_of_one_call_are_summed_across_buffers)
{
    uint64_t call_id = push_call(10, 3);
    assert_int_equal(DELIVER(make_kernel(12, 500, 504), make_kernel(99, 200, 300)), 1);
    assert_int_equal(DELIVER(make_kernel(10, 100, 101)), 1);
    assert_int_equal(event_count, 0);
    assert_int_equal(DELIVER(make_kernel(11, 300, 302)), 0);
    assert_int_equal(event_count, 1);
    ASSERT_EVENT(0, call_id, 0, 1 + 2 + 4);
    assert_int_equal(events[0].start_ns, 100);
    assert_int_equal(events[0].end_ns, 504);
    assert_string_equal(events[0].kernels, "gemm");
}

TEST(test_overlapping_kernels_count_once)
{
    uint64_t call_id = push_call(10, 4);
    struct gpu_activity contained = make_kernel(11, 110, 120);
    contained.name = "reduce";
    DELIVER(make_kernel(12, 180, 250), contained, make_kernel(13, 400, 410),
            make_kernel(10, 100, 200));
    ASSERT_EVENT(0, call_id, 0, (250 - 100) + (410 - 400));
    assert_string_equal(events[0].kernels, "gemm;reduce");
}

TEST(test_kernel_names_beyond_limit_are_merged)
{
    enum { KERNEL_COUNT = MAX_KERNEL_NAMES + 2 };
    char names[KERNEL_COUNT][4];
    struct gpu_activity kernels[KERNEL_COUNT];
    for (uint64_t i = 0; i < KERNEL_COUNT; i++) {
        snprintf(names[i], sizeof names[i], "k%lu", i);
        kernels[i] = make_kernel(10 + i, 100 + 10 * i, 103 + 10 * i);
        kernels[i].name = names[i];
    }
    uint64_t call_id = push_call(10, KERNEL_COUNT);
    deliver_batch(kernels, KERNEL_COUNT);
    ASSERT_EVENT(0, call_id, 0, UINT64_C(3) * KERNEL_COUNT);
    assert_string_equal(strstr(events[0].kernels, "k63"), "k63;[others]");
}

TEST(test_clock_offset_moves_timestamps_but_not_duration)
{
    uint64_t call_id = push_call(10, 1);
    struct gpu_activity kernel = make_kernel(10, 5000, 5030);
    correlator_begin_batch();
    correlator_add_activity(&kernel, -UINT64_C(4000));
    correlator_end_batch();
    ASSERT_EVENT(0, call_id, 0, 30);
    assert_int_equal(events[0].start_ns, 1000);
    assert_int_equal(events[0].end_ns, 1030);
}

TEST(test_canceled_launch_is_not_waited_for)
{
    uint64_t call_id = push_call(10, 2);
    push_entry(QUEUE_LAUNCH_CANCELED, call_id, 11);
    assert_int_equal(DELIVER(make_kernel(10, 100, 130)), 0);
    ASSERT_EVENT(0, call_id, 0, 30);
}

TEST(test_call_with_only_canceled_launches_has_no_event)
{
    uint64_t call_id = allocate_id();
    push_entry(QUEUE_LAUNCH, call_id, 10);
    push_entry(QUEUE_LAUNCH_CANCELED, call_id, 10);
    assert_int_equal(drain_queue(), 0);
    assert_int_equal(event_count, 0);
}

TEST(test_second_record_of_a_launch_does_not_replace_a_missing_one)
{
    uint64_t call_id = push_call(10, 2);
    assert_int_equal(DELIVER(make_kernel(10, 100, 101), make_kernel(10, 200, 202)), 1);
    assert_int_equal(event_count, 0);
    DELIVER(make_kernel(11, 300, 304));
    ASSERT_EVENT(0, call_id, 0, 1 + 2 + 4);
}

TEST(test_oldest_call_expires_at_pending_limit)
{
    enum { FIRST_ID = 1000, CALL_COUNT = MAX_PENDING_RUNS + 1 };
    uint64_t oldest_call_id = last_id + 1;
    for (uint32_t i = 0; i < CALL_COUNT; i++) {
        push_call(FIRST_ID + i, 1);
        assert_int_equal(drain_queue(), i < MAX_PENDING_RUNS ? i + 1 : MAX_PENDING_RUNS);
    }
    for (uint32_t i = 0; i < CALL_COUNT; i++)
        DELIVER(make_kernel(FIRST_ID + i, 100, 130));
    assert_int_equal(event_count, MAX_PENDING_RUNS);
    ASSERT_EVENT(0, oldest_call_id + 1, 0, 30);
    assert_int_equal(lost_replay_count, 0);
}

TEST(test_launches_are_matched_across_correlation_id_wraparound)
{
    uint64_t call_id = push_call(UINT32_MAX, 3);
    assert_int_equal(DELIVER(make_kernel(0, 200, 202), make_kernel(1, 300, 304)), 1);
    assert_int_equal(DELIVER(make_kernel(UINT32_MAX, 100, 101)), 0);
    ASSERT_EVENT(0, call_id, 0, 1 + 2 + 4);
}

TEST(test_each_graph_launch_is_a_numbered_replay)
{
    struct test_graph graph = instantiate_call(2, 0);
    uint64_t node = graph.executable_node_id;
    assert_int_equal(
        DELIVER(make_graph_kernel(node, 20, 100, 101), make_graph_kernel(node, 21, 300, 310)), 2);
    assert_int_equal(DELIVER(make_graph_kernel(node + 1, 20, 200, 202),
                             make_graph_kernel(node + 1, 21, 400, 420)),
                     0);
    assert_int_equal(event_count, 2);
    ASSERT_EVENT(0, graph.call_id, 1, 1 + 2);
    ASSERT_EVENT(1, graph.call_id, 2, 10 + 20);
}

TEST(test_each_loop_iteration_in_one_graph_launch_is_a_replay)
{
    struct test_graph graph = instantiate_call(1, 0);
    uint64_t node = graph.executable_node_id;
    assert_int_equal(DELIVER(make_graph_kernel(node, 20, 100, 101),
                             make_graph_kernel(node, 20, 200, 202),
                             make_graph_kernel(node, 20, 300, 303)),
                     0);
    assert_int_equal(event_count, 3);
    for (uint32_t i = 0; i < 3; i++)
        ASSERT_EVENT(i, graph.call_id, i + 1, i + 1);
}

TEST(test_replay_does_not_wait_for_untimed_nodes)
{
    struct test_graph graph = instantiate_call(3, 2);
    assert_int_equal(DELIVER(make_graph_kernel(graph.executable_node_id, 20, 100, 130)), 0);
    ASSERT_EVENT(0, graph.call_id, 1, 30);
}

TEST(test_nodes_of_untraced_or_incomplete_captures_are_ignored)
{
    uint64_t untraced_node = allocate_id();
    uint64_t incomplete_node = allocate_id();
    push_entry(QUEUE_NODE_CREATED, allocate_id(), incomplete_node);
    assert_int_equal(DELIVER(make_graph_kernel(untraced_node, 20, 100, 130),
                             make_graph_kernel(incomplete_node, 20, 200, 230)),
                     0);
    assert_int_equal(event_count, 0);
}

/* Both records arrive after the update, so only their correlation ids tell the calls apart. */
static void assert_update_splits_replays(uint32_t id_before, uint32_t update_id, uint32_t id_after)
{
    struct test_graph original = instantiate_call(1, 0);
    struct test_graph updated = capture_call(1, 0);
    uint64_t node = original.executable_node_id;
    update_node(node, updated.first_node_id, update_id);
    DELIVER(make_graph_kernel(node, id_before, 100, 101),
            make_graph_kernel(node, id_after, 200, 202));
    ASSERT_EVENT(0, original.call_id, 1, 1);
    ASSERT_EVENT(1, updated.call_id, 1, 2);
}

TEST(test_graph_update_applies_only_to_later_launches)
{
    assert_update_splits_replays(20, 21, 22);
}

TEST(test_graph_update_just_before_correlation_id_wraparound)
{
    assert_update_splits_replays(UINT32_MAX - 1, UINT32_MAX, 1);
}

TEST(test_graph_update_just_after_correlation_id_wraparound)
{
    assert_update_splits_replays(UINT32_MAX, 1, 2);
}

TEST(test_graph_update_stays_valid_for_a_full_cycle_of_correlation_ids)
{
    struct test_graph original = instantiate_call(1, 0);
    struct test_graph updated = capture_call(1, 0);
    update_node(original.executable_node_id, updated.first_node_id, 21);
    for (uint32_t i = 0; i < 9; i++) {
        DELIVER(make_graph_kernel(original.executable_node_id, 22 + (i << 29), 100, 130));
        ASSERT_EVENT(i, updated.call_id, i + 1, 30);
    }
}

TEST(test_partial_replay_is_dropped_at_exit_with_a_warning)
{
    struct test_graph graph = instantiate_call(2, 0);
    uint64_t node = graph.executable_node_id;
    assert_int_equal(DELIVER(make_graph_kernel(node, 20, 100, 101),
                             make_graph_kernel(node, 21, 300, 310),
                             make_graph_kernel(node + 1, 21, 400, 420)),
                     1);
    assert_int_equal(lost_replay_count, 0);
    assert_int_equal(flush_at_exit(), 0);
    assert_int_equal(lost_replay_count, 1);
    assert_int_equal(event_count, 1);
    ASSERT_EVENT(0, graph.call_id, 2, 10 + 20);
}

TEST(test_flush_at_exit_writes_no_partial_time_for_a_call)
{
    uint64_t call_id = push_call(10, 2);
    DELIVER(make_kernel(10, 100, 101));
    assert_int_equal(flush_at_exit(), 1);
    assert_int_equal(event_count, 0);
    assert_int_equal(lost_replay_count, 0);
    DELIVER(make_kernel(11, 200, 202));
    ASSERT_EVENT(0, call_id, 0, 1 + 2);
}

TEST(test_untimed_record_warns_only_for_a_traced_graph_node)
{
    struct test_graph graph = instantiate_call(1, 0);
    struct gpu_activity activities[] = {make_kernel(10, 0, 0),
                                        make_graph_kernel(allocate_id(), 20, 0, 0),
                                        make_graph_kernel(graph.executable_node_id, 20, 0, 0)};
    for (int i = 0; i < 3; i++) {
        correlator_begin_batch();
        correlator_add_untimed_activity(&activities[i]);
        correlator_end_batch();
        assert_int_equal(lost_replay_count, i == 2);
    }
    assert_int_equal(event_count, 0);
}

/*
 * One run of the property test: a direct call or a graph replay. Its kernels do not overlap, so its
 * expected time is the sum of their durations.
 */
struct random_run {
    uint64_t call_id;
    uint64_t first_node_id; /* 0 for a direct call */
    uint32_t graph_launch_id;
    uint32_t kernel_count;
    uint32_t launched_count;
    bool has_ended;
    uint64_t start_ns;
    uint64_t expected_ns;
};

enum { RANDOM_RUN_COUNT = 40, MAX_RANDOM_KERNELS = 4 };

struct simulation {
    unsigned random_state;
    uint32_t last_correlation_id;
    struct random_run runs[RANDOM_RUN_COUNT];
    size_t undelivered_count;
    struct gpu_activity undelivered[RANDOM_RUN_COUNT * MAX_RANDOM_KERNELS];
};

static uint32_t get_random(struct simulation *simulation, size_t limit)
{
    return rand_r(&simulation->random_state) % limit;
}

static void init_random_runs(struct simulation *simulation)
{
    struct test_graph graph = instantiate_call(MAX_RANDOM_KERNELS, 0);
    for (size_t i = 0; i < RANDOM_RUN_COUNT; i++) {
        struct random_run *run = &simulation->runs[i];
        bool is_replay = get_random(simulation, 3) == 0;
        *run = (struct random_run){
            .call_id = is_replay ? graph.call_id : allocate_id(),
            .first_node_id = is_replay ? graph.executable_node_id : 0,
            .graph_launch_id = is_replay ? ++simulation->last_correlation_id : 0,
            .kernel_count =
                is_replay ? MAX_RANDOM_KERNELS : 1 + get_random(simulation, MAX_RANDOM_KERNELS),
            .start_ns = (i + 1) * 1'000'000,
        };
    }
}

/* Launches the run's next kernel, or ends the run if it has launched them all. */
static void advance_run(struct simulation *simulation, struct random_run *run)
{
    if (run->launched_count == run->kernel_count) {
        if (!run->first_node_id)
            push_entry(QUEUE_CALL_END, run->call_id, STREAM);
        run->has_ended = true;
        return;
    }
    uint64_t index = run->launched_count++;
    uint64_t start_ns = run->start_ns + index * 1000;
    uint64_t end_ns = start_ns + 1 + get_random(simulation, 999);
    run->expected_ns += end_ns - start_ns;
    struct gpu_activity *kernel = &simulation->undelivered[simulation->undelivered_count++];
    if (run->first_node_id) {
        *kernel =
            make_graph_kernel(run->first_node_id + index, run->graph_launch_id, start_ns, end_ns);
    } else {
        *kernel = make_kernel(++simulation->last_correlation_id, start_ns, end_ns);
        push_entry(QUEUE_LAUNCH, run->call_id, kernel->correlation_id);
    }
}

/* Delivers a buffer with a random subset of the launched kernels, in random order. */
static void deliver_random_batch(struct simulation *simulation)
{
    correlator_begin_batch();
    for (uint32_t count = get_random(simulation, 6); count > 0 && simulation->undelivered_count > 0;
         count--) {
        struct gpu_activity *kernel =
            &simulation->undelivered[get_random(simulation, simulation->undelivered_count)];
        correlator_add_activity(kernel, 0);
        *kernel = simulation->undelivered[--simulation->undelivered_count];
    }
    correlator_end_batch();
}

static bool has_matching_event(const struct random_run *run)
{
    for (size_t i = 0; i < event_count; i++)
        if (events[i].start_ns == run->start_ns)
            return events[i].call_id == run->call_id && events[i].gpu_ns == run->expected_ns &&
                   events[i].activity_count == run->kernel_count &&
                   (events[i].replay_number != 0) == (run->first_node_id != 0);
    return false;
}

TEST(test_times_do_not_depend_on_arrival_order)
{
    for (unsigned seed = 1; seed <= 200; seed++) {
        /* Correlation ids wrap around at a different launch for each seed. */
        struct simulation simulation = {.random_state = seed, .last_correlation_id = -seed};
        event_count = 0;
        init_random_runs(&simulation);
        for (size_t ended_count = 0; ended_count < RANDOM_RUN_COUNT;) {
            struct random_run *run = &simulation.runs[get_random(&simulation, RANDOM_RUN_COUNT)];
            if (run->has_ended)
                continue;
            advance_run(&simulation, run);
            ended_count += run->has_ended;
            if (get_random(&simulation, 4) == 0)
                deliver_random_batch(&simulation);
        }
        while (simulation.undelivered_count > 0)
            deliver_random_batch(&simulation);
        if (drain_queue() != 0 || event_count != RANDOM_RUN_COUNT)
            fail_msg("seed %u: %zu events for %d runs", seed, event_count, RANDOM_RUN_COUNT);
        for (size_t i = 0; i < RANDOM_RUN_COUNT; i++)
            if (!has_matching_event(&simulation.runs[i]))
                fail_msg("seed %u: no matching event for run %zu", seed, i);
    }
}

static int reset_output(void **)
{
    event_count = 0;
    lost_replay_count = 0;
    return 0;
}

#define CORRELATOR_TEST(name) cmocka_unit_test_setup(name, reset_output)

RUN_TESTS(CORRELATOR_TEST(test_record_after_launch_completes_call),
          CORRELATOR_TEST(test_record_finds_launch_that_is_still_in_queue),
          CORRELATOR_TEST(test_record_before_call_end_waits_for_later_launches),
          CORRELATOR_TEST(test_record_before_launch_entry_is_not_attributed),
          CORRELATOR_TEST(test_kernels_of_one_call_are_summed_across_buffers),
          CORRELATOR_TEST(test_overlapping_kernels_count_once),
          CORRELATOR_TEST(test_kernel_names_beyond_limit_are_merged),
          CORRELATOR_TEST(test_clock_offset_moves_timestamps_but_not_duration),
          CORRELATOR_TEST(test_canceled_launch_is_not_waited_for),
          CORRELATOR_TEST(test_call_with_only_canceled_launches_has_no_event),
          CORRELATOR_TEST(test_second_record_of_a_launch_does_not_replace_a_missing_one),
          CORRELATOR_TEST(test_oldest_call_expires_at_pending_limit),
          CORRELATOR_TEST(test_launches_are_matched_across_correlation_id_wraparound),
          CORRELATOR_TEST(test_each_graph_launch_is_a_numbered_replay),
          CORRELATOR_TEST(test_each_loop_iteration_in_one_graph_launch_is_a_replay),
          CORRELATOR_TEST(test_replay_does_not_wait_for_untimed_nodes),
          CORRELATOR_TEST(test_nodes_of_untraced_or_incomplete_captures_are_ignored),
          CORRELATOR_TEST(test_graph_update_applies_only_to_later_launches),
          CORRELATOR_TEST(test_graph_update_just_before_correlation_id_wraparound),
          CORRELATOR_TEST(test_graph_update_just_after_correlation_id_wraparound),
          CORRELATOR_TEST(test_graph_update_stays_valid_for_a_full_cycle_of_correlation_ids),
          CORRELATOR_TEST(test_partial_replay_is_dropped_at_exit_with_a_warning),
          CORRELATOR_TEST(test_flush_at_exit_writes_no_partial_time_for_a_call),
          CORRELATOR_TEST(test_untimed_record_warns_only_for_a_traced_graph_node),
          CORRELATOR_TEST(test_times_do_not_depend_on_arrival_order))
