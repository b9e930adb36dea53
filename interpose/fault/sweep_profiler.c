/* Counts a process's calls by site, and tracks what happens after the injected fault. */
#include "interpose/fault/sweep_profiler.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inject/output_taint.h"
#include "interpose/fault/call_stack.h"
#include "interpose/fault/exit_monitor.h"
#include "interpose/fault/output_redirect.h"
#include "trace/base/errno_guard.h"
#include "trace/base/string_prefix.h"
#include "trace/config/environment.h"
#include "trace/config/settings.h"
#include "trace/cuda/inspect.h"
#include "trace/events/warnings.h"
#include "trace/ipc/process_state.h"
#include "trace/ipc/sweep_profile.h"
#include "trace/loader/loaded_objects.h"

enum { SITE_INDEX_CAPACITY = 4 * MAX_PROFILE_SITES };

enum sweep_mode sweep_mode;

/* Guards all state below. Never held while waiting for the dynamic loader. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sweep_profile *profile;
static bool is_opened;
static struct output_taint taint;
/* Maps stack hashes to sites. Stacks that differ only past the resolved frames share a site. */
static struct site_index_entry {
    uint64_t hash;
    struct site_profile *site;
} site_index[SITE_INDEX_CAPACITY];
static size_t site_index_count;

static void reset_after_fork(void)
{
    pthread_mutex_init(&lock, nullptr);
    profile = nullptr;
    is_opened = false;
    taint = (struct output_taint){};
    if (site_index_count > 0)
        memset(site_index, 0, sizeof site_index);
    site_index_count = 0;
}

void sweep_profiler_read_mode(void)
{
    const char *mode = get_run_directory() ? get_setting_variable(SWEEP_MODE_VARIABLE) : nullptr;
    if (!mode)
        return;
    sweep_mode =
        strcmp(mode, SWEEP_MODE_CONTROL_VALUE) == 0 ? SWEEP_MODE_CONTROL : SWEEP_MODE_PROFILE;
    pthread_atfork(nullptr, nullptr, reset_after_fork);
}

static void read_command_line(char *command, size_t capacity)
{
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): /proc does not block */
    ssize_t length = read(fd, command, capacity - 1);
    close(fd);
    for (ssize_t i = 0; i < length - 1; i++)
        if (command[i] == '\0')
            command[i] = ' ';
}

static bool is_interpreter(const struct loaded_object *object, void *)
{
    return dynamic_find_symbol(object->dynamic, "Py_Initialize") ||
           dynamic_find_symbol(object->dynamic, "JNI_CreateJavaVM") ||
           starts_with(object->soname, "libjulia") || starts_with(object->soname, "libR.so");
}

void sweep_profiler_open(void)
{
    if (!sweep_profiler_is_enabled())
        return;
    bool is_interpreted = loaded_objects_search(is_interpreter, nullptr);
    pthread_mutex_lock(&lock);
    if (!is_opened && (profile = process_state_get_sweep_profile())) {
        profile->is_interpreted = is_interpreted;
        profile->fault_site_index = -1;
        read_command_line(profile->command, sizeof profile->command);
        output_redirect_start(own_process_state->process_id);
        exit_monitor_start();
    } else if (!is_opened) {
        trace_warning_report("A process could not write to %s, so the sweep has no profile of it.",
                             get_run_directory());
    }
    is_opened = true;
    pthread_mutex_unlock(&lock);
}

static int find_or_add_module(const char *path)
{
    for (uint32_t i = 0; i < profile->module_count; i++)
        if (strcmp(profile->module_paths[i], path) == 0)
            return (int)i;
    if (profile->module_count == MAX_PROFILE_MODULES)
        return -1;
    stpcpy(profile->module_paths[profile->module_count], path);
    return (int)profile->module_count++;
}

