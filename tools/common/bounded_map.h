/*
 * A hash map with a fixed memory budget. Adding an entry to a full map first removes all entries,
 * so a missing entry does not imply that it was never added.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct bounded_map;

struct bounded_map *bounded_map_new(size_t value_size);
/*
 * An entry is identified by (scope, key); scope is only compared by address. Returns nullptr if
 * there is no such entry. A returned value is valid until the next entry is added.
 */
void *bounded_map_find(struct bounded_map *map, const void *scope, uint64_t key);
/* A new value is zero-filled. */
void *bounded_map_find_or_add(struct bounded_map *map, const void *scope, uint64_t key);
void bounded_map_remove(struct bounded_map *map, const void *scope, uint64_t key);
/* Whether the map has ever discarded its entries. */
bool bounded_map_has_overflowed(const struct bounded_map *map);
void bounded_map_free(struct bounded_map *map);
