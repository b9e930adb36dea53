/* Makes dlsym and dlvsym return blastrace's entry point for a traced function. */
#pragma once

#include <stdint.h>

/*
 * Returns the trampoline's jump target: a function that returns the lookup's result. Returns
 * nullptr if the real dlsym or dlvsym should handle the lookup. `version` is nullptr for dlsym.
 */
void *dlsym_hooks_resolve(void *handle, const char *name, const char *version, uintptr_t site);
/* Returns a jump target that makes this thread's current lookup return `address`. */
void *dlsym_hooks_set_result(void *address);
