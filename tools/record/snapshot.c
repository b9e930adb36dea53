/* Copies the retained stream files of a recording into a separate trace. */
#include "tools/record/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/files.h"
#include "tools/storage/repair.h"
#include "tools/storage/stream_files.h"
#include "trace/base/clock.h"
#include "trace/base/errno_guard.h"

/* GPU times are written after their calls, so some of the space is for the events that follow. */
#define TRAILING_INTERVAL_NS (300 * NS_PER_MS)
enum { TRAILING_SPACE_DIVISOR = 16, METADATA_SPACE_DIVISOR = 32 };

static char *replace_path_prefix(const char *path, const char *source_directory,
                                 const char *target_directory)
{
    return g_strconcat(target_directory, path + strlen(source_directory), nullptr);
}

static bool copy_file(const char *path, const char *target, off_t size)
{
    int source_fd = open(path, O_RDONLY | O_CLOEXEC);
    int target_fd = source_fd < 0 ? -1 : file_copy_prefix(source_fd, target, size);
    if (source_fd >= 0) {
        PRESERVE_ERRNO();
        close(source_fd);
    }
    return target_fd >= 0 && close(target_fd) == 0;
}

static bool link_or_copy_stream(const struct stream_file *file, const char *source_directory,
                                const char *target_directory)
{
    g_autofree char *target = replace_path_prefix(file->path, source_directory, target_directory);
    g_autofree char *parent = g_path_get_dirname(target);
    return g_mkdir_with_parents(parent, 0700) == 0 &&
           ((stream_file_is_closed(file) && link(file->path, target) == 0) ||
            copy_file(file->path, target, file->packets.size));
}

static bool has_calls_between(const struct stream_file *file, uint64_t start_ns, uint64_t end_ns)
{
    return !file->is_process_info && file->packets.end_ns > start_ns &&
           file->packets.begin_ns <= end_ns;
}

/* Advances the start of the pin until its files fit in `free_bytes`. */
static void shrink_pin_to_fit(const struct stream_files *files, struct retention_pin *pin,
                              int64_t free_bytes)
{
    for (size_t i = 0; i < files->count; i++)
        free_bytes -= files->items[i].is_process_info ? files->items[i].packets.size : 0;
    for (size_t i = files->count; i-- > 0;) {
        const struct stream_file *file = &files->items[i];
        /* A file that extends past the pin's end cannot be omitted. */
        if (has_calls_between(file, pin->start_ns, pin->end_ns) &&
            (free_bytes -= file->packets.size) < 0 && file->packets.end_ns < pin->end_ns)
            pin->start_ns = file->packets.end_ns;
    }
}

bool snapshot_copy_streams(const char *trace_directory, const char *snapshot_directory,
                           const struct retention_state *retention, struct retention_pin *pin)
{
    uint64_t size = retention->max_bytes;
    g_autofree char *processes = g_build_filename(trace_directory, PROCESSES_DIRECTORY, nullptr);
    struct stream_files files = stream_files_list(processes);
    int64_t trailing_bytes = (int64_t)(size / TRAILING_SPACE_DIVISOR);
    shrink_pin_to_fit(&files, pin,
                      (int64_t)(size - size / METADATA_SPACE_DIVISOR) - trailing_bytes);
    bool is_complete = true;
    for (size_t i = 0; is_complete && i < files.count; i++) {
        const struct stream_file *file = &files.items[i];
        if (file->packets.size == 0)
            continue;
        if (file->is_process_info || has_calls_between(file, pin->start_ns, pin->end_ns))
            is_complete = link_or_copy_stream(file, trace_directory, snapshot_directory) ||
                          (!file->is_process_info &&
                           file->packets.end_ns <= retention->pinned_evicted_until_ns);
        else if (has_calls_between(file, pin->end_ns, pin->end_ns + TRAILING_INTERVAL_NS) &&
                 (trailing_bytes -= file->packets.size) >= 0)
            /* Not pinned, so the file may have been evicted. */
            link_or_copy_stream(file, trace_directory, snapshot_directory);
    }
    uint64_t evicted_until_ns = retention->pinned_evicted_until_ns;
    pin->start_ns = MAX(pin->start_ns, evicted_until_ns);
    PRESERVE_ERRNO();
    stream_files_clear(&files);
    return is_complete;
}

bool snapshot_copy_metadata(const char *trace_directory, const char *snapshot_directory)
{
    g_autofree char *processes = g_build_filename(snapshot_directory, PROCESSES_DIRECTORY, nullptr);
    g_autoptr(GDir) entries = g_dir_open(processes, 0, nullptr);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *target = g_build_filename(processes, name, "metadata", nullptr);
        g_autofree char *path = replace_path_prefix(target, snapshot_directory, trace_directory);
        struct stat file;
        if (stat(path, &file) != 0 || !copy_file(path, target, file.st_size))
            return false;
    }
    repair_trace(snapshot_directory);
    return true;
}
