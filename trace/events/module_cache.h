/*
 * A per-thread cache from call sites to the modules that contain them. The first lookup of a module
 * in each epoch writes its blastrace:module event.
 */
#pragma once

#include <stdatomic.h>

#include "trace/base/attributes.h"
#include "trace/loader/dynamic_symbols.h"

struct module_range {
    uintptr_t start;
    uintptr_t size;
    unsigned epoch;
    bool is_nvidia_library;
};

enum { MODULE_CACHE_SIZE = 8 };

/* An entry is valid only while its epoch equals this one. */
extern _Atomic unsigned module_cache_epoch;
/* Most recently used first. Thread-local, so that a cache hit takes no lock. */
extern THREAD_LOCAL struct module_range module_cache_entries[MODULE_CACHE_SIZE];

/* Moves the module that contains `site` to index 0. A cache miss takes the loader's lock. */
void module_cache_promote(uintptr_t site);
/* Starts a new epoch. Call after dlclose, and to have the module events written again. */
void module_cache_invalidate(void);

static inline bool module_range_contains(const struct module_range *module, uintptr_t site)
{
    return site - module->start < module->size &&
           module->epoch == atomic_load_explicit(&module_cache_epoch, memory_order_relaxed);
}

/* The result is valid until this thread's next lookup. */
static inline const struct module_range *module_cache_lookup(uintptr_t site)
{
    if (!module_range_contains(&module_cache_entries[0], site))
        module_cache_promote(site);
    return &module_cache_entries[0];
}
