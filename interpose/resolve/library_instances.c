/* Binds instance indexes to loaded libraries, and unbinds them when a library is unloaded. */
#include "interpose/resolve/library_instances.h"

#include <dlfcn.h>
#include <string.h>

#include "interpose/resolve/state.h"
#include "trace/events/process_info.h"
#include "trace/events/state_dump.h"
#include "trace/loader/loaded_objects.h"

struct instance_binding {
    /*
     * The load address, or 0. For a dlsym-only index it is set before binding, to reserve the
     * index.
     */
    _Atomic uintptr_t start;
    atomic_bool is_complete;
};

static struct real_api real_apis[MAX_LIBRARY_INSTANCES];
static struct instance_binding bindings[MAX_LIBRARY_INSTANCES][LIBRARY_COUNT];
static instance_unload_callback *unload_callback;

void library_instances_set_unload_callback(instance_unload_callback *callback)
{
    resolver_lock();
    unload_callback = callback;
    resolver_unlock();
}

/*
 * Returns the definition in the global scope, which the loader prefers to a caller's own
 * dependencies.
 */
static void *find_global_definition(const char *name, const struct loaded_object *library)
{
    struct loaded_object owner;
    void *found = dlsym(RTLD_NEXT, name);
    if (!found || !loaded_objects_find_by_address((uintptr_t)found, &owner))
        return nullptr;
    /*
     * Another preload's definition is unversioned, and the loader would accept it for any version.
     */
    if (loaded_object_is_traced_library(&owner))
        found = dlvsym(RTLD_NEXT, name, library->nvidia_soname);
    /*
     * A real binding would keep the defining object loaded. An RTLD_DEFAULT lookup does the same.
     */
    if (found && !loaded_object_contains_address(library, (uintptr_t)found))
        (void)!dlsym(RTLD_DEFAULT, name);
    return found;
}

static bool find_instance_object(enum api_library library, unsigned instance_index,
                                 struct loaded_object *object)
{
    uintptr_t start = bindings[instance_index][library].start;
    if (start)
        return loaded_objects_find_by_address(start, object);
    return instance_index < API_RELEASE_COUNT &&
           loaded_objects_find_by_soname(api_sonames[library][instance_index], object);
}

struct real_api *library_instances_bind(enum api_library library, unsigned instance_index)
{
    struct real_api *real = &real_apis[instance_index];
    struct instance_binding *binding = &bindings[instance_index][library];
    struct loaded_object object;
    if (binding->is_complete || !find_instance_object(library, instance_index, &object))
        return real;

    /* A handle is needed because RTLD_NEXT does not search libraries loaded with RTLD_LOCAL. */
    void *handle = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
    for (unsigned id = 0; handle && id < API_FUNCTION_COUNT; id++) {
        const char *name = api_functions[id].name;
        if (api_functions[id].library != library)
            continue;
        void *global =
            instance_index < API_RELEASE_COUNT ? find_global_definition(name, &object) : nullptr;
        real->functions[id] = global ? global : dlsym(handle, name);
    }
    if (handle && dynamic_find_symbol(object.dynamic, "blastrace_standin"))
        real->standin_is_device_memory = dlsym(RTLD_DEFAULT, "blastrace_standin_owns");
    if (handle)
        NEXT(dlclose)(handle);
    binding->start = object.start;
    binding->is_complete = true;

    call_depth++; /* GetProperty may call into another traced library */
    process_info_add_library(library, &object);
    call_depth--;
    state_dump_request();
    return real;
}

/* Whether `object` is a release of `library` that the entry points of instance_index can serve. */
static bool is_compatible(const struct loaded_object *object, enum api_library library,
                          unsigned instance_index)
{
    for (unsigned release = 0; object->nvidia_soname && release < API_RELEASE_COUNT; release++)
        if (strcmp(object->nvidia_soname, api_sonames[library][release]) == 0)
            return instance_index == release || instance_index >= API_RELEASE_COUNT;
    return false;
}

int library_instances_find(const struct api_function *function, void *address)
{
    enum api_library library = function->library;
    struct loaded_object owner;
    if (!loaded_objects_find_by_address((uintptr_t)address, &owner))
        return -1;
    library_instances_unbind_unloaded();
    for (unsigned instance_index = 0; instance_index < MAX_LIBRARY_INSTANCES; instance_index++) {
        struct instance_binding *binding = &bindings[instance_index][library];
        if (loaded_object_is_traced_library(&owner) &&
            !is_compatible(&owner, library, instance_index))
            continue;
        if (loaded_object_is_traced_library(&owner) && instance_index >= API_RELEASE_COUNT)
            atomic_compare_exchange_strong(&binding->start, &(uintptr_t){}, owner.start);
        if (library_instances_bind(library, instance_index)->functions[function->id] == address &&
            binding->start)
            return (int)instance_index;
    }
    return -1;
}

bool library_instance_is_standin(enum api_library library, unsigned instance_index)
{
    struct loaded_object object;
    return find_instance_object(library, instance_index, &object) &&
           dynamic_find_symbol(object.dynamic, "blastrace_standin");
}

/* Keeps the function pointers: another thread may have reloaded the library and be reading them. */
static void unbind_instance(enum api_library library, unsigned instance_index, uintptr_t start)
{
    struct instance_binding *binding = &bindings[instance_index][library];
    resolver_lock();
    if (binding->start == start) {
        if (unload_callback)
            unload_callback(library, instance_index);
        if (library == LIBRARY_CUBLAS) {
            real_apis[instance_index].legacy_stream = 0;
            real_apis[instance_index].legacy_error = 0;
        }
        binding->is_complete = false;
        binding->start = 0;
    }
    resolver_unlock();
}

void library_instances_unbind_by_address(uintptr_t address)
{
    struct loaded_object object;
    if (!loaded_objects_find_by_address(address, &object) ||
        !loaded_object_is_traced_library(&object))
        return;
    for (unsigned instance_index = 0; instance_index < MAX_LIBRARY_INSTANCES; instance_index++)
        for (enum api_library library = 0; library < LIBRARY_COUNT; library++)
            unbind_instance(library, instance_index, object.start);
}

struct instance_query {
    uintptr_t start;
    enum api_library library;
    unsigned instance_index;
};

/* Compares inside the search, because another thread may unload the object once it ends. */
static bool match_instance(const struct loaded_object *object, void *context)
{
    const struct instance_query *query = context;
    return object->start == query->start &&
           is_compatible(object, query->library, query->instance_index);
}

void library_instances_unbind_unloaded(void)
{
    for (unsigned instance_index = 0; instance_index < MAX_LIBRARY_INSTANCES; instance_index++) {
        for (enum api_library library = 0; library < LIBRARY_COUNT; library++) {
            struct instance_query query = {bindings[instance_index][library].start, library,
                                           instance_index};
            if (query.start && !loaded_objects_search(match_instance, &query))
                unbind_instance(library, instance_index, query.start);
        }
    }
}
