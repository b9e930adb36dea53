/* Hooks dlclose, to unbind the library instances and cached modules that it unloads. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "interpose/resolve/bypass_audit.h"
#include "interpose/resolve/library_instances.h"
#include "trace/base/attributes.h"
#include "trace/events/module_cache.h"
#include "trace/loader/dynamic_symbols.h"

static THREAD_LOCAL unsigned dlclose_depth;

EXPORTED int dlclose(void *handle)
{
    /* LTTng closes its own libraries in a forked child, where the loader's lock may be held. */
    if (strstr(((const struct link_map *)handle)->l_name, "/liblttng-ust"))
        return NEXT(dlclose)(handle);
    bypass_audit_before_dlclose();
    dlclose_depth++;
    int result = NEXT(dlclose)(handle);
    dlclose_depth--;
    library_instances_unbind_unloaded();
    module_cache_invalidate();
    bypass_audit_after_dlclose();
    return result;
}

/*
 * An object calls this while dlclose unloads it under the loader's lock. Unbinding after dlclose
 * returns could be too late: another thread may have reloaded the library at another address and
 * called it.
 */
EXPORTED void __cxa_finalize(void *object) /* NOLINT(bugprone-reserved-identifier) */
{
    NEXT(__cxa_finalize)(object);
    if (dlclose_depth > 0)
        library_instances_unbind_by_address((uintptr_t)object);
}
