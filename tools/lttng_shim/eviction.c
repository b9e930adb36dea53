/* Enforces --keep-last by rotating stream files and removing the oldest. */
#include "tools/lttng_shim/eviction.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/files.h"
#include "tools/storage/stream_files.h"
#include "trace/base/clock.h"
#include "trace/base/string_prefix.h"

/*
 * An eviction pass runs after each 1/16 of max_bytes is written, and leaves 1/8 of it free. The
 * remaining 1/16 is for the files that LTTng writes between passes, such as metadata.
 */
enum { PASS_INTERVAL_DIVISOR = 16, HEADROOM_DIVISOR = 8 };

/* Returns the size that an eviction pass reduces the trace to. */
static int64_t get_target_size(const struct retention_state *retention)
{
    return (int64_t)(retention->max_bytes - retention->max_bytes / HEADROOM_DIVISOR);
}

/* Returns 0 if no pin is set. */
static uint64_t get_latest_pin_ns(const struct retention_state *retention)
{
    uint64_t latest_ns = 0;
    for (int i = 0; i < RETENTION_PIN_COUNT; i++) {
        uint64_t pinned_until_ns = retention->pinned_until_ns[i];
        latest_ns = MAX(latest_ns, pinned_until_ns);
    }
    return latest_ns;
}

static bool has_pins(const struct retention_state *retention)
{
    return get_latest_pin_ns(retention) != 0;
}

static bool is_pinned(const struct retention_state *retention, const struct stream_file *file)
{
    return file->packets.size > 0 && file->packets.begin_ns <= get_latest_pin_ns(retention);
}

static void advance_watermark(_Atomic uint64_t *watermark_ns, uint64_t time_ns)
{
    if (time_ns > *watermark_ns)
        *watermark_ns = time_ns;
}

/* Returns whether this process has a file under `directory` open, or true if that is unknown. */
static bool has_open_file_under(const char *directory)
{
    DIR *entries = opendir("/proc/self/fd");
    if (!entries)
        return true;
    bool is_open = false;
    for (const struct dirent *entry; !is_open && (entry = readdir(entries));) {
        char path[PATH_MAX];
        int fd = (int)strtol(entry->d_name, nullptr, 10);
        is_open = fd_get_path(fd, path) && starts_with(path, directory);
    }
    closedir(entries);
    return is_open;
}

/* Returns the bytes freed. A stream's current file is still open, so it is truncated instead. */
static int64_t evict_file(const struct stream_file *file)
{
    if (stream_file_is_closed(file))
        unlink(file->path);
    else if (file->packets.size > 0)
        (void)!truncate(file->path, 0);
    return file->packets.size;
}

/* Returns the bytes freed. */
static int64_t evict_process_if_exited(const char *directory)
{
    /* A process that is still registering has no metadata yet, and may have no open file. */
    char path[PATH_MAX];
    struct stat metadata;
    snprintf(path, sizeof path, "%s/metadata", directory);
    if (stat(path, &metadata) != 0 || metadata.st_size == 0 || has_open_file_under(directory))
        return 0;
    int64_t size = (int64_t)directory_get_size(directory);
    directory_remove_recursive(directory);
    return size;
}

static void evict_unpinned_calls(struct retention_state *retention,
                                 const struct stream_files *files, int64_t excess_bytes)
{
    /* For each process, its files of calls that remain. */
    size_t *file_counts = calloc(files->process_count + 1, sizeof *file_counts);
    for (size_t i = 0; file_counts && i < files->count; i++)
        file_counts[files->items[i].process_index] += !files->items[i].is_process_info;
    for (size_t i = 0; excess_bytes > 0 && i < files->count; i++) {
        const struct stream_file *file = &files->items[i];
        if (file->is_process_info || is_pinned(retention, file))
            continue;
        /*
         * Store the watermark, then load the pins again. A process that sets a pin does the
         * reverse, so either this thread sees the pin or that process sees the watermark.
         */
        advance_watermark(&retention->evicted_until_ns, file->packets.end_ns);
        if (is_pinned(retention, file))
            continue;
        excess_bytes -= evict_file(file);
        if (file_counts && --file_counts[file->process_index] == 0 && !has_pins(retention))
            excess_bytes -=
                evict_process_if_exited(files->process_directories[file->process_index]);
    }
    free(file_counts);
}

/*
 * A pin also covers the events that were still in LTTng's buffers, which can exceed max_bytes. This
 * limits the pinned files to one target size per pin, and keeps those that contain a pin's time.
 */
