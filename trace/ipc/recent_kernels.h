/* The names of the most recent kernels that a process launched, from any code. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum { MAX_RECENT_KERNELS = 8 };

union recent_kernel {
    struct {
        bool is_in_call; /* launched inside a cuBLAS or cuSOLVER call */
        char name[479];
    };
    uint64_t words[60]; /* for atomic copies */
};

struct recent_kernels {
    uint64_t launch_count;
    /* A circular buffer, indexed by launch number. */
    union recent_kernel entries[MAX_RECENT_KERNELS];
};

/*
 * Both are lock-free, and may run concurrently. An entry that is being written may be copied torn.
 */
void recent_kernels_add(struct recent_kernels *kernels, const char *name, bool is_in_call);
void recent_kernels_copy(struct recent_kernels *copy, const struct recent_kernels *kernels);
