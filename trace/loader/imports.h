/*
 * Enumerates the undefined symbols of a loaded object, with the addresses that they are bound to.
 */
#pragma once

#include "trace/loader/loaded_objects.h"

struct imported_symbol {
    const char *name;
    const char *version; /* nullptr for an unversioned reference */
    const char *soname;  /* of the library that must define `version` */
    uintptr_t target;    /* inside the importing object until lazy binding resolves it */
};

/* Calls `visit` for each import until it returns true. Returns whether it did. */
bool imports_search(const struct loaded_object *object,
                    bool (*visit)(const struct imported_symbol *import, void *context),
                    void *context);
