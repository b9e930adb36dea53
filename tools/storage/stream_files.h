/* Lists the stream files of a --keep-last trace. Uses only libc, because the shim links it. */
#pragma once

#include <stddef.h>

#include "tools/storage/ctf_packets.h"

/*
 * The LTTng channels, whose names are the prefixes of the stream files. The second has the events
 * that must outlive evicted calls: processes, modules, warnings and captured calls.
 */
#define CALLS_CHANNEL "calls"
#define PROCESS_INFO_CHANNEL "facts"
/* Relative to a trace directory. It contains one directory per process. */
#define PROCESSES_DIRECTORY "ust/pid"

struct stream_file {
    char *path;
    size_t process_index; /* into process_directories */
    bool is_process_info;
    struct ctf_packet_range packets;
};

struct stream_files {
    char **process_directories;
    size_t process_count;
    struct stream_file *items; /* in ascending order of packets.end_ns */
    size_t count;
};

/* Omits entries if an allocation fails. Free the result with stream_files_clear(). */
struct stream_files stream_files_list(const char *processes_directory);
void stream_files_clear(struct stream_files *files);
/* Computes the path of the file that follows `path` in the same stream. */
void stream_file_get_next_path(const char *path, char next_path[PATH_MAX]);
/* Returns whether the stream has rotated to its next file, so that this one no longer changes. */
bool stream_file_is_closed(const struct stream_file *file);
