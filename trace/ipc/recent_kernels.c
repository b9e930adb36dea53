/* A lock-free circular buffer of kernel names. */
#include "trace/ipc/recent_kernels.h"

#include <string.h>

static void copy_words(union recent_kernel *target, const union recent_kernel *source, size_t size)
{
    for (size_t i = 0; i * sizeof *target->words < size; i++)
        __atomic_store_n(&target->words[i], __atomic_load_n(&source->words[i], __ATOMIC_RELAXED),
                         __ATOMIC_RELAXED);
}

void recent_kernels_add(struct recent_kernels *kernels, const char *name, bool is_in_call)
{
    union recent_kernel kernel;
    size_t length = strnlen(name, sizeof kernel.name - 1);
    size_t size = sizeof kernel.is_in_call + length + 1;
    kernel.words[(size - 1) / sizeof *kernel.words] = 0; /* terminates the name */
    kernel.is_in_call = is_in_call;
    memcpy(kernel.name, name, length);
    uint64_t launch_index = __atomic_fetch_add(&kernels->launch_count, 1, __ATOMIC_RELAXED);
    copy_words(&kernels->entries[launch_index % MAX_RECENT_KERNELS], &kernel, size);
}

void recent_kernels_copy(struct recent_kernels *copy, const struct recent_kernels *kernels)
{
    copy->launch_count = __atomic_load_n(&kernels->launch_count, __ATOMIC_RELAXED);
    for (int i = 0; i < MAX_RECENT_KERNELS; i++)
        copy_words(&copy->entries[i], &kernels->entries[i], sizeof copy->entries[i]);
}
