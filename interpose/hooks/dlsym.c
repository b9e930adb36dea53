/*
 * Repeats a dlsym or dlvsym lookup in the caller's scope, and substitutes the traced entry point.
 */
#include "interpose/hooks/dlsym.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "interpose/dispatch.h"
#include "interpose/resolve/library_instances.h"
#include "trace/base/attributes.h"
#include "trace/base/errno_guard.h"
#include "trace/base/string_prefix.h"
#include "trace/events/warnings.h"
#include "trace/loader/dlerror_guard.h"
#include "trace/loader/loaded_objects.h"

static THREAD_LOCAL void *lookup_result;

static void *get_lookup_result(void)
{
    return lookup_result;
}

void *dlsym_hooks_set_result(void *address)
{
    lookup_result = address;
    return get_lookup_result;
}

static bool is_own_address(void *address)
{
    struct loaded_object owner;
    return loaded_objects_find_by_address((uintptr_t)address, &owner) &&
           loaded_object_is_self(&owner);
}

static void *call_real_lookup(void *handle, const char *name, const char *version)
{
    void *found = version ? NEXT(dlvsym)(handle, name, version) : NEXT(dlsym)(handle, name);
    /* A versioned search of the global scope finds blastrace's own hidden-version symbol. */
    if (version && is_own_address(found))
        found = NEXT(dlvsym)(RTLD_NEXT, name, version);
    __asm__ volatile("" ::: "memory"); /* no tail call: RTLD_NEXT uses the return address */
    return found;
}

/* Searches the local scope of `caller`: the objects that the same dlopen loaded. */
static void *lookup_in_load_group(const struct loaded_object *caller, const char *name,
                                  const char *version)
{
    struct loaded_object root = loaded_object_find_root(*caller);
    void *handle = NEXT(dlopen)(root.path[0] ? root.path : nullptr, RTLD_LAZY | RTLD_NOLOAD);
    void *found = handle ? call_real_lookup(handle, name, version) : nullptr;
    if (handle)
        NEXT(dlclose)(handle);
    return found;
}

/*
 * For a caller whose RTLD_NEXT differs from blastrace's: searches the objects that follow `caller`
 * in its local scope. Returns nullptr to leave the lookup to glibc.
 */
static void *emulate_rtld_next(const struct loaded_object *caller, const char *name,
                               const char *version)
{
    if (dynamic_find_symbol(caller->dynamic, name))
        return nullptr; /* a wrapper: its calls are traced before or after it */
    void *found = lookup_in_load_group(caller, name, version);
    struct loaded_object owner;
    if (!found || !loaded_objects_find_by_address((uintptr_t)found, &owner) ||
        owner.load_index > caller->load_index ||
        loaded_object_find_root(*caller).load_index == caller->load_index)
        return found;
    trace_warning_report("%s looks up cuBLAS or cuSOLVER functions with RTLD_NEXT, so those calls "
                         "may not be traced. Pass dlsym a library handle instead.",
                         loaded_object_get_name(caller));
    return nullptr;
}

/* Returns the entry point for the function at `address`, or `address` if it cannot be traced. */
static void *get_traced_entry(const char *name, void *address, const struct loaded_object *caller)
{
    const struct api_function *function = api_find_function(name);
    int instance_index = function ? library_instances_find(function, address) : -1;
    if (instance_index >= 0)
        return dispatch_get_entry_point(function, instance_index);
    struct loaded_object owner = {.path = "another link namespace"};
    if (loaded_objects_find_by_address((uintptr_t)address, &owner) &&
        !loaded_object_is_traced_library(&owner))
        return address; /* an unrelated function with the same name */
    if (function)
        trace_warning_report("%s looks up functions in %s, an unsupported library version or "
                             "instance, so those calls are not traced.",
                             loaded_object_get_name(caller), owner.path);
    else
        trace_warning_report(
            "%s looks up %s, which is unknown to this build of blastrace, so calls to it are not "
            "traced. Rebuild blastrace against that CUDA release.",
            loaded_object_get_name(caller), name);
    return address;
}

/*
 * Sets the dlerror message of a failed dlvsym, with the object name that glibc would use untraced.
 */
static void set_dlvsym_error(void *handle, const char *name, const char *version,
                             const struct loaded_object *caller)
{
    call_real_lookup(handle, name, version);
    struct loaded_object self;
    if (!loaded_objects_find_by_address((uintptr_t)set_dlvsym_error, &self))
        return;
    struct dlerror_state saved = dlerror_guard_save();
    bool is_pseudo_handle = handle == RTLD_DEFAULT || handle == RTLD_NEXT;
    char *corrected_message = nullptr;
    if (saved.message && starts_with(saved.message, self.path) &&
        asprintf(&corrected_message, "%s%s",
                 is_pseudo_handle ? loaded_object_get_name(caller) : program_invocation_name,
                 saved.message + strlen(self.path)) >= 0) {
        free(saved.message);
        saved.message = corrected_message;
    }
    dlerror_guard_restore(&saved);
}

void *dlsym_hooks_resolve(void *handle, const char *name, const char *version, uintptr_t site)
{
    struct loaded_object caller = {.path = "", .soname = ""};
    loaded_objects_find_by_address(site, &caller);
    if (loaded_object_is_self(&caller) || loaded_object_is_traced_library(&caller))
        return nullptr;

    PRESERVE_ERRNO();
    bool has_different_next =
        handle == RTLD_NEXT && !dynamic_has_same_next_symbol(caller.dynamic, name);
    void *found = has_different_next ? emulate_rtld_next(&caller, name, version)
                                     : call_real_lookup(handle, name, version);
    if (!found && handle == RTLD_DEFAULT)
        found = lookup_in_load_group(&caller, name, version);
    /* glibc handles other failures, but its dlvsym would find blastrace's hidden-version symbol. */
    bool must_report_failure = !found && version && !has_different_next;
    lookup_result = found ? get_traced_entry(name, found, &caller) : nullptr;
    if (found)
        dlerror();
    else if (must_report_failure)
        set_dlvsym_error(handle, name, version, &caller);
    return found || must_report_failure ? get_lookup_result : nullptr;
}
