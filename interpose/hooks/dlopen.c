/*
 * The hooks on dlopen, dlmopen, dlsym, dlvsym and dlerror. Sanitizers and allocators call these
 * during their own initialization, so this file is never instrumented, and it calls no libc
 * function until the bypass audit is enabled or a traced symbol is looked up.
 */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

#include "interpose/hooks/cuda_profiler.h"
#include "interpose/hooks/cupti.h"
#include "interpose/hooks/dlsym.h"
#include "interpose/resolve/bypass_audit.h"
#include "interpose/resolve/next_symbol.h"
#include "trace/base/attributes.h"
#include "trace/base/string_prefix.h"
#include "trace/events/warnings.h"
#include "trace/loader/dlerror_guard.h"
#include "trace/loader/dynamic_symbols.h"

/*
 * The process with an unscanned dlopen, or 0. It is a pid because a forked child must not scan: the
 * loader's lock may be held there permanently.
 */
static _Atomic pid_t pending_dlopen_pid;

static bool may_be_profiler_function(const char *name)
{
    return starts_with(name, "cudaProfilerSt") || starts_with(name, "cuProfilerSt") ||
           starts_with(name, "cuGetProcAddress");
}

static void *select_lookup_target(const struct hooked_call *call, const char *version, void *real)
{
    const char *name = call->arguments[1].string;
    /* No hook runs when dlopen returns, but a dlsym usually follows it. */
    if (pending_dlopen_pid && atomic_exchange(&pending_dlopen_pid, 0) == getpid())
        bypass_audit_scan_new_objects();
    if (name && starts_with(name, "cupti"))
        cupti_hooks_handle_lookup(name, call->site);
    void *target = nullptr;
    if (name && (starts_with(name, "cublas") || starts_with(name, "cusolverDn")))
        target = dlsym_hooks_resolve(call->arguments[0].address, name, version, call->site);
    else if (name && !version && may_be_profiler_function(name))
        target = cuda_profiler_find_hook(call->arguments[0].address, name);
    return target ? target : real;
}

void *select_target_for_dlsym(const struct hooked_call *call)
{
    return select_lookup_target(call, nullptr, NEXT(dlsym));
}

void *select_target_for_dlvsym(const struct hooked_call *call)
{
    return select_lookup_target(call, call->arguments[2].string, NEXT(dlvsym));
}

void *select_target_for_dlopen(const struct hooked_call *call)
{
    if (bypass_audit_is_enabled) {
        bypass_audit_before_dlopen(call->arguments[1].u & RTLD_DEEPBIND);
        pending_dlopen_pid = getpid();
    }
    return NEXT(dlopen);
}

void *select_target_for_dlmopen(const struct hooked_call *call)
{
    if (bypass_audit_is_enabled && call->arguments[0].i != LM_ID_BASE && call->arguments[1].string)
        trace_warning_report("%s was loaded with dlmopen into a namespace where LD_PRELOAD does "
                             "not apply, so its calls are not traced.",
                             call->arguments[1].string);
    return NEXT(dlmopen);
}

EXPORTED char *dlerror(void)
{
    return dlerror_guard_translate(NEXT(dlerror)());
}
