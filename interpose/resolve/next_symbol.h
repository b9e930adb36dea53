/*
 * Support for the C half of a hook in trampolines.S, which returns the address that the trampoline
 * jumps to.
 */
#pragma once

#include "trace/api/value.h"

/* The caller's integer registers and stack, as the trampoline saved them. */
struct hooked_call {
    union value arguments[6];
    uint64_t vector_register_count;
    uintptr_t site;
    union value stack_arguments[];
};

/*
 * Returns the function that the hook name@soname overrides. If there is none, prints the loader's
 * error message and exits with status 127.
 */
void *next_symbol_resolve_versioned(const char *name, const char *soname);
