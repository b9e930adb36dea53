/* Reads the packet headers of a CTF stream file. */
#include "tools/storage/ctf_packets.h"

#include <string.h>
#include <unistd.h>

bool ctf_packet_read_header(int fd, off_t offset, struct ctf_packet_header *header)
{
    return pread(fd, header, sizeof *header, offset) == sizeof *header &&
           header->magic == CTF_EVENT_PACKET_MAGIC && header->content_bits <= header->packet_bits &&
           header->packet_bits / CHAR_BIT >= sizeof *header;
}

/* Returns the end offset of the packet at `offset`, or 0 if it is invalid or truncated. */
static off_t get_packet_end(int fd, off_t offset, off_t size, struct ctf_packet_header *header)
{
    bool is_complete = ctf_packet_read_header(fd, offset, header) &&
                       header->packet_bits / CHAR_BIT <= (uint64_t)(size - offset);
    return is_complete ? offset + (off_t)(header->packet_bits / CHAR_BIT) : 0;
}

off_t ctf_packets_get_complete_size(int fd, off_t stream_size, uint64_t max_packet_count)
{
    struct ctf_packet_header header;
    off_t complete_size = 0;
    for (off_t end;
         max_packet_count-- > 0 && (end = get_packet_end(fd, complete_size, stream_size, &header));)
        complete_size = end;
    return complete_size;
}

static off_t get_same_trace_packet_end(int fd, off_t offset, off_t size,
                                       const struct ctf_packet_header *first,
                                       struct ctf_packet_header *header)
{
    off_t end = get_packet_end(fd, offset, size, header);
    return end && memcmp(header->uuid, first->uuid, sizeof first->uuid) == 0 ? end : 0;
}

struct ctf_packet_range ctf_packets_read_range(int fd)
{
    struct ctf_packet_header first;
    struct ctf_packet_header last = {};
    off_t size = lseek(fd, 0, SEEK_END);
    off_t first_size = get_packet_end(fd, 0, size, &first);
    if (!first_size)
        return (struct ctf_packet_range){};
    /* Find the last packet. In a busy stream it has the size of the first; otherwise scan back. */
    off_t end =
        get_same_trace_packet_end(fd, size - first_size, size, &first, &last) == size ? size : 0;
    for (off_t offset = size / CTF_PACKET_ALIGNMENT * CTF_PACKET_ALIGNMENT; !end && offset >= 0;
         offset -= CTF_PACKET_ALIGNMENT)
        end = get_same_trace_packet_end(fd, offset, size, &first, &last);
    return (struct ctf_packet_range){end, first.begin_ns, last.end_ns};
}
