/*
 * Handles what entries.S cannot: a function's first call, and functions with no public prototype.
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "inject/injector.h"
#include "interpose/dispatch.h"
#include "interpose/fault/sweep_profiler.h"
#include "interpose/lifecycle.h"
#include "interpose/resolve/bypass_audit.h"
#include "interpose/resolve/library_instances.h"
#include "trace/config/environment.h"
#include "trace/cuda/legacy_error.h"
#include "trace/events/accounting.h"
#include "trace/events/module_cache.h"
#include "trace/ipc/message.h"
#include "trace/loader/dlerror_guard.h"
#include "trace/numerics/numerics.h"
#include "trace/recorder_setup.h"

enum { EXIT_UNDEFINED_SYMBOL = 127 };

/* Generated. nullptr for a function with no public prototype. */
extern void *const wrappers[API_FUNCTION_COUNT];
/* In entries.S: saves the argument registers, and calls slow_path_get_target. */
extern char slow_path_trampoline[];

/* Exits as the dynamic loader would have without the preload. */
[[noreturn]] static void exit_on_undefined_symbol(const struct api_function *function,
                                                  unsigned instance)
{
    if (library_instance_is_standin(function->library, instance)) {
        fprintf(stderr, "blastrace: the stand-in has no %s.\n", function->name);
        message_send_text(MESSAGE_STANDIN_UNSUPPORTED, function->name);
    } else {
        fprintf(stderr, "%s: symbol lookup error: undefined symbol: %s, version %s\n",
                program_invocation_name, function->name,
                api_sonames[function->library][instance % API_RELEASE_COUNT]);
    }
    _exit(EXIT_UNDEFINED_SYMBOL);
}

/* Whether the wrapper must run even while no session takes the function's events. */
static bool is_always_wrapped(const struct dispatch_entry *entry)
{
    /* cuSOLVER tail-calls cuBLAS, and only call_depth then shows that the call is nested. */
    bool tracks_depth = entry->function->library == LIBRARY_CUSOLVER;
    /* While recording is paused, a call may still be captured into a CUDA graph. */
    bool may_be_captured = get_run_directory() && api_uses_gpu(entry->function);
    return entry->needs_all_steps || tracks_depth || may_be_captured;
}

/* The caller holds the resolver lock, and has set function, real_api and policy. */
static void enable_entry(struct dispatch_entry *entry)
{
    static const int always_enabled = 1;
    const struct api_function *function = entry->function;
    entry->wrapper = wrappers[function->id] ? wrappers[function->id] : slow_path_trampoline;
    entry->skipped_depth_mask = entry->policy.nested_mode == CALL_FORWARD ? ~0U : 0;
    entry->is_fault_candidate =
        sweep_profiler_is_enabled() || injector_is_fault_candidate(function);
    entry->checks_numerics = numerics_should_check(function);
    entry->is_legacy = legacy_error_needs_tracking(function);
    entry->needs_inputs =
        entry->policy.has_filter || sweep_profiler_is_enabled() || injector_needs_inputs(function);
    entry->needs_all_steps = entry->is_fault_candidate || entry->checks_numerics ||
                             entry->is_legacy || entry->needs_inputs;
    /* Last, because it publishes the entry to other threads. */
    entry->enabled_flag = is_always_wrapped(entry) ? &always_enabled : entry->policy.enabled_flag;
}

static void bind_entry(struct dispatch_entry *entry)
{
    size_t index = entry - &dispatch_table[0][0];
    const struct api_function *function = &api_functions[index / MAX_LIBRARY_INSTANCES];
    unsigned instance = index % MAX_LIBRARY_INSTANCES;

    lifecycle_initialize();
    struct real_api *real_api = library_instances_bind(function->library, instance);
    void *real_function = real_api->functions[function->id];
    if (!real_function)
        exit_on_undefined_symbol(function, instance);
    struct recording_policy policy = recorder_prepare_function(function);
    bypass_audit_scan_new_objects();
    sweep_profiler_open();

    resolver_lock();
    if (!entry->enabled_flag) {
        entry->function = function;
        entry->real_api = real_api;
        entry->real_function = real_function;
        entry->policy = policy;
        enable_entry(entry);
    }
    resolver_unlock();
}

/* Returns the address that entries.S jumps to, with the caller's arguments restored. */
void *slow_path_get_target(struct dispatch_entry *entry, uintptr_t site)
{
    if (!entry->enabled_flag) {
        PRESERVE_DLERROR();
        bind_entry(entry);
    }
    if (entry->wrapper != slow_path_trampoline) {
        current_dispatch_entry = entry;
        return entry->wrapper;
    }
    /* With no prototype the call cannot be wrapped, so it is only counted. */
    if (call_depth == 0 && policy_is_enabled(&entry->policy) &&
        !module_cache_lookup(site)->is_nvidia_library)
        accounting_count_call(entry->function);
    return entry->real_function;
}
