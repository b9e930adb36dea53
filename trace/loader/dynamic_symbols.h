/*
 * Reads the dynamic sections of loaded objects. A hook finds the function that it overrides with
 * this, because the dlsym hook cannot call dlsym. It calls no libc function, so it is safe before
 * constructors, in a signal handler and after vfork.
 */
#pragma once

#include <link.h>
#include <stddef.h>
#include <stdint.h>

/* Like dlsym(RTLD_NEXT, name), but typed and cached at each use. */
#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static void *cached;                                                                       \
        (typeof(name) *)dynamic_find_next_symbol(&cached, #name);                                  \
    })

struct dynamic_section {
    uintptr_t base;
    const ElfW(Dyn) *entries;
};

/* Returns the load bias of the object that contains this code. _DYNAMIC is stale after patchelf. */
uintptr_t dynamic_get_own_base(void);
/* These two return 0 or nullptr if there is no entry with `tag`. */
uintptr_t dynamic_get_value(struct dynamic_section dynamic, ElfW(Sxword) tag);
const void *dynamic_get_pointer(struct dynamic_section dynamic, ElfW(Sxword) tag);
const char *dynamic_get_string(struct dynamic_section dynamic, size_t offset);
/* Returns the default version of a symbol that the object defines, or nullptr. */
void *dynamic_find_symbol(struct dynamic_section dynamic, const char *name);

/* Returns the first definition of `name` after this object, or nullptr, and stores it in *cache. */
void *dynamic_find_next_symbol(void **cache, const char *name);
/*
 * Whether RTLD_NEXT resolves `name` for `caller` as it does for this object: `caller` precedes this
 * object in the link map, with no definition between them.
 */
bool dynamic_has_same_next_symbol(struct dynamic_section caller, const char *name);
