/*
 * Limits the disk space that lttng-consumerd uses. Overrides write.
 *
 * It applies --keep-last (see eviction.h), and ends the recording before the disk is full. If a
 * write still fails with ENOSPC or EDQUOT, it reports success: otherwise the consumer stops
 * draining that buffer and the session daemon stops responding, which blocks the traced processes.
 * The supervisor truncates the partly written packets afterwards, and counts the lost events.
 */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tools/common/files.h"
#include "tools/lttng_shim/eviction.h"
#include "tools/storage/ctf_packets.h"
#include "trace/base/attributes.h"
#include "trace/base/errno_guard.h"
#include "trace/ipc/control_block.h"
#include "trace/loader/dynamic_symbols.h"

enum { METADATA_RESERVE_BYTES = 64 * 1024, MAX_BYTES_BETWEEN_CHECKS = 4 << 20 };

/* Never reset, because a file that lacks a packet in its middle cannot be decoded. */
static atomic_bool is_dropping_events;
static atomic_bool is_dropping_metadata;
static struct control_block *control_block;

static void map_control_block(void)
{
    const char *run_directory = getenv("LTTNG_HOME");
    control_block = run_directory ? control_block_map(run_directory) : nullptr;
}

/* Returns whether control_block is valid. */
static bool ensure_control_block(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, map_control_block);
    return control_block;
}

static bool is_disk_full_error(int error)
{
    return error == ENOSPC || error == EDQUOT;
}

static void start_dropping_events(void)
{
    if (!atomic_exchange(&is_dropping_events, true) && ensure_control_block())
        recording_state_set_disk_full(&control_block->recording);
}

/*
 * Returns whether disk_reserve_bytes remain free after writing `size` bytes. Other programs also
 * write to the disk, so the check is repeated after an eighth of the available space.
 */
static bool has_disk_space(int fd, size_t size)
{
    static int64_t bytes_until_check;
    struct statvfs disk;
    bytes_until_check -= (int64_t)size;
    if (bytes_until_check > 0 || fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0)
        return true;
    int64_t available_bytes =
        (int64_t)(disk.f_bavail * disk.f_frsize - control_block->disk_reserve_bytes - size);
    bytes_until_check = MIN(available_bytes / 8, MAX_BYTES_BETWEEN_CHECKS);
    return available_bytes >= 0;
}

/* Returns false if the packet is to be skipped. A single thread writes all event packets. */
static bool prepare_event_write(int fd, const char *packet, size_t size)
{
    if (is_dropping_events || !ensure_control_block())
        return true;
    struct retention_state *retention = &control_block->retention;
    if (retention->max_bytes && !eviction_prepare_write(retention, fd, packet, size))
        return false;
    if (!has_disk_space(fd, size))
        start_dropping_events();
    return true;
}

/* The events that are already on the disk may depend on metadata that is not yet written. */
static void free_space_for_metadata(int fd, size_t partial_packet_size)
{
    off_t packet_offset = lseek(fd, 0, SEEK_CUR) - (off_t)partial_packet_size;
    (void)!ftruncate(fd, MAX(packet_offset - METADATA_RESERVE_BYTES, 0));
}

static ssize_t write_packet(int fd, const char *packet, size_t size, bool is_metadata)
{
    const atomic_bool *is_dropping = is_metadata ? &is_dropping_metadata : &is_dropping_events;
    for (size_t offset = 0; offset < size && !*is_dropping;) {
        ssize_t length = NEXT(write)(fd, packet + offset, size - offset);
        if (length >= 0) {
            offset += length;
        } else if (is_disk_full_error(errno)) {
            start_dropping_events();
            if (is_metadata)
                is_dropping_metadata = true;
            else
                free_space_for_metadata(fd, offset);
        } else if (errno != EINTR) {
            return -1;
        }
    }
    return (ssize_t)size;
}

/* Stores the path of `fd` in `path`. */
static bool is_index_file(int fd, char path[PATH_MAX])
{
    const char *extension = fd_get_path(fd, path) ? strrchr(path, '.') : nullptr;
    return extension && strcmp(extension, ".idx") == 0;
}

/* Writes anything other than a CTF packet: an index file, a pipe or the log. */
static ssize_t write_other_data(int fd, const void *data, size_t size)
{
    ssize_t length = NEXT(write)(fd, data, size);
    bool is_disk_full = length < 0 && is_disk_full_error(errno);
    PRESERVE_ERRNO();
    char path[PATH_MAX];
    /* Eviction would invalidate an index, and Babeltrace does not need one. */
    if (size == CTF_INDEX_HEADER_SIZE && is_index_file(fd, path) && ensure_control_block() &&
        control_block->retention.max_bytes) {
        unlink(path);
        fd_redirect_to_file(fd, "/dev/null", 0);
    }
    if (is_disk_full && is_index_file(fd, path)) {
        start_dropping_events();
        return (ssize_t)size;
    }
    return length;
}

EXPORTED ssize_t write(int fd, const void *buf, size_t n)
{
    uint32_t magic = 0;
    if (n >= CTF_PACKET_ALIGNMENT)
        memcpy(&magic, buf, sizeof magic);
    switch (magic) {
    case CTF_EVENT_PACKET_MAGIC:
        return prepare_event_write(fd, buf, n) ? write_packet(fd, buf, n, false) : (ssize_t)n;
    case CTF_METADATA_PACKET_MAGIC:
        return write_packet(fd, buf, n, true);
    default:
        return write_other_data(fd, buf, n);
    }
}