static struct site_profile *find_or_add_site(const struct api_function *function,
                                             const struct site_frames *frames)
{
    struct site_profile site = {.function_id = function->id, .frame_count = frames->count};
    for (uint32_t i = 0; i < frames->count; i++) {
        int module_index = find_or_add_module(frames->items[i].path);
        if (module_index < 0)
            return nullptr;
        site.module_indexes[i] = module_index;
        site.offsets[i] = frames->items[i].offset;
    }
    for (struct site_profile *existing = profile->sites;
         existing < profile->sites + profile->site_count; existing++)
        if (existing->function_id == site.function_id &&
            memcmp(existing->offsets, site.offsets, sizeof site.offsets) == 0 &&
            memcmp(existing->module_indexes, site.module_indexes, sizeof site.module_indexes) == 0)
            return existing;
    if (profile->site_count == MAX_PROFILE_SITES)
        return nullptr;
    profile->sites[profile->site_count] = site;
    return &profile->sites[profile->site_count++];
}

static struct site_index_entry *find_index_entry(uint64_t hash)
{
    size_t position = hash % SITE_INDEX_CAPACITY;
    while (site_index[position].hash && site_index[position].hash != hash)
        position = (position + 1) % SITE_INDEX_CAPACITY;
    return &site_index[position];
}

/* Returns with the lock held. Returns nullptr if the profile is full. */
static struct site_profile *lock_and_find_site(const struct call *call)
{
    struct call_stack stack = call_stack_capture(call);
    uint64_t hash = call_stack_hash(&stack, call->function->id) | UINT64_C(1) << 63;
    pthread_mutex_lock(&lock);
    if (find_index_entry(hash)->hash)
        return find_index_entry(hash)->site;
    pthread_mutex_unlock(&lock);

    PRESERVE_ERRNO();
    DISABLE_CANCELLATION();
    struct site_frames *frames = malloc(sizeof *frames);
    if (frames)
        call_stack_resolve_frames(&stack, frames);
    pthread_mutex_lock(&lock);
    struct site_profile *site = frames ? find_or_add_site(call->function, frames) : nullptr;
    free(frames);
    profile->is_full |= !site;
    if (site_index_count < SITE_INDEX_CAPACITY / 2) {
        *find_index_entry(hash) = (struct site_index_entry){hash, site};
        site_index_count++;
    }
    return site;
}

void sweep_profiler_begin_call(struct profiled_call *profiled, const struct call *call,
                               const struct fault_decision *decision)
{
    *profiled = (struct profiled_call){};
    if (!profile)
        return;
    struct site_profile *site = profiled->site = lock_and_find_site(call);
    if (site) {
        profiled->call_number = ++site->call_count;
        site->post_fault_call_count += profile->fault_site_index >= 0;
    }
    if (!decision->status)
        output_taint_before_call(&taint, call);
    pthread_mutex_unlock(&lock);
}

void sweep_profiler_end_call(const struct profiled_call *profiled, struct call *call,
                             const struct fault_decision *decision, const struct real_api *real_api)
{
    struct site_profile *site = profiled->site;
    if (!site)
        return;
    bool is_selected = !settings.has_only || selector_matches(&settings.only, call, nullptr);
    bool is_eligible = is_selected && call->status == 0;
    pthread_mutex_lock(&lock);
    if (is_selected && !is_eligible)
        site->last_failure_status = call->status;
    if (is_eligible && !site->first_eligible_call) {
        site->first_eligible_call = profiled->call_number;
        site->has_dev_info = call_get_address(call, KEY_DEV_INFO) && inspect_has_work(call);
    }
    if (is_eligible && profiled->call_number <= MAX_TRACKED_CALLS)
        site->eligible_call_bitmap[(profiled->call_number - 1) / 64] |=
            UINT64_C(1) << (profiled->call_number - 1) % 64;
    if (call->injected && profile->fault_site_index < 0) {
        profile->fault_site_index = (int32_t)(site - profile->sites);
        output_taint_init(&taint, call);
        exit_monitor_install_signal_handlers();
    } else if (!decision->status) {
        site->consumed_tainted_output |= output_taint_after_call(&taint, call, real_api);
    }
    pthread_mutex_unlock(&lock);
}
