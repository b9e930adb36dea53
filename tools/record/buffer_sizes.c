/* Computes the size of LTTng's ring buffers. Each traced process has one buffer per CPU. */
#include "tools/record/buffer_sizes.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define TARGET_BYTES_PER_PROCESS (64 * MIB)
#define MIN_SUBBUFFER_SIZE (64 * KIB)
#define MAX_SUBBUFFER_SIZE (512 * KIB)
#define MAX_RETENTION_FILE_SIZE (64 * MIB)

enum { DEFAULT_SUBBUFFER_COUNT = 16, RETENTION_FILE_COUNT = 64 };

/* LTTng allocates a buffer for every possible CPU, regardless of affinity masks and cgroups. */
static unsigned get_possible_cpu_count(void)
{
    g_autofree char *ranges = nullptr;
    if (!g_file_get_contents("/sys/devices/system/cpu/possible", &ranges, nullptr, nullptr))
        return sysconf(_SC_NPROCESSORS_CONF);
    g_strchomp(ranges);
    const char *last_number = ranges + strlen(ranges);
    while (last_number > ranges && g_ascii_isdigit(last_number[-1]))
        last_number--;
    return strtoul(last_number, nullptr, 10) + 1;
}

struct buffer_sizes buffer_sizes_get_default(void)
{
    struct buffer_sizes sizes = {.cpu_count = get_possible_cpu_count(),
                                 .subbuffer_count = DEFAULT_SUBBUFFER_COUNT,
                                 .subbuffer_size = MAX_SUBBUFFER_SIZE};
    while (sizes.subbuffer_size > MIN_SUBBUFFER_SIZE &&
           sizes.cpu_count * sizes.subbuffer_size * sizes.subbuffer_count >
               TARGET_BYTES_PER_PROCESS)
        sizes.subbuffer_size /= 2;
    /* LTTng adds one sub-buffer for the consumer. */
    sizes.bytes_per_process = sizes.cpu_count * sizes.subbuffer_size * (sizes.subbuffer_count + 1);
    return sizes;
}

struct buffer_sizes buffer_sizes_get_for_retention(uint64_t retention_size)
{
    /* Eviction removes entire files, and a file contains at least one sub-buffer. */
    struct buffer_sizes sizes = buffer_sizes_get_default();
    sizes.max_file_size =
        CLAMP(retention_size / RETENTION_FILE_COUNT, MIN_SUBBUFFER_SIZE, MAX_RETENTION_FILE_SIZE);
    while (sizes.subbuffer_size > sizes.max_file_size) {
        sizes.subbuffer_size /= 2;
        sizes.subbuffer_count *= 2;
    }
    return sizes;
}
