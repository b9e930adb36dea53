/* Handles misses of the module cache, and writes the event blastrace:module. */
#include "trace/events/module_cache.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "trace/base/errno_guard.h"
#include "trace/events/writer.h"
#include "trace/loader/loaded_objects.h"

_Atomic unsigned module_cache_epoch;
THREAD_LOCAL struct module_range module_cache_entries[MODULE_CACHE_SIZE];

/*
 * Returns false if any thread has already written this module's event in `epoch`. A hash collision
 * only causes a duplicate event.
 */
static bool mark_module_written(uintptr_t start, unsigned epoch)
{
    enum { SLOT_COUNT = 251 };
    static _Atomic uint64_t written_keys[SLOT_COUNT];
    uint64_t key = start + ((uint64_t)epoch << 47);
    return atomic_exchange(&written_keys[start % SLOT_COUNT], key) != key;
}

static void write_module_event(const struct loaded_object *object)
{
    char path[PATH_MAX];
    char build_id[BUILD_ID_TEXT_SIZE];
    loaded_object_get_absolute_path(object, path);
    loaded_object_get_build_id(object, build_id);
    union value values[MODULE_FIELD_COUNT] = {
        [MODULE_pid].i = getpid(),
        [MODULE_path].string = path,
        [MODULE_base].u = object->dynamic.base,
        [MODULE_start].u = object->start,
        [MODULE_end].u = object->end,
        [MODULE_build_id].string = build_id,
    };
    event_write(builtin_events[EVENT_MODULE], values);
}

static struct module_range find_module(uintptr_t site)
{
    enum { PAGE_BYTES = 4096 };
    unsigned epoch = module_cache_epoch;
    struct loaded_object object;
    if (!loaded_objects_find_by_address(site, &object)) /* JIT-compiled code */
        return (struct module_range){site / PAGE_BYTES * PAGE_BYTES, PAGE_BYTES, epoch, false};
    PRESERVE_ERRNO();
    if (event_is_enabled(builtin_events[EVENT_MODULE]) && mark_module_written(object.start, epoch))
        write_module_event(&object);
    return (struct module_range){object.start, object.end - object.start, epoch,
                                 loaded_object_is_traced_library(&object)};
}

void module_cache_promote(uintptr_t site)
{
    size_t index = 1;
    while (index < MODULE_CACHE_SIZE - 1 &&
           !module_range_contains(&module_cache_entries[index], site))
        index++;
    struct module_range module = module_range_contains(&module_cache_entries[index], site)
                                     ? module_cache_entries[index]
                                     : find_module(site);
    memmove(&module_cache_entries[1], &module_cache_entries[0], index * sizeof module);
    module_cache_entries[0] = module;
}

void module_cache_invalidate(void)
{
    module_cache_epoch++;
}
