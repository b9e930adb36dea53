/* Resolves the real functions of each loaded instance of NVIDIA's libraries. */
#pragma once

#include "trace/cuda/real_api.h"

/* Called, with the resolver lock held, when a library instance is unloaded. */
typedef void instance_unload_callback(enum api_library library, unsigned instance);
void library_instances_set_unload_callback(instance_unload_callback *callback);

/*
 * Resolves the functions of one instance, if it is loaded, and returns its table. Uses the loader:
 * hold no lock, and preserve the program's dlerror message.
 */
struct real_api *library_instances_bind(enum api_library library, unsigned instance_index);
/*
 * Returns the index of the instance that defines `function` at `address`, or -1 if it cannot be
 * traced. Uses the loader as library_instances_bind does.
 */
int library_instances_find(const struct api_function *function, void *address);

bool library_instance_is_standin(enum api_library library, unsigned instance_index);
/* Unbinds the instance that contains `address`, which is about to be unloaded. */
void library_instances_unbind_by_address(uintptr_t address);
/* Unbinds the instances that are no longer loaded. Call after dlclose. */
void library_instances_unbind_unloaded(void);
