/* Finds and inspects loaded objects through dl_iterate_phdr. */
#include "trace/loader/loaded_objects.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "trace/base/string_prefix.h"
#include "trace/loader/fingerprint.h"
#include "trace/loader/fork_lock.h"

struct object_search {
    bool (*visit)(const struct loaded_object *object, void *context);
    void *context;
    size_t visited_count;
};

static bool is_traced_soname(const char *name)
{
    return starts_with(name, "libcublas.so") || starts_with(name, "libcublasLt.so") ||
           starts_with(name, "libcusolver.so");
}

/* auditwheel changes the soname, as to libcublas-1a2b3c4d.so.12, but not the symbol version. */
static const char *find_nvidia_soname(const struct loaded_object *object)
{
    if (is_traced_soname(object->soname))
        return object->soname;
    const char *definition = starts_with(object->soname, "libcu")
                                 ? dynamic_get_pointer(object->dynamic, DT_VERDEF)
                                 : nullptr;
    if (!definition)
        return nullptr;
    definition += ((const ElfW(Verdef) *)definition)->vd_next; /* skips VER_FLG_BASE */
    const ElfW(Verdaux) *version =
        (const void *)(definition + ((const ElfW(Verdef) *)definition)->vd_aux);
    const char *name = dynamic_get_string(object->dynamic, version->vda_name);
    return is_traced_soname(name) ? name : nullptr;
}

static int visit_object(struct dl_phdr_info *info, size_t, void *data)
{
    struct object_search *search = data;
    struct loaded_object object = {
        .path = info->dlpi_name ? info->dlpi_name : "",
        .soname = "",
        .load_index = search->visited_count++,
        .dynamic.base = info->dlpi_addr,
        .start = UINTPTR_MAX,
        .segments = info->dlpi_phdr,
        .segment_count = info->dlpi_phnum,
    };
    for (size_t i = 0; i < object.segment_count; i++) {
        uintptr_t start = info->dlpi_addr + object.segments[i].p_vaddr;
        if (object.segments[i].p_type == PT_DYNAMIC)
            object.dynamic.entries = (const ElfW(Dyn) *)start;
        if (object.segments[i].p_type == PT_LOAD) {
            object.start = MIN(object.start, start);
            object.end = MAX(object.end, start + object.segments[i].p_memsz);
        }
    }
    uintptr_t soname = dynamic_get_value(object.dynamic, DT_SONAME);
    if (soname)
        object.soname = dynamic_get_string(object.dynamic, soname);
    object.nvidia_soname = find_nvidia_soname(&object);
    return search->visit(&object, search->context);
}

bool loaded_objects_search(bool (*visit)(const struct loaded_object *object, void *context),
                           void *context)
{
    if (!fork_lock_acquire_shared())
        return false;
    bool is_found = dl_iterate_phdr(visit_object, &(struct object_search){visit, context, 0});
    fork_lock_release_shared();
    return is_found;
}

struct object_query {
    uintptr_t address;
    const char *soname;
    struct loaded_object *found;
};

static bool match_query(const struct loaded_object *object, void *context)
{
    const struct object_query *query = context;
    const char *soname = object->nvidia_soname ? object->nvidia_soname : object->soname;
    bool is_match = query->soname ? strcmp(soname, query->soname) == 0
                                  : loaded_object_contains_address(object, query->address);
    if (is_match)
        *query->found = *object;
    return is_match;
}

bool loaded_objects_find_by_address(uintptr_t address, struct loaded_object *found)
{
    return loaded_objects_search(match_query,
                                 &(struct object_query){.address = address, .found = found});
}

bool loaded_objects_find_by_soname(const char *soname, struct loaded_object *found)
{
    return loaded_objects_search(match_query,
                                 &(struct object_query){.soname = soname, .found = found});
}

static bool depends_on(const struct loaded_object *object, const struct loaded_object *library)
{
    for (const ElfW(Dyn) *entry = object->dynamic.entries; entry && entry->d_tag; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        const char *name = dynamic_get_string(object->dynamic, entry->d_un.d_val);
        if (strcmp(name, library->soname) == 0 ||
            strcmp(basename(name), basename(library->path)) == 0)
            return true;
    }
    return false;
}

/* Replaces *context with `object` if that was loaded earlier and depends on it. */
static bool replace_with_dependent(const struct loaded_object *object, void *context)
{
    struct loaded_object *child = context;
    bool is_parent = object->load_index < child->load_index && depends_on(object, child);
    if (is_parent)
        *child = *object;
    return is_parent;
}

static bool match_first(const struct loaded_object *object, void *found)
{
    *(struct loaded_object *)found = *object;
    return true;
}

struct loaded_object loaded_object_find_root(struct loaded_object object)
{
    while (loaded_objects_search(replace_with_dependent, &object))
        continue;
    /*
     * No object depends on an LD_PRELOAD library. Unlike the results of dlopen, those precede ld.so
     * in the link map.
     */
    struct loaded_object loader;
    if (loaded_objects_find_by_address(_r_debug.r_brk, &loader) &&
        object.load_index < loader.load_index)
        loaded_objects_search(match_first, &object);
    return object;
}

bool loaded_object_is_self(const struct loaded_object *object)
{
    return object->dynamic.entries && object->dynamic.base == dynamic_get_own_base();
}

bool loaded_object_contains_string(const struct loaded_object *object, const char *text)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        const void *start = (const void *)(object->dynamic.base + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            memmem(start, segment->p_filesz, text, strlen(text)))
            return true;
    }
    return false;
}

void loaded_object_get_absolute_path(const struct loaded_object *object, char *path)
{
    if (!realpath(object->path[0] ? object->path : "/proc/self/exe", path))
        snprintf(path, PATH_MAX, "%s", object->path);
}

void loaded_object_get_build_id(const struct loaded_object *object, char text[BUILD_ID_TEXT_SIZE])
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        if (segment->p_type != PT_NOTE)
            continue;
        const unsigned char *notes = (const void *)(object->dynamic.base + segment->p_vaddr);
        size_t alignment = MAX(segment->p_align, 4);
        for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            const ElfW(Nhdr) *note = (const void *)(notes + offset);
            size_t descriptor_offset = roundup(offset + sizeof *note + note->n_namesz, alignment);
            offset = roundup(descriptor_offset + note->n_descsz, alignment);
            if (note->n_type != NT_GNU_BUILD_ID || note->n_namesz != sizeof "GNU" ||
                offset > segment->p_memsz)
                continue;
            for (size_t byte = 0; byte < MIN(note->n_descsz, BUILD_ID_TEXT_SIZE / 2); byte++)
                sprintf(text + 2 * byte, "%02x", notes[descriptor_offset + byte]);
            if (note->n_descsz > 0)
                return;
        }
    }
    fingerprint_hash_loaded_object(object->segments, object->segment_count, object->dynamic.base,
                                   text);
}

const char *loaded_object_get_name(const struct loaded_object *object)
{
    return object->path[0] ? object->path : program_invocation_name;
}
