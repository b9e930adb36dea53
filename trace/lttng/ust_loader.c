/* Runs LTTng-UST's constructor at the first traced call, and suspends LTTng across fork. */
#include "trace/lttng/ust_loader.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/base/clock.h"
#include "trace/config/environment.h"
#include "trace/loader/bundled.h"
#include "trace/loader/dlerror_guard.h"
#include "trace/loader/dynamic_symbols.h"
#include "trace/loader/fork_lock.h"

enum { UST_RUNNING, UST_SUSPENDED, UST_RESUMING };

struct lttng_functions lttng;
THREAD_LOCAL bool ust_owns_thread;

static THREAD_LOCAL enum ust_init_mode init_mode;
static atomic_bool is_loaded_by_blastrace;
static atomic_bool is_disabled;
static atomic_bool has_fork_handlers_enabled;
static bool has_functions;
static _Atomic int run_state = UST_RUNNING;
static bool notifies_ust_of_fork;
static sigset_t signals_before_fork;

enum ust_init_mode ust_get_init_mode(void)
{
    if (init_mode != UST_INIT_EXTERNAL)
        is_loaded_by_blastrace = true;
    return init_mode;
}

bool ust_is_loading(void)
{
    return init_mode != UST_INIT_EXTERNAL;
}

void ust_disable(void)
{
    is_disabled = true;
}

bool ust_is_disabled(void)
{
    return atomic_load_explicit(&is_disabled, memory_order_relaxed);
}

bool ust_is_loaded_by_blastrace(void)
{
    return is_loaded_by_blastrace;
}

/*
 * LTTng finds the session daemon through LTTNG_HOME, which the program may have changed or unset.
 * Installs and returns an `environ` that restores it, or returns nullptr. The array is never freed,
 * because another thread may be reading it.
 */
static char **install_run_environment(void)
{
    [[maybe_unused]] static char **volatile retained;
    const char *run_directory = get_run_directory();
    const char *home = getenv("LTTNG_HOME");
    if (!run_directory || (home && strcmp(home, run_directory) == 0))
        return nullptr;
    size_t variable_count = 0;
    while (environ && environ[variable_count])
        variable_count++;
    char **replacement = calloc(variable_count + 3, sizeof *replacement);
    if (!replacement || asprintf(&replacement[0], "LTTNG_HOME=%s", run_directory) < 0) {
        free(replacement);
        return nullptr;
    }
    replacement[1] = "LTTNG_UST_ALLOW_BLOCKING=1";
    for (size_t i = 0; i < variable_count; i++)
        replacement[i + 2] = environ[i];
    retained = replacement;
    return environ = replacement;
}

static void *run_ust_constructor(bool is_first_load)
{
    void *library = nullptr;
    char **original = environ;
    char **replacement = install_run_environment();
    init_mode = UST_INIT_CONNECTED;
    if (is_first_load) {
        library = bundled_dlopen(BUNDLED_DIRECTORY, LTTNG_SONAME, RTLD_NOW | RTLD_LOCAL);
    } else {
        sigset_t signals;
        NEXT(lttng_ust_before_fork)(&signals);
        NEXT(lttng_ust_after_fork_child)(&signals); /* runs the constructor again */
    }
    init_mode = UST_INIT_EXTERNAL;
    if (replacement && environ == replacement)
        environ = original;
    return library;
}

static void handle_statedump_start(void *on_new_session, struct lttng_ust_session *)
{
    ((void (*)(void))on_new_session)();
}

static void register_session_callback(const struct lttng_functions *functions,
                                      void (*on_new_session)(void))
{
    static atomic_bool is_registered;
    if (atomic_exchange(&is_registered, true))
        return;
    /* LTTng fires this tracepoint of its own whenever a session starts. */
    functions->lttng_ust_tracepoint_provider_register(
        "lttng_ust_statedump", "start", (void (*)(void))handle_statedump_start, on_new_session,
        "struct lttng_ust_session *, session");
}

static void resume_ust(void)
{
    if (atomic_compare_exchange_strong(&run_state, &(int){UST_SUSPENDED}, UST_RESUMING)) {
        run_ust_constructor(false);
        run_state = UST_RUNNING;
    }
    /*
     * The wait is bounded: this thread may hold the loader's lock, which the resuming thread needs.
     */
    for (uint64_t start_ns = clock_get_ns();
         run_state == UST_RESUMING && clock_get_ns() - start_ns < UST_LOAD_TIMEOUT_NS;)
        clock_sleep_ns(NS_PER_MS);
}

bool ust_load(struct lttng_functions *functions, void (*on_new_session)(void))
{
    bool has_fork_lock = fork_lock_acquire_shared();
    void *library = run_ust_constructor(true);
    bool is_resolved = library;
#define RESOLVE(name) is_resolved = is_resolved && (functions->name = dlsym(library, #name));
    LTTNG_FUNCTIONS(RESOLVE)
#undef RESOLVE
    if (is_resolved) {
        register_session_callback(functions, on_new_session);
        resume_ust();
    }
    if (has_fork_lock)
        fork_lock_release_shared();
    return is_resolved;
}

void ust_set_functions(const struct lttng_functions *functions)
{
    if (!has_functions)
        lttng = *functions;
    has_functions = true;
}

void ust_enable_fork_handlers(void)
{
    has_fork_handlers_enabled = true;
}

void ust_before_fork(void)
{
    fork_lock_acquire_exclusive();
    notifies_ust_of_fork = (is_loaded_by_blastrace || has_functions || has_fork_handlers_enabled) &&
                           NEXT(lttng_ust_before_fork);
    if (notifies_ust_of_fork)
        NEXT(lttng_ust_before_fork)(&signals_before_fork);
}

void ust_after_fork_in_parent(void)
{
    if (notifies_ust_of_fork)
        NEXT(lttng_ust_after_fork_parent)(&signals_before_fork);
    fork_lock_release_exclusive(false);
}

void ust_after_fork_in_child(void)
{
    if (notifies_ust_of_fork) {
        PRESERVE_DLERROR();
        run_state = is_loaded_by_blastrace ? UST_SUSPENDED : UST_RUNNING;
        init_mode = is_loaded_by_blastrace ? UST_INIT_SUSPENDED : UST_INIT_EXTERNAL;
        /* LTTng calls dlopen, which aborts if another thread was inside dlopen at the fork. */
        _r_debug.r_state = RT_CONSISTENT;
        NEXT(lttng_ust_after_fork_child)(&signals_before_fork);
        init_mode = UST_INIT_EXTERNAL;
    }
    fork_lock_release_exclusive(true);
}
