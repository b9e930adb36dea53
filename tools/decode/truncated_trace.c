/* Builds a temporary copy of a truncated trace: complete streams are symbolic links. */
#include "tools/decode/truncated_trace.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/files.h"
#include "tools/common/temp_directory.h"
#include "tools/storage/ctf_packets.h"
#include "tools/storage/repair.h"

struct metadata_header {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum;
    uint32_t content_bits;
    uint32_t packet_bits;
};

static char *temp_directory;

/* Shrinks a truncated packet's header to the bytes present, so that its complete events decode. */
static void copy_stream(int source_fd, off_t size, const char *source_path, const char *path)
{
    struct ctf_packet_header header;
    off_t complete_size = ctf_packets_get_complete_size(source_fd, size, UINT64_MAX);
    if (complete_size == size) {
        g_autofree char *target = g_canonicalize_filename(source_path, nullptr);
        (void)!symlink(target, path);
        return;
    }
    bool has_partial_packet = ctf_packet_read_header(source_fd, complete_size, &header);
    int destination_fd =
        file_copy_prefix(source_fd, path, has_partial_packet ? size : complete_size);
    header.packet_bits = (uint64_t)(size - complete_size) * CHAR_BIT;
    header.content_bits = MIN(header.content_bits, header.packet_bits);
    if (destination_fd >= 0 && has_partial_packet)
        (void)!pwrite(destination_fd, &header, sizeof header, complete_size);
    if (destination_fd >= 0)
        close(destination_fd);
}

static void copy_trace_file(const struct ctf_source *source, const char *name,
                            const char *directory)
{
    g_autofree char *source_path = g_build_filename(source->directory, name, nullptr);
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    struct stat file_status;
    int source_fd = open(source_path, O_RDONLY | O_CLOEXEC);
    if (source_fd < 0)
        return;
    if (fstat(source_fd, &file_status) != 0)
        file_status.st_size = 0;
    if (strcmp(name, "metadata") == 0)
        close(file_copy_prefix(source_fd, path, file_status.st_size));
    else
        copy_stream(source_fd, file_status.st_size, source_path, path);
    close(source_fd);
}

const char *truncated_trace_create_copy(const struct ctf_source *source)
{
    static unsigned copy_count;
    if (!temp_directory && !(temp_directory = temp_directory_create(g_get_tmp_dir())))
        return nullptr;
    g_autofree char *directory = g_strdup_printf("%s/%u", temp_directory, copy_count++);
    if (mkdir(directory, 0700) != 0)
        return nullptr;
    /*
     * Repair before adding the streams: it edits in place, and some streams link to the originals.
     */
    copy_trace_file(source, "metadata", directory);
    repair_trace(directory);
    g_autoptr(GList) names = g_hash_table_get_keys(source->stream_names);
    for (const GList *name = names; name; name = name->next)
        if (strcmp(name->data, "metadata") != 0)
            copy_trace_file(source, name->data, directory);
    return g_intern_string(directory);
}

static bool is_metadata_truncated(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, "metadata", nullptr);
    g_autofree char *bytes = nullptr;
    size_t size = 0;
    size_t offset = 0;
    g_file_get_contents(path, &bytes, &size, nullptr);
    for (struct metadata_header header; offset + sizeof header <= size;
         offset += header.packet_bits / CHAR_BIT) {
        memcpy(&header, bytes + offset, sizeof header);
        if (header.magic != CTF_METADATA_PACKET_MAGIC)
            return offset > 0; /* plain-text metadata has no packets */
        if (header.content_bits > header.packet_bits ||
            header.packet_bits / CHAR_BIT < sizeof header)
            return true;
    }
    return offset != size;
}

void truncated_trace_check_metadata(struct ctf_source *source)
{
    if (!is_metadata_truncated(source->directory))
        return;
    source->is_damaged = true;
    source->repaired_directory = truncated_trace_create_copy(source);
    source->is_rejected = !source->repaired_directory;
}

void truncated_trace_remove_copies(void)
{
    if (temp_directory)
        directory_remove_recursive(temp_directory);
    g_clear_pointer(&temp_directory, g_free);
}
