/* A GHashTable that is emptied when it reaches its memory budget. */
#include "tools/common/bounded_map.h"

#include <glib.h>

#include "trace/base/hash.h"

/* ENTRY_OVERHEAD_BYTES approximates the key, malloc's header and the hash table's slot. */
enum { MAX_MAP_BYTES = 3 * 1024 * 1024, ENTRY_OVERHEAD_BYTES = 64 };

struct bounded_map_entry {
    const void *scope;
    uint64_t key;
    uint64_t value[];
};

struct bounded_map {
    GHashTable *entries;
    struct bounded_map_entry *cached_entry; /* the result of the last lookup */
    size_t value_size;
    bool has_overflowed;
};

static guint hash_entry(const void *data)
{
    const struct bounded_map_entry *entry = data;
    return hash_combine((uintptr_t)entry->scope, entry->key);
}

static gboolean have_equal_keys(const void *left, const void *right)
{
    const struct bounded_map_entry *a = left;
    const struct bounded_map_entry *b = right;
    return a->key == b->key && a->scope == b->scope;
}

struct bounded_map *bounded_map_new(size_t value_size)
{
    struct bounded_map *map = g_new0(struct bounded_map, 1);
    map->entries = g_hash_table_new_full(hash_entry, have_equal_keys, g_free, nullptr);
    map->value_size = value_size;
    return map;
}

void *bounded_map_find(struct bounded_map *map, const void *scope, uint64_t key)
{
    struct bounded_map_entry lookup_key = {scope, key};
    if (!map->cached_entry || !have_equal_keys(map->cached_entry, &lookup_key))
        map->cached_entry = g_hash_table_lookup(map->entries, &lookup_key);
    return map->cached_entry ? map->cached_entry->value : nullptr;
}

void *bounded_map_find_or_add(struct bounded_map *map, const void *scope, uint64_t key)
{
    void *value = bounded_map_find(map, scope, key);
    if (value)
        return value;
    size_t capacity = MAX_MAP_BYTES / (map->value_size + ENTRY_OVERHEAD_BYTES);
    if (g_hash_table_size(map->entries) >= capacity) {
        g_hash_table_remove_all(map->entries);
        map->has_overflowed = true;
    }
    map->cached_entry = g_malloc0(sizeof *map->cached_entry + map->value_size);
    *map->cached_entry = (struct bounded_map_entry){scope, key};
    g_hash_table_add(map->entries, map->cached_entry);
    return map->cached_entry->value;
}

void bounded_map_remove(struct bounded_map *map, const void *scope, uint64_t key)
{
    map->cached_entry = nullptr;
    g_hash_table_remove(map->entries, &(struct bounded_map_entry){scope, key});
}

bool bounded_map_has_overflowed(const struct bounded_map *map)
{
    return map->has_overflowed;
}

void bounded_map_free(struct bounded_map *map)
{
    g_hash_table_unref(map->entries);
    g_free(map);
}
