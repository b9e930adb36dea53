/*
 * The process state file: one mapped file for each traced process, from which the command reads the
 * counts and in-flight calls that a process could not write before it died. It contains
 *
 *     struct process_state | struct sweep_profile, only under sweep | a thread_slot for each thread
 *
 * each aligned to a page, so that threads share no cache line. The mapping holds a shared flock on
 * the file, which shows whether the process is alive. Outside a run the state is private memory.
 */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "trace/base/attributes.h"
#include "trace/ipc/recent_kernels.h"
#include "trace/ipc/serialized_call.h"

#define PROCESS_STATE_FILE_PREFIX "process-"

/* Written by one thread, and read by others. */
typedef _Atomic uint64_t slot_counter;

struct thread_slot {
    struct thread_slot *next;
    atomic_bool is_claimed;
    atomic_bool is_in_call; /* `current` is inside the real function */
    atomic_bool is_writing; /* `current` has returned, and its event is being written */
    int32_t tid;
    uint64_t next_call_id; /* the unused ids that this thread has reserved */
    uint64_t end_call_id;
    slot_counter event_count;        /* expected in the trace, excluding state dump events */
    slot_counter call_count;         /* of event_count, the calls */
    slot_counter graph_replay_count; /* of event_count, the graph replays of captured calls */
    slot_counter dropped_count;      /* of event_count, those that LTTng did not take */
    struct serialized_call current;
    slot_counter unrecorded_counts[API_FUNCTION_COUNT]; /* calls that get no event */
};

struct process_state {
    uint32_t api_checksum; /* 0 until the other fields are set */
    int32_t pid;
    uint64_t process_id; /* unique in the run; allocated like a call id */
    _Atomic uint32_t slot_count;
    atomic_bool has_final_count; /* the process has written its totals to the trace */
    atomic_bool has_exited;      /* by exit or _exit, not by a signal or exec */
    bool has_sweep_profile;
    int32_t rank;
    /* 1 + the recording generation that the GPU collector has handled; 0 without a collector. */
    _Atomic uint32_t collector_generation;
    struct recent_kernels recent_kernels; /* only under --keep-last */
};

enum { PROCESS_STATE_HEADER_SIZE = 4096 };

static_assert(sizeof(struct process_state) <= PROCESS_STATE_HEADER_SIZE);

struct event_totals {
    uint64_t event_count;
    uint64_t call_count;
    uint64_t graph_replay_count;
    uint64_t dropped_count;
    uint64_t unrecorded_counts[API_FUNCTION_COUNT];
};

extern struct process_state *own_process_state;
extern THREAD_LOCAL struct thread_slot *own_thread_slot;

/*
 * Sets own_process_state. on_slot_error gets the errno whenever a slot cannot be put in the file.
 */
void process_state_open(void (*on_slot_error)(int error));
/* Call in the child of a fork, which must not write to its parent's file. */
void process_state_detach(void);
/* Returns nullptr unless the calling process has its own profile. Async-signal-safe. */
struct sweep_profile *process_state_get_sweep_profile(void);
/* Returns the file offset of a slot. */
off_t process_state_get_slot_offset(const struct process_state *state, uint32_t slot_index);
void process_state_sum_totals(struct event_totals *totals);
void event_totals_add_slot(struct event_totals *totals, const struct thread_slot *slot);

/* The slow paths of process_state_get_slot and thread_slot_allocate_call_id. Neither fails. */
struct thread_slot *process_state_claim_slot(void);
void thread_slot_reserve_call_ids(struct thread_slot *slot);

static inline struct thread_slot *process_state_get_slot(void)
{
    return own_thread_slot ? own_thread_slot : process_state_claim_slot();
}

static inline uint64_t thread_slot_allocate_call_id(struct thread_slot *slot)
{
    if (slot->next_call_id == slot->end_call_id)
        thread_slot_reserve_call_ids(slot);
    return slot->next_call_id++;
}

/* Whether the process's GPU collector, if it has one, has handled that recording generation. */
static inline bool process_state_is_synchronized(const struct process_state *state,
                                                 uint32_t generation)
{
    uint32_t collector_generation = state->collector_generation;
    return collector_generation == 0 || collector_generation == generation + 1;
}

/* Needs no atomic read-modify-write, because only the slot's thread writes the counter. */
static inline void slot_counter_increment(slot_counter *counter)
{
    uint64_t value = atomic_load_explicit(counter, memory_order_relaxed);
    atomic_store_explicit(counter, value + 1, memory_order_relaxed);
}
