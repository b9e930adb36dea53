/* Repairs damage that makes Babeltrace reject an entire trace, such as a partly written packet. */
#include "tools/storage/repair.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/files.h"
#include "tools/storage/ctf_packets.h"
#include "tools/storage/discovery.h"

/* In the header of an LTTng index file. */
enum { INDEX_ENTRY_SIZE_OFFSET = 12 };
/* In a CTF 1.8 metadata packet. */
enum { METADATA_SIZES_OFFSET = 24, METADATA_HEADER_SIZE = 37 };

struct metadata_packet_sizes {
    uint32_t content_bits;
    uint32_t packet_bits;
};

/* The first fields of an entry in an LTTng index file. They are big-endian. */
struct index_entry {
    uint64_t offset;
    uint64_t packet_bits;
};

static bool truncate_if_larger(const char *path, off_t size)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > size && truncate(path, size) == 0;
}

/* Returns the end offset of the last complete packet that also ends a TSDL declaration. */
static size_t get_valid_metadata_size(const char *metadata, size_t size)
{
    static const char terminator[] = "};\n\n";
    size_t valid_size = 0;
    for (size_t offset = 0; offset + METADATA_HEADER_SIZE <= size;) {
        struct metadata_packet_sizes sizes;
        memcpy(&sizes, metadata + offset + METADATA_SIZES_OFFSET, sizeof sizes);
        size_t content_size = sizes.content_bits / CHAR_BIT;
        size_t content_end = offset + content_size;
        offset += sizes.packet_bits / CHAR_BIT;
        if (offset > size || content_end > offset || content_size < METADATA_HEADER_SIZE)
            break;
        const char *tail = metadata + content_end - strlen(terminator);
        if (memcmp(tail, terminator, strlen(terminator)) == 0)
            valid_size = offset;
    }
    return valid_size;
}

/* A manual LTTng session writes the process name into a TSDL string literal without escaping it. */
static void sanitize_process_name(const char *path, const char *metadata, size_t size)
{
    static const char prefix[] = "\tprocname = \"";
    static const char suffix[] = "\";\n\t";
    enum { MAX_NAME_LENGTH = 16 };
    const char *name = memmem(metadata, size, prefix, strlen(prefix));
    if (!name || (name += strlen(prefix)) + MAX_NAME_LENGTH + strlen(suffix) > metadata + size)
        return;
    size_t length = MAX_NAME_LENGTH;
    while (length > 0 && memcmp(name + length, suffix, strlen(suffix)) != 0)
        length--;
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    for (size_t i = 0; i < length; i++)
        if (strchr("\"\\\n", name[i]))
            (void)!pwrite(fd, "_", 1, name + i - metadata);
    close(fd);
}

/* A --keep-last trace has no index files. */
static bool repair_unindexed_stream(const char *path, off_t size, uint64_t max_packet_count)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    off_t valid_size = ctf_packets_get_complete_size(fd, size, max_packet_count);
    close(fd);
    return truncate_if_larger(path, valid_size);
}

static char *get_index_path(const char *stream_path)
{
    g_autofree char *directory = g_path_get_dirname(stream_path);
    g_autofree char *name = g_path_get_basename(stream_path);
    return g_strdup_printf("%s/index/%s.idx", directory, name);
}

bool repair_stream_file(const char *path, uint64_t max_packet_count)
{
    g_autofree char *index_path = get_index_path(path);
    g_autofree char *index = nullptr;
    size_t index_size = 0;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (!g_file_get_contents(index_path, &index, &index_size, nullptr))
        return repair_unindexed_stream(path, status.st_size, max_packet_count);
    uint32_t entry_size = 0;
    if (index_size >= CTF_INDEX_HEADER_SIZE)
        memcpy(&entry_size, index + INDEX_ENTRY_SIZE_OFFSET, sizeof entry_size);
    entry_size = GUINT32_FROM_BE(entry_size);

    uint64_t valid_size = 0;
    size_t offset = CTF_INDEX_HEADER_SIZE;
    struct index_entry entry;
    while (max_packet_count-- > 0 && entry_size >= sizeof entry &&
           offset + entry_size <= index_size) {
        memcpy(&entry, index + offset, sizeof entry);
        uint64_t packet_end =
            GUINT64_FROM_BE(entry.offset) + GUINT64_FROM_BE(entry.packet_bits) / CHAR_BIT;
        if (packet_end > (uint64_t)status.st_size)
            break;
        valid_size = packet_end;
        offset += entry_size;
    }
    bool was_index_truncated = truncate_if_larger(index_path, (off_t)offset);
    return truncate_if_larger(path, (off_t)valid_size) || was_index_truncated;
}

static bool repair_process_directory(const char *directory)
{
    g_autofree char *metadata_path = g_build_filename(directory, "metadata", nullptr);
    g_autofree char *metadata = nullptr;
    size_t size = 0;
    if (!g_file_get_contents(metadata_path, &metadata, &size, nullptr))
        return false;
    size_t valid_size = get_valid_metadata_size(metadata, size);
    if (valid_size == 0) {
        /* None of its events can be decoded, and Babeltrace would reject the other processes. */
        directory_remove_recursive(directory);
        return true;
    }
    sanitize_process_name(metadata_path, metadata, valid_size);
    bool was_truncated = truncate_if_larger(metadata_path, (off_t)valid_size);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, nullptr);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(directory, name, nullptr);
        if (strcmp(name, "metadata") != 0)
            was_truncated |= repair_stream_file(path, UINT64_MAX);
    }
    return was_truncated;
}

bool repair_trace(const char *trace_directory)
{
    g_autoptr(GPtrArray) directories = discover_ctf_directories(trace_directory);
    bool was_truncated = false;
    for (guint i = 0; i < directories->len; i++)
        was_truncated |= repair_process_directory(directories->pdata[i]);
    return was_truncated;
}
