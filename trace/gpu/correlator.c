/* Joins CUPTI activity records to calls and graph replays. */
#include "trace/gpu/correlator.h"

#include <pthread.h>
#include <stdlib.h>

#include "trace/gpu/graph_nodes.h"
#include "trace/gpu/launch_queue.h"
#include "trace/gpu/uthash_config.h"

/*
 * Far more than a GPU can queue. Beyond it the oldest run is dropped: a run whose record CUPTI lost
 * would otherwise stay pending forever.
 */
enum { MAX_PENDING_RUNS = 1 << 16 };

struct run_key {
    uint64_t call_id;
    uint64_t graph_launch_id; /* the correlation id of cuGraphLaunch; 0 outside a graph */
};

/* One execution of a call, either direct or as a graph replay, whose event is not written yet. */
struct pending_run {
    struct run_key key;
    struct time_event event;
    size_t activity_capacity;
    size_t missing_count; /* of activity records */
    bool has_ended;       /* the call has returned, so no more launches will be added */
    bool is_dirty;        /* changed in this batch, and so in the list dirty_runs */
    struct pending_run *next_dirty;
    struct launch_record *launches;
    UT_hash_handle hh;
};

/* One driver API call that enqueued a kernel, memcpy or memset. */
struct launch_record {
    uint32_t correlation_id;
    bool is_pending;
    struct pending_run *run;
    struct launch_record *next;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pending_run *runs;
static struct launch_record *launches;
static struct pending_run *dirty_runs;

static void remove_run(struct pending_run *run)
{
    for (struct launch_record *launch = run->launches, *next; launch; launch = next) {
        next = launch->next;
        HASH_DEL(launches, launch);
        free(launch);
    }
    HASH_DEL(runs, run);
    free(run->event.activities);
    free(run);
}

static struct pending_run *find_run(struct run_key key)
{
    struct pending_run *run = nullptr;
    HASH_FIND(hh, runs, &key, sizeof key, run);
    return run;
}

static struct pending_run *add_run(struct run_key key)
{
    struct pending_run *run = calloc(1, sizeof *run);
    if (run) {
        run->key = key;
        run->event = (struct time_event){.call_id = key.call_id, .method = GPU_METHOD_KERNELS};
        HASH_ADD(hh, runs, key, sizeof key, run);
    }
    return run;
}

static void mark_dirty(struct pending_run *run)
{
    if (!run->is_dirty) {
        run->next_dirty = dirty_runs;
        dirty_runs = run;
    }
    run->is_dirty = true;
}

static void add_launch(uint64_t call_id, uint32_t correlation_id)
{
    struct pending_run *run = find_run((struct run_key){call_id, 0});
    run = run ? run : add_run((struct run_key){call_id, 0});
    struct launch_record *launch = run ? malloc(sizeof *launch) : nullptr;
    if (run)
        run->missing_count++;
    if (!launch)
        return;
    *launch = (struct launch_record){
        .correlation_id = correlation_id, .is_pending = true, .run = run, .next = run->launches};
    run->launches = launch;
    HASH_ADD(hh, launches, correlation_id, sizeof correlation_id, launch);
}

/* Marks the launch as no longer pending. Returns its run, or nullptr if no traced call made it. */
static struct pending_run *resolve_launch(uint32_t correlation_id)
{
    struct launch_record *launch = nullptr;
    HASH_FIND(hh, launches, &correlation_id, sizeof correlation_id, launch);
    if (!launch)
        return nullptr;
    launch->run->missing_count -= launch->is_pending;
    launch->is_pending = false;
    mark_dirty(launch->run);
    return launch->run;
}

static void handle_queue_entry(const struct launch_queue_entry *entry)
{
    struct pending_run *run = nullptr;
    if (entry->kind == QUEUE_LAUNCH) {
        add_launch(entry->call_id, entry->value);
    } else if (entry->kind == QUEUE_LAUNCH_CANCELED) {
        resolve_launch(entry->value);
    } else if (entry->kind != QUEUE_CALL_END) {
        graph_nodes_handle_entry(entry);
    } else if ((run = find_run((struct run_key){entry->call_id, 0}))) {
        run->event.stream = entry->value;
        run->has_ended = true;
        mark_dirty(run);
    }
}

/*
 * Moves a complete replay to a unique key. One graph launch can run the same call again, in a loop
 * or a child graph, and the next replay needs the original key.
 */
static void rekey_complete_replay(struct pending_run *run)
{
    HASH_DEL(runs, run);
    run->key.graph_launch_id |= (uint64_t)run->event.replay_number << 32;
    HASH_ADD(hh, runs, key, sizeof run->key, run);
}

/*
 * Counts the activity toward its graph replay, which it creates on the first record. Returns
 * nullptr if the node was not captured from a traced call.
 */
static struct pending_run *resolve_graph_node(const struct gpu_activity *activity)
{
    struct captured_call *captured =
        graph_nodes_find_call(activity->graph_node_id, activity->correlation_id);
    if (!captured)
        return nullptr;
    struct run_key key = {captured->call_id, activity->correlation_id};
    struct pending_run *run = find_run(key);
    if (run && run->missing_count == 0) {
        rekey_complete_replay(run);
        run = nullptr;
    }
    if (!run && (run = add_run(key))) {
        run->event.stream = captured->stream;
        run->event.replay_number = ++captured->replay_count;
        run->missing_count = captured->node_count;
        run->has_ended = true;
    }
    if (run) {
        run->missing_count--;
        mark_dirty(run);
    }
    return run;
}

void correlator_begin_batch(void)
{
    pthread_mutex_lock(&lock);
    launch_queue_drain(handle_queue_entry);
}

void correlator_add_activity(const struct gpu_activity *activity, uint64_t clock_offset_ns)
{
    struct pending_run *run = activity->graph_node_id ? resolve_graph_node(activity)
                                                      : resolve_launch(activity->correlation_id);
    if (!run)
        return; /* not launched by a traced call */
    if (run->event.activity_count == run->activity_capacity) {
        size_t capacity = run->activity_capacity * 2 + 1;
        struct gpu_activity *activities =
            reallocarray(run->event.activities, capacity, sizeof *activities);
        if (!activities) {
            /* The run never completes: no time is better than a partial one. */
            run->missing_count = SIZE_MAX / 2;
            return;
        }
        run->event.activities = activities;
        run->activity_capacity = capacity;
    }
    run->event.activities[run->event.activity_count++] = *activity;
    run->event.clock_offset_ns = clock_offset_ns;
}

void correlator_add_untimed_activity(const struct gpu_activity *activity)
{
    if (activity->graph_node_id &&
        graph_nodes_find_call(activity->graph_node_id, activity->correlation_id))
        time_event_warn_lost_replay();
}

static void drop_run(struct pending_run *run)
{
    if (run->event.replay_number)
        time_event_warn_lost_replay();
    remove_run(run);
}

void correlator_drop_pending_replays(void)
{
    for (struct pending_run *run = runs, *next; run; run = next) {
        next = run->hh.next;
        if (run->event.replay_number)
            drop_run(run);
    }
}

size_t correlator_end_batch(void)
{
    /* Reverse the list, so that events are written in the order in which the runs changed. */
    struct pending_run *in_order = nullptr;
    for (struct pending_run *next; dirty_runs; dirty_runs = next) {
        next = dirty_runs->next_dirty;
        dirty_runs->next_dirty = in_order;
        in_order = dirty_runs;
    }
    for (struct pending_run *run = in_order, *next; run; run = next) {
        next = run->next_dirty;
        run->is_dirty = false;
        if (run->missing_count == 0 && run->has_ended && run->event.activity_count > 0)
            time_event_write(&run->event);
        if (run->missing_count == 0 && (run->has_ended || run->event.activity_count == 0))
            remove_run(run);
    }
    while (HASH_COUNT(runs) > MAX_PENDING_RUNS)
        drop_run(runs);
    size_t pending_count = HASH_COUNT(runs);
    pthread_mutex_unlock(&lock);
    return pending_count;
}
