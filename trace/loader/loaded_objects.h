/* Describes the executable and the shared libraries that this process has loaded. */
#pragma once

#include <stddef.h>

#include "trace/loader/dynamic_symbols.h"

/* The pointers are valid while the object stays loaded. */
struct loaded_object {
    const char *path;   /* may be relative; empty for the executable */
    const char *soname; /* empty if there is no DT_SONAME */
    /* The original soname of libcublas, libcublasLt or libcusolver; otherwise nullptr. */
    const char *nvidia_soname;
    size_t load_index; /* position in the link map */
    struct dynamic_section dynamic;
    uintptr_t start;
    uintptr_t end;
    const ElfW(Phdr) *segments;
    size_t segment_count;
};

enum { BUILD_ID_TEXT_SIZE = 129 };

/*
 * Calls `visit` for each object in load order until it returns true. Returns whether it did.
 * `visit` runs under the loader's lock, and must not load or unload an object.
 */
bool loaded_objects_search(bool (*visit)(const struct loaded_object *object, void *context),
                           void *context);
bool loaded_objects_find_by_address(uintptr_t address, struct loaded_object *found);
/* Finds the first object that has this soname, or had it before auditwheel renamed it. */
bool loaded_objects_find_by_soname(const char *soname, struct loaded_object *found);
/* Returns the object whose dlopen loaded `object` as a dependency, or else the executable. */
struct loaded_object loaded_object_find_root(struct loaded_object object);
/* Whether `object` contains this code. */
bool loaded_object_is_self(const struct loaded_object *object);
/* Whether a read-only segment contains `text`. */
bool loaded_object_contains_string(const struct loaded_object *object, const char *text);
/* Returns a name for messages: the path, or argv[0] for the executable. */
const char *loaded_object_get_name(const struct loaded_object *object);
/* `path` must hold PATH_MAX bytes. */
void loaded_object_get_absolute_path(const struct loaded_object *object, char *path);
/* Writes the GNU build ID in hexadecimal, or the fingerprint if the object has none. */
void loaded_object_get_build_id(const struct loaded_object *object, char text[BUILD_ID_TEXT_SIZE]);

static inline bool loaded_object_is_traced_library(const struct loaded_object *object)
{
    return object->nvidia_soname;
}

static inline bool loaded_object_contains_address(const struct loaded_object *object,
                                                  uintptr_t address)
{
    return object->start <= address && address < object->end;
}
