/* Hooks the CUPTI functions with which another profiler starts. */
#include "interpose/hooks/cupti.h"

#include <string.h>

#include "interpose/hooks/cupti_functions.h"
#include "interpose/resolve/next_symbol.h"
#include "trace/base/errno_guard.h"
#include "trace/gpu/gpu.h"
#include "trace/loader/loaded_objects.h"

void cupti_hooks_handle_lookup(const char *name, uintptr_t site)
{
#define NAME(function) #function,
    static const char function_names[][48] = {CUPTI_EXCLUSIVE_FUNCTIONS(NAME)};
    struct loaded_object caller;
    if (loaded_objects_find_by_address(site, &caller) && loaded_object_is_self(&caller))
        return;
    PRESERVE_ERRNO();
    for (size_t i = 0; i < sizeof function_names / sizeof *function_names; i++)
        if (strcmp(name, function_names[i]) == 0)
            gpu_release_cupti();
}

/* For trampolines.S. Returns the real function for a linked caller. */
void *select_target_for_cupti(const char *name, const char *soname)
{
    PRESERVE_ERRNO();
    gpu_release_cupti();
    return next_symbol_resolve_versioned(name, soname);
}
