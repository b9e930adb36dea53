/* Loads LTTng-UST at the first traced call, so that other processes have no overhead from it. */
#pragma once

#include <lttng/tracepoint-types.h>
#include <lttng/ust-events.h>
#include <lttng/ust-fork.h>

#include "trace/base/attributes.h"
#include "trace/loader/dynamic_symbols.h"

#define LTTNG_SONAME "liblttng-ust.so.1"

/* Declared here because lttng/tracepoint.h would load LTTng in a constructor. */
int lttng_ust_tracepoint_module_register(struct lttng_ust_tracepoint *const *tracepoints,
                                         int count);
int lttng_ust_tracepoint_provider_register(const char *provider, const char *event,
                                           void (*probe)(void), void *data, const char *signature);
void lttng_ust_tp_rcu_read_lock(void);
void lttng_ust_tp_rcu_read_unlock(void);

#define LTTNG_FUNCTIONS(X)                                                                         \
    X(lttng_ust_probe_register)                                                                    \
    X(lttng_ust_tracepoint_module_register)                                                        \
    X(lttng_ust_tracepoint_provider_register)                                                      \
    X(lttng_ust_tp_rcu_read_lock)                                                                  \
    X(lttng_ust_tp_rcu_read_unlock)

struct lttng_functions {
#define MEMBER(name) typeof(name) *(name);
    LTTNG_FUNCTIONS(MEMBER)
#undef MEMBER
};

/* Valid after ust_set_functions. */
extern struct lttng_functions lttng;
/* True on LTTng's listener threads, and while a program thread registers an event with LTTng. */
extern THREAD_LOCAL bool ust_owns_thread;

/*
 * Loads LTTng-UST, or resumes it after a fork, and fills in `functions`. Takes the loader's lock,
 * so the caller must hold no other. Returns false on failure, with the reason in dlerror.
 */
bool ust_load(struct lttng_functions *functions, void (*on_new_session)(void));
/* Sets `lttng`, on the first call only. The caller must serialize calls. */
void ust_set_functions(const struct lttng_functions *functions);

/* Makes the fork handlers notify LTTng even if the program loaded it and no call was traced yet. */
void ust_enable_fork_handlers(void);
void ust_before_fork(void);
void ust_after_fork_in_parent(void);
/* Suspends LTTng: the child has no thread, socket or buffer of it until its own ust_load. */
void ust_after_fork_in_child(void);

/* How LTTng's constructor is to behave on this thread. */
enum ust_init_mode {
    UST_INIT_EXTERNAL,  /* blastrace is not running it: no change */
    UST_INIT_CONNECTED, /* connect to the session daemon */
    UST_INIT_SUSPENDED, /* connect to no daemon */
};
/* Call only from within LTTng's constructor: it also records that blastrace loaded LTTng. */
enum ust_init_mode ust_get_init_mode(void);
bool ust_is_loading(void);
/* Permanently stops declaring and writing events, so that LTTng uses no descriptor for them. */
void ust_disable(void);
bool ust_is_disabled(void);
/* Returns false if the program had already loaded LTTng itself. */
bool ust_is_loaded_by_blastrace(void);
