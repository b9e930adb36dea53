/* Reads the state files of a run's processes. */
#include "tools/launch/process_states.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "trace/base/clock.h"

#define EXIT_TIMEOUT_NS (2 * NS_PER_SECOND)
/* In a running process, a more recent call is expected to return. */
#define MIN_HUNG_CALL_NS NS_PER_SECOND

enum state_read_mode {
    READ_EXITED,
    READ_LEFT_RUNNING, /* the run is over, but the process is not */
    READ_PROVISIONAL,  /* the file will be read again */
};

static void free_summary(void *summary)
{
    g_array_unref(((struct process_summary *)summary)->unfinished_calls);
    g_free(summary);
}

void process_states_init(struct process_states *states)
{
    *states = (struct process_states){.summaries = g_ptr_array_new_with_free_func(free_summary)};
}

void process_states_clear(struct process_states *states)
{
    g_ptr_array_unref(states->summaries);
}

/* Returns the paths of the state files. */
static GStrv list_state_files(const char *run_directory)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autoptr(GDir) entries = g_dir_open(run_directory, 0, nullptr);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_prefix(name, PROCESS_STATE_FILE_PREFIX))
            g_ptr_array_add(paths, g_build_filename(run_directory, name, nullptr));
    g_ptr_array_add(paths, nullptr);
    return (GStrv)g_ptr_array_steal(paths, nullptr);
}

static bool read_state(int fd, struct process_state *state)
{
    return pread(fd, state, sizeof *state, 0) == sizeof *state;
}

static bool read_slot(int fd, const struct process_state *state, uint32_t slot_index,
                      struct thread_slot *slot)
{
    return slot_index < state->slot_count &&
           pread(fd, slot, sizeof *slot, process_state_get_slot_offset(state, slot_index)) ==
               sizeof *slot;
}

/* A live process holds a shared lock on its file. */
static bool is_process_alive(int fd)
{
    return flock(fd, LOCK_EX | LOCK_NB) != 0;
}

static bool add_unfinished_call(struct process_summary *summary, const struct thread_slot *slot)
{
    struct call call;
    if (!call_deserialize(&call, &slot->current, sizeof slot->current))
        return false;
    call.status = STATUS_NEVER_RETURNED;
    call.host_ns = 0;
    call_reset_derived_fields(&call);
    call.unread_mask &= slot->current.call.unread_mask;
    g_array_append_val(summary->unfinished_calls, call);
    return true;
}

static bool has_unfinished_call(const struct thread_slot *slot, bool is_running)
{
    uint64_t start_ns = slot->current.call.start_ns;
    return slot->is_in_call &&
           (!is_running || (start_ns && start_ns + MIN_HUNG_CALL_NS < clock_get_ns()));
}

static void add_slot(struct process_states *states, struct process_summary *summary,
                     struct thread_slot *slot, enum state_read_mode mode)
{
    if (has_unfinished_call(slot, summary->is_running)) {
        /* The command will write the call's event, which the process has not counted. */
        if (add_unfinished_call(summary, slot) && mode != READ_PROVISIONAL) {
            slot->event_count++;
            slot->call_count++;
        }
    } else if (slot->is_writing && !summary->is_running && states->keeps_partial_writes) {
        states->has_partial_write |= add_unfinished_call(summary, slot);
    }
    event_totals_add_slot(&summary->totals, slot);
    event_totals_add_slot(&states->totals, slot);
}

static void add_process(struct process_states *states, int fd, enum state_read_mode mode)
{
    struct process_state state = {};
    if (!read_state(fd, &state) || state.api_checksum != api_checksum) {
        states->incompatible_count += state.api_checksum != 0;
        return;
    }
    states->process_count++;
    struct process_summary *summary = g_new0(struct process_summary, 1);
    summary->state = state;
    summary->unfinished_calls = g_array_new(FALSE, FALSE, sizeof(struct call));
    summary->is_running = mode != READ_EXITED;
    g_autofree struct thread_slot *slot = g_new(struct thread_slot, 1);
    for (uint32_t i = 0; read_slot(fd, &state, i, slot); i++)
        add_slot(states, summary, slot, mode);
    if (!state.has_final_count || summary->unfinished_calls->len > 0)
        g_ptr_array_add(states->summaries, summary);
    else
        free_summary(summary);
}