static void evict_excess_pinned_calls(struct retention_state *retention, struct stream_files *files,
                                      int64_t pinned_bytes)
{
    int64_t excess_bytes = pinned_bytes;
    uint64_t earliest_pin_ns = UINT64_MAX;
    for (int i = 0; i < RETENTION_PIN_COUNT; i++) {
        uint64_t pinned_until_ns = retention->pinned_until_ns[i];
        if (pinned_until_ns) {
            earliest_pin_ns = MIN(earliest_pin_ns, pinned_until_ns);
            excess_bytes -= get_target_size(retention);
        }
    }
    for (size_t i = 0; excess_bytes > 0 && i < files->count; i++) {
        struct stream_file *file = &files->items[i];
        if (file->is_process_info || !is_pinned(retention, file) ||
            file->packets.end_ns >= earliest_pin_ns)
            continue;
        advance_watermark(&retention->evicted_until_ns, file->packets.end_ns);
        advance_watermark(&retention->pinned_evicted_until_ns, file->packets.end_ns);
        excess_bytes -= evict_file(file);
        file->packets.size = 0;
    }
}

/* Returns the bytes freed. Only a program that keeps capturing graphs reaches this limit. */
static int64_t evict_process_info(struct retention_state *retention,
                                  const struct stream_files *files, int64_t excess_bytes)
{
    int64_t freed_bytes = 0;
    for (size_t i = 0; freed_bytes < excess_bytes && i < files->count && !has_pins(retention);
         i++) {
        if (files->items[i].is_process_info) {
            retention->has_evicted_state_events = true;
            freed_bytes += evict_file(&files->items[i]);
        }
    }
    return freed_bytes;
}

static void run_eviction_pass(struct retention_state *retention, const char *processes_directory)
{
    struct stream_files files = stream_files_list(processes_directory);
    int64_t total_bytes = (int64_t)directory_get_size(processes_directory);
    int64_t pinned_bytes = 0;
    int64_t process_info_bytes = 0;
    for (size_t i = 0; i < files.count; i++) {
        const struct stream_file *file = &files.items[i];
        if (file->is_process_info)
            process_info_bytes += file->packets.size;
        else if (is_pinned(retention, file))
            pinned_bytes += file->packets.size;
    }
    evict_excess_pinned_calls(retention, &files, pinned_bytes);
    total_bytes -= pinned_bytes; /* they count toward their snapshots */
    int64_t max_process_info_bytes = (int64_t)(retention->max_bytes / 2);
    total_bytes -=
        evict_process_info(retention, &files, process_info_bytes - max_process_info_bytes);
    evict_unpinned_calls(retention, &files, total_bytes - get_target_size(retention));
    stream_files_clear(&files);
}

/* `fd` is a stream file, PROCESSES_DIRECTORY/PROCESS/STREAM. */
static bool get_processes_directory(int fd, char path[PATH_MAX])
{
    if (!fd_get_path(fd, path))
        return false;
    *strrchr(path, '/') = '\0';
    *strrchr(path, '/') = '\0';
    return true;
}

static void rotate_stream_file(int fd)
{
    char path[PATH_MAX];
    char next_path[PATH_MAX];
    if (!fd_get_path(fd, path))
        return;
    stream_file_get_next_path(path, next_path);
    fd_redirect_to_file(fd, next_path, O_CREAT | O_EXCL);
}

bool eviction_prepare_write(struct retention_state *retention, int fd, const char *packet,
                            size_t size)
{
    /* A short-lived process writes one packet, and its other files are several times as large. */
    enum { PACKET_OVERHEAD_BYTES = 4 * CTF_PACKET_ALIGNMENT };
    static uint64_t bytes_since_pass;
    struct ctf_packet_header header;
    memcpy(&header, packet, sizeof header);
    /* An exiting process flushes an empty packet per CPU. Hundreds would evict its last calls. */
    if (ctf_packet_is_empty(&header) && lseek(fd, 0, SEEK_END) == 0)
        return false;
    bytes_since_pass += size + PACKET_OVERHEAD_BYTES;
    char directory[PATH_MAX];
    if (bytes_since_pass > retention->max_bytes / PASS_INTERVAL_DIVISOR &&
        get_processes_directory(fd, directory)) {
        run_eviction_pass(retention, directory);
        bytes_since_pass = size;
    }
    /* The seek also resets the offset of a file that evict_file() has truncated. */
    if ((uint64_t)lseek(fd, 0, SEEK_END) >= retention->file_bytes)
        rotate_stream_file(fd);
    retention->last_packet_ns = header.begin_ns;
    retention->last_write_ns = clock_get_ns();
    return true;
}
