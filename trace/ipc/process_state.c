/* Creates this process's state file, and gives each thread a slot in it. */
#include "trace/ipc/process_state.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "trace/base/clock.h"
#include "trace/base/errno_guard.h"
#include "trace/config/environment.h"
#include "trace/config/settings.h"
#include "trace/ipc/control_block.h"
#include "trace/ipc/sweep_profile.h"

enum {
    CALL_ID_BLOCK_SIZE = 1024,
    MAPPING_ALIGNMENT = 4096,
    THREAD_SLOT_SIZE = roundup(sizeof(struct thread_slot), MAPPING_ALIGNMENT),
    SWEEP_PROFILE_SIZE = roundup(sizeof(struct sweep_profile), MAPPING_ALIGNMENT),
};

struct process_state *own_process_state;
THREAD_LOCAL struct thread_slot *own_thread_slot;

static struct thread_slot *_Atomic slot_list;
static char file_path[PATH_MAX]; /* empty if the state is private memory */
static pthread_key_t slot_key;
static void (*report_slot_error)(int error);
static _Atomic uint64_t private_next_call_id;
static _Atomic uint64_t *next_call_id;

/* Returns the size of all that precedes the thread slots. */
static size_t get_prefix_size(bool has_sweep_profile)
{
    return PROCESS_STATE_HEADER_SIZE + (has_sweep_profile ? SWEEP_PROFILE_SIZE : 0);
}

off_t process_state_get_slot_offset(const struct process_state *state, uint32_t slot_index)
{
    return (off_t)get_prefix_size(state->has_sweep_profile) + (off_t)slot_index * THREAD_SLOT_SIZE;
}

static void *map_private(void *address, size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0);
    void *mapping = mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    return mapping == MAP_FAILED ? nullptr : mapping;
}

/* Closes fd. Allocates the blocks now, because a full disk would later cause SIGBUS. */
static void *map_shared(int fd, off_t offset, size_t size)
{
    if (fd < 0)
        return nullptr;
    void *mapping = MAP_FAILED;
    int error = posix_fallocate(fd, offset, (off_t)size);
    if (!error)
        mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
    close(fd);
    errno = error ? error : errno;
    return mapping == MAP_FAILED ? nullptr : mapping;
}

static struct process_state *create_state_file(void)
{
    bool has_sweep_profile = get_setting_variable(SWEEP_MODE_VARIABLE);
    snprintf(file_path, sizeof file_path, "%s/" PROCESS_STATE_FILE_PREFIX "XXXXXX",
             get_run_directory());
    int fd = mkostemp(file_path, O_CLOEXEC);
    if (fd >= 0)
        flock(fd, LOCK_SH);
    struct process_state *state = map_shared(fd, 0, get_prefix_size(has_sweep_profile));
    if (state)
        state->has_sweep_profile = has_sweep_profile;
    /* After ENOENT the run has ended, and the command has warned that this process outlived it. */
    else if (errno != ENOENT)
        fprintf(stderr,
                "blastrace: process %d cannot write to %s (%s), so its calls may be missing.\n",
                getpid(), get_run_directory(), strerror(errno));
    return state;
}

static void release_slot(void *slot)
{
    own_thread_slot = nullptr;
    ((struct thread_slot *)slot)->is_claimed = false;
}

void process_state_open(void (*on_slot_error)(int error))
{
    static struct process_state private_state;
    report_slot_error = on_slot_error;
    if (!own_process_state)
        pthread_key_create(&slot_key, release_slot);
    struct process_state *state = get_run_directory() ? create_state_file() : nullptr;
    if (!state) {
        file_path[0] = '\0';
        state = memset(&private_state, 0, sizeof private_state);
    }
    /*
     * Call ids must not repeat after an exec or under a reused pid. In a run they come from the
     * control block. Otherwise they start from the clock, which advances faster than any process
     * can make calls.
     */
    private_next_call_id = clock_get_ns() / 8;
    next_call_id = control_block_get() ? &control_block_get()->next_call_id : &private_next_call_id;
    state->pid = getpid();
    state->rank = settings.rank.index;
    state->process_id = atomic_fetch_add(next_call_id, 1);
    state->api_checksum = api_checksum;
    own_process_state = state;
}

void process_state_detach(void)
{
    /* Replaced rather than unmapped: the fork may be inside a call, which writes on return. */
    for (struct thread_slot *slot = slot_list, *next; slot; slot = next) {
        next = slot->next;
        map_private(slot, THREAD_SLOT_SIZE);
    }
    if (file_path[0])
        map_private(own_process_state, get_prefix_size(own_process_state->has_sweep_profile));
    slot_list = nullptr;
    file_path[0] = '\0';
    own_thread_slot = nullptr;
}

struct sweep_profile *process_state_get_sweep_profile(void)
{
    /* A child that was created without the fork handlers still maps its parent's file. */
    struct process_state *state = own_process_state;
    if (!state || !state->has_sweep_profile || state->pid != getpid())
        return nullptr;
    return (struct sweep_profile *)((char *)state + PROCESS_STATE_HEADER_SIZE);
}

static struct thread_slot *add_slot(void)
{
    static struct thread_slot out_of_memory_slot;
    struct thread_slot *slot = nullptr;
    if (file_path[0]) {
        off_t offset =
            process_state_get_slot_offset(own_process_state, own_process_state->slot_count++);
        slot = map_shared(open(file_path, O_RDWR | O_CLOEXEC), offset, THREAD_SLOT_SIZE);
        if (!slot)
            report_slot_error(errno);
    }
    if (!slot && !(slot = map_private(nullptr, THREAD_SLOT_SIZE)))
        return &out_of_memory_slot;
    slot->is_claimed = true;
    slot->next = slot_list;
    while (!atomic_compare_exchange_weak(&slot_list, &slot->next, slot))
        continue;
    return slot;
}

struct thread_slot *process_state_claim_slot(void)
{
    PRESERVE_ERRNO();
    DISABLE_CANCELLATION();
    struct thread_slot *slot = slot_list;
    while (slot && atomic_exchange(&slot->is_claimed, true))
        slot = slot->next;
    if (!slot)
        slot = add_slot();
    slot->tid = gettid();
    pthread_setspecific(slot_key, slot);
    return own_thread_slot = slot;
}

void thread_slot_reserve_call_ids(struct thread_slot *slot)
{
    slot->next_call_id = atomic_fetch_add(next_call_id, CALL_ID_BLOCK_SIZE);
    slot->end_call_id = slot->next_call_id + CALL_ID_BLOCK_SIZE;
}

void event_totals_add_slot(struct event_totals *totals, const struct thread_slot *slot)
{
    totals->event_count += slot->event_count;
    totals->call_count += slot->call_count;
    totals->graph_replay_count += slot->graph_replay_count;
    totals->dropped_count += slot->dropped_count;
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id++)
        totals->unrecorded_counts[id] +=
            atomic_load_explicit(&slot->unrecorded_counts[id], memory_order_relaxed);
}

void process_state_sum_totals(struct event_totals *totals)
{
    memset(totals, 0, sizeof *totals);
    for (const struct thread_slot *slot = slot_list; slot; slot = slot->next)
        event_totals_add_slot(totals, slot);
}
