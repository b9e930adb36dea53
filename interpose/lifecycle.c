/* The preload's work at process startup, fork and exit. */
#include "interpose/lifecycle.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "inject/injector.h"
#include "interpose/dispatch.h"
#include "interpose/fault/call_stack.h"
#include "interpose/fault/fault_report.h"
#include "interpose/fault/sweep_profiler.h"
#include "interpose/resolve/bypass_audit.h"
#include "interpose/resolve/library_instances.h"
#include "trace/base/attributes.h"
#include "trace/base/errno_guard.h"
#include "trace/config/environment.h"
#include "trace/config/settings.h"
#include "trace/ipc/message_payloads.h"
#include "trace/lttng/descriptors.h"
#include "trace/lttng/ust_loader.h"
#include "trace/recorder_setup.h"

enum { EXIT_INVALID_SETTING = 125 };

static atomic_bool is_initialized;
static THREAD_LOCAL unsigned fork_depth;
/* In a forked child that has made no call, the number of loaded objects at the fork. Else 0. */
static _Atomic size_t inherited_object_count;

static size_t count_loaded_objects(void)
{
    size_t count = 0;
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        count++;
    return count;
}

static void before_fork(void)
{
    if (fork_depth++ > 0)
        return;
    resolver_lock();
    recorder_before_fork();
}

static void after_fork_in_parent(void)
{
    if (--fork_depth > 0)
        return;
    recorder_after_fork_in_parent();
    resolver_unlock();
}

static void after_fork_in_child(void)
{
    if (--fork_depth > 0)
        return;
    descriptors_after_fork_in_child();
    /* LTTng's handler calls dlopen, and an audit there could block on the loader's lock. */
    bool was_audit_enabled = atomic_exchange(&bypass_audit_is_enabled, false);
    recorder_after_fork_in_child();
    bypass_audit_is_enabled = was_audit_enabled;
    inherited_object_count = was_audit_enabled ? count_loaded_objects() : 0;
    if (is_initialized) {
        injector_reset_counts();
        /* The child's first call, if it makes one, then starts the recorder for the new pid. */
        for (unsigned instance = 0; instance < MAX_LIBRARY_INSTANCES; instance++)
            for (enum api_library library = 0; library < LIBRARY_COUNT; library++)
                dispatch_reset_library(library, instance);
    }
    resolver_unlock();
}

/* liblttng-ust-fork.so calls these three around fork, and would take LTTng's locks before ours. */
EXPORTED void lttng_ust_before_fork(sigset_t *)
{
    ust_enable_fork_handlers();
    before_fork();
}

EXPORTED void lttng_ust_after_fork_parent(sigset_t *)
{
    after_fork_in_parent();
}

EXPORTED void lttng_ust_after_fork_child(sigset_t *)
{
    after_fork_in_child();
}

/*
 * Fork handlers that are registered later run outside ours, and so may call cuBLAS. The allocator's
 * must run inside ours, and an allocator registers its handlers at its first use.
 */
static void register_fork_handlers(void)
{
    void *volatile allocation = malloc(1);
    free(allocation);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static void register_fork_handlers_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handlers);
}

static bool validate_site_patterns(struct parse_error *error)
{
    const struct rule_list *rules = injector_get_rules();
    for (size_t i = 0; i < rules->count && !get_run_directory(); i++)
        if (rules->items[i].site && !site_pattern_is_module_only(rules->items[i].site))
            return parse_error_set(
                error, nullptr,
                "only `blastrace inject` can resolve a site that is a source line or a "
                "function. With BLASTRACE_INJECT alone, use site=MODULE+0xOFFSET.");
    return true;
}

static bool load_rules(void)
{
    struct parse_error error;
    const char *rules = get_setting_variable("BLASTRACE_INJECT");
    struct injector_callbacks callbacks = {settings.rank.index, call_stack_matches_site,
                                           fault_report_send_match};
    if (!rules || (injector_init(rules, callbacks, &error) && validate_site_patterns(&error)))
        return true;
    parse_error_print(&error, "BLASTRACE_INJECT", rules);
    return false;
}

static void initialize_once(void)
{
    if (!settings_read() || !load_rules()) {
        fflush(nullptr);
        _exit(EXIT_INVALID_SETTING); /* not exit, whose handlers may call cuBLAS */
    }
    register_fork_handlers_once(); /* the call may come from a constructor that runs before ours */
    library_instances_set_unload_callback(dispatch_reset_library);
    sweep_profiler_read_mode();
    bypass_audit_is_enabled = true;
    is_initialized = true;
}

void lifecycle_initialize(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_once);
    inherited_object_count = 0;
}

/* Without this, a rank that never calls cuBLAS would be reported as missing. */
static void report_rank(void)
{
    PRESERVE_ERRNO();
    DISABLE_CANCELLATION();
    struct process_rank rank = rank_read();
    if (rank.world_size > 0)
        message_send(MESSAGE_RANK, &rank, sizeof rank);
}

__attribute__((constructor)) static void handle_library_load(void)
{
    register_fork_handlers_once();
    /* This also saves the BLASTRACE_* variables, before the program can clear its environment. */
    if (get_run_directory()) {
        bypass_audit_is_enabled = true;
        bypass_audit_scan_new_objects();
        report_rank();
    }
}

__attribute__((destructor)) static void handle_process_exit(void)
{
    /* An idle child has no new objects, and may have inherited the loader's list locked. */
    if (!inherited_object_count || inherited_object_count != count_loaded_objects())
        bypass_audit_at_exit();
    recorder_finalize();
}
