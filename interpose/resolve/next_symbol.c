/* Resolves the function behind a versioned hook. */
#include "interpose/resolve/next_symbol.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "trace/loader/loaded_objects.h"

void *next_symbol_resolve_versioned(const char *name, const char *soname)
{
    struct loaded_object library;
    void *real = loaded_objects_find_by_soname(soname, &library)
                     ? dynamic_find_symbol(library.dynamic, name)
                     : nullptr;
    /* The library may have been loaded under another soname. */
    real = real ? real : dynamic_find_next_symbol(&(void *){nullptr}, name);
    if (!real) {
        fprintf(stderr, "%s: symbol lookup error: undefined symbol: %s, version %s\n",
                program_invocation_name, name, soname);
        _exit(127);
    }
    return real;
}
