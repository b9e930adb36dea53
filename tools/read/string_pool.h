/* Sanitizes and interns kernel and NVTX range names, so that equal names are equal pointers. */
#pragma once

#include <stddef.h>

/* Replaces each new name after the pool has reached its memory limit. */
#define OVERFLOW_NAME "(others)"

/* The kernels that one call launched. Valid until the process exits. */
struct kernel_list {
    const char *joined_names; /* separated by ';' */
    size_t count;
    const char *names[];
};

/* Parses the `kernels` field of blastrace:gpu_time. Returns nullptr if `text` is empty. */
const struct kernel_list *string_pool_intern_kernels(const char *text);
/* Removes PyTorch's sequence counters, which would make every range name unique. */
const char *string_pool_intern_range(const char *text);
