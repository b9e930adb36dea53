/* Repairs damage that makes Babeltrace reject an entire trace, such as a partly written packet. */
#pragma once

#include <stdint.h>

/*
 * Truncates each CTF file under trace_directory to its last complete packet, and removes the
 * directory of a process that has no usable metadata. Returns true if it removed any data.
 */
bool repair_trace(const char *trace_directory);
/*
 * Truncates one stream file, and its index, to at most max_packet_count complete packets. Returns
 * true if it removed any data.
 */
bool repair_stream_file(const char *path, uint64_t max_packet_count);