/* Returns the number of processes that are still running. */
static uint64_t collect_states(struct process_states *states, const char *run_directory,
                               bool includes_running)
{
    uint64_t running_count = 0;
    g_auto(GStrv) paths = list_state_files(run_directory);
    for (char **path = paths; *path; path++) {
        int fd = open(*path, O_RDWR | O_CLOEXEC);
        if (fd < 0)
            continue;
        /* A process locks its file before it extends it, so an empty file may not be locked yet. */
        bool is_empty = lseek(fd, 0, SEEK_END) <= 0;
        bool is_running = !is_empty && is_process_alive(fd);
        running_count += is_running;
        if (includes_running || (!is_empty && !is_running)) {
            add_process(states, fd, is_running ? READ_LEFT_RUNNING : READ_EXITED);
            unlink(*path);
        }
        close(fd);
    }
    return running_count;
}

void process_states_collect_exited(struct process_states *states, const char *run_directory)
{
    collect_states(states, run_directory, false);
}

void process_states_collect_all(struct process_states *states, const char *run_directory,
                                bool waits_for_exit)
{
    uint64_t deadline_ns = clock_get_ns() + EXIT_TIMEOUT_NS;
    while (waits_for_exit && collect_states(states, run_directory, false) > 0 &&
           clock_get_ns() < deadline_ns)
        clock_sleep_ns(10 * NS_PER_MS);
    states->running_count = collect_states(states, run_directory, true);
}

struct process_states process_states_copy_with_running(const struct process_states *states,
                                                       const char *run_directory)
{
    struct process_states copy = *states;
    copy.summaries = g_ptr_array_new_with_free_func(free_summary);
    g_auto(GStrv) paths = list_state_files(run_directory);
    for (char **path = paths; *path; path++) {
        int fd = open(*path, O_RDONLY | O_CLOEXEC);
        if (fd >= 0) {
            add_process(&copy, fd, READ_PROVISIONAL);
            close(fd);
        }
    }
    return copy;
}

static bool is_process_synchronized(int fd, uint32_t generation, bool requires_idle)
{
    struct process_state state;
    if (!read_state(fd, &state) || !is_process_alive(fd))
        return true;
    g_autofree struct thread_slot *slot = g_new(struct thread_slot, 1);
    for (uint32_t i = 0; requires_idle && read_slot(fd, &state, i, slot); i++)
        if (slot->is_in_call || slot->is_writing)
            return false;
    return process_state_is_synchronized(&state, generation);
}

bool process_states_are_synchronized(const char *run_directory, uint32_t generation,
                                     bool requires_idle)
{
    bool are_synchronized = true;
    g_auto(GStrv) paths = list_state_files(run_directory);
    for (char **path = paths; are_synchronized && *path; path++) {
        int fd = open(*path, O_RDWR | O_CLOEXEC);
        if (fd >= 0) {
            are_synchronized = is_process_synchronized(fd, generation, requires_idle);
            close(fd);
        }
    }
    return are_synchronized;
}

uint64_t process_states_count_unrecorded_calls(const struct process_states *states)
{
    uint64_t call_count = 0;
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id++)
        call_count += states->totals.unrecorded_counts[id];
    return call_count;
}

void process_states_visit_sweep_profiles(const char *run_directory,
                                         void (*visit)(const struct process_state *state,
                                                       const struct sweep_profile *profile,
                                                       void *context),
                                         void *context)
{
    g_auto(GStrv) paths = list_state_files(run_directory);
    for (char **path = paths; *path; path++) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(*path, FALSE, nullptr);
        if (!file || g_mapped_file_get_length(file) <
                         PROCESS_STATE_HEADER_SIZE + sizeof(struct sweep_profile))
            continue;
        const char *contents = g_mapped_file_get_contents(file);
        const struct process_state *state = (const void *)contents;
        if (state->api_checksum == api_checksum && state->has_sweep_profile)
            visit(state, (const void *)(contents + PROCESS_STATE_HEADER_SIZE), context);
    }
}
