/* Resolves return addresses to modules, and symbolizes each call site on first use. */
#include "tools/read/module_map.h"

#include <string.h>

#include "tools/elf/site_match.h"
#include "tools/elf/symbolizer.h"
#include "trace/events/schema.h"

struct traced_module {
    struct module_map *map;
    char *path;
    char *build_id;
    uint64_t base;
    uint64_t start;
    uint64_t end;
    GHashTable *sites;
};

struct traced_site {
    uint64_t address; /* must be first: it is the hash key */
    const struct traced_module *module;
    const char *name;
    GHashTable *matches_by_pattern; /* created on first use */
};

struct module_map {
    GPtrArray *modules; /* in load order; element 0 covers the addresses outside any module */
    const char *undecidable_pattern;
};

static void free_site(void *data)
{
    struct traced_site *site = data;
    g_clear_pointer(&site->matches_by_pattern, g_hash_table_unref);
    g_free(site);
}

static void add_module(struct module_map *map, const char *path, const char *build_id,
                       uint64_t base, uint64_t start, uint64_t end)
{
    struct traced_module module = {
        .map = map,
        .path = g_strdup(path),
        .build_id = g_strdup(build_id),
        .base = base,
        .start = start,
        .end = end,
        .sites = g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, free_site),
    };
    g_ptr_array_add(map->modules, g_memdup2(&module, sizeof module));
}

static void free_module(void *data)
{
    struct traced_module *module = data;
    g_free(module->path);
    g_free(module->build_id);
    g_hash_table_unref(module->sites);
    g_free(module);
}

struct module_map *module_map_new(void)
{
    struct module_map *map = g_new0(struct module_map, 1);
    map->modules = g_ptr_array_new_with_free_func(free_module);
    add_module(map, "", "", 0, 0, UINT64_MAX);
    return map;
}

void module_map_free(struct module_map *map)
{
    g_ptr_array_unref(map->modules);
    g_free(map);
}

void module_map_handle_event(struct module_map *map, const union value *values)
{
    const char *path = values[MODULE_path].string;
    const char *build_id = values[MODULE_build_id].string;
    for (guint i = 1; i < map->modules->len; i++) {
        const struct traced_module *module = map->modules->pdata[i];
        if (module->start == values[MODULE_start].u && strcmp(module->path, path) == 0 &&
            strcmp(module->build_id, build_id) == 0) {
            g_ptr_array_add(map->modules, g_ptr_array_steal_index(map->modules, i));
            return;
        }
    }
    add_module(map, path, build_id, values[MODULE_base].u, values[MODULE_start].u,
               values[MODULE_end].u);
}

struct traced_site *module_map_get_site(struct module_map *map, uint64_t address)
{
    guint index = map->modules->len - 1;
    const struct traced_module *module = map->modules->pdata[index];
    while (index > 0 && (address < module->start || address >= module->end))
        module = map->modules->pdata[--index];
    struct traced_site *site = g_hash_table_lookup(module->sites, &address);
    if (!site) {
        site = g_memdup2(&(struct traced_site){.address = address, .module = module}, sizeof *site);
        g_hash_table_add(module->sites, site);
    }
    return site;
}

const char *module_map_get_undecidable_pattern(const struct module_map *map)
{
    return map->undecidable_pattern;
}

const char *traced_site_get_name(struct traced_site *site)
{
    if (!site->name) {
        const struct traced_module *module = site->module;
        g_autofree char *name =
            symbolizer_format_address(module->path, module->build_id, site->address - module->base);
        site->name = g_intern_string(name);
    }
    return site->name;
}

static bool evaluate_pattern(const struct traced_site *site, const char *pattern)
{
    const struct traced_module *module = site->module;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct source_frame));
    symbolizer_append_frames(frames, module->path, module->build_id, site->address - module->base);
    enum site_match match = site_match_source_frames(pattern, frames);
    if (match == SITE_NEEDS_CALLERS)
        module->map->undecidable_pattern = pattern;
    return match == SITE_MATCH;
}

bool traced_site_matches(struct traced_site *site, const char *pattern)
{
    if (!site->matches_by_pattern)
        site->matches_by_pattern = g_hash_table_new(nullptr, nullptr);
    void *is_match = nullptr;
    if (!g_hash_table_lookup_extended(site->matches_by_pattern, pattern, nullptr, &is_match)) {
        is_match = GINT_TO_POINTER(evaluate_pattern(site, pattern));
        g_hash_table_insert(site->matches_by_pattern, (char *)pattern, is_match);
    }
    return is_match != nullptr;
}
