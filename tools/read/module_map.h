/* The modules that a traced process has loaded, and the call sites in them. */
#pragma once

#include "trace/api/value.h"

struct module_map;
/* A return address, with the module that contained it at the time. Its module_map owns it. */
struct traced_site;

struct module_map *module_map_new(void);
void module_map_free(struct module_map *map);
/* Handles a blastrace:module event. The module hides earlier ones at the same addresses. */
void module_map_handle_event(struct module_map *map, const union value *values);
struct traced_site *module_map_get_site(struct module_map *map, uint64_t address);
/* Returns a pattern that traced_site_matches() could not decide without callers, or nullptr. */
const char *module_map_get_undecidable_pattern(const struct module_map *map);

/* Returns an interned name such as "solve (solve.c:42)". */
const char *traced_site_get_name(struct traced_site *site);
/* Matches a site= pattern. The result is cached by the address of `pattern`, which must persist. */
bool traced_site_matches(struct traced_site *site, const char *pattern);
