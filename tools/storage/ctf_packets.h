/* Reads the packet headers of a CTF stream file. Uses only libc, because the shim links it. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#define CTF_EVENT_PACKET_MAGIC UINT32_C(0xC1FC1FC1)
#define CTF_METADATA_PACKET_MAGIC UINT32_C(0x75D11D57)

/* LTTng pads each packet to a multiple of this size. */
enum { CTF_PACKET_ALIGNMENT = 4096 };

/* The header of index/STREAM.idx, in which LTTng lists a stream file's packets. */
enum { CTF_INDEX_HEADER_SIZE = 16 };

/* The packet header and packet context that LTTng-UST writes. */
struct ctf_packet_header {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t stream_id;
    uint64_t stream_instance_id;
    uint64_t begin_ns;
    uint64_t end_ns;
    uint64_t content_bits;
    uint64_t packet_bits;
    uint64_t sequence_number;
    uint64_t events_discarded;
    uint32_t cpu;
};

static inline bool ctf_packet_is_empty(const struct ctf_packet_header *header)
{
    return header->content_bits / CHAR_BIT <= sizeof *header;
}

/* Returns false unless there is a valid event packet header at `offset`. */
bool ctf_packet_read_header(int fd, off_t offset, struct ctf_packet_header *header);
/* Returns the total size of the file's leading complete packets, up to max_packet_count of them. */
off_t ctf_packets_get_complete_size(int fd, off_t stream_size, uint64_t max_packet_count);

struct ctf_packet_range {
    off_t size;
    uint64_t begin_ns;
    uint64_t end_ns;
};

/* Returns the range of the file's complete packets, or zeros. Does not read every header. */
struct ctf_packet_range ctf_packets_read_range(int fd);
