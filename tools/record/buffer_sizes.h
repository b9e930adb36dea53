/* Computes the size of LTTng's ring buffers. Each traced process has one buffer per CPU. */
#pragma once

#include <stdint.h>

struct buffer_sizes {
    unsigned cpu_count;
    unsigned subbuffer_count;
    uint64_t subbuffer_size;
    uint64_t bytes_per_process;
    uint64_t max_file_size; /* with --keep-last, the size at which a stream starts a new file */
};

struct buffer_sizes buffer_sizes_get_default(void);
/* retention_size is the value of --keep-last. */
struct buffer_sizes buffer_sizes_get_for_retention(uint64_t retention_size);
