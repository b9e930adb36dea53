/*
 * The command socket: one SOCK_SEQPACKET socket in the run directory, for requests that need a
 * reply or pass descriptors. Each connection carries one request, whose first field is its type.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/un.h>

enum socket_request_type : uint32_t {
    SOCKET_REQUEST_SITE_QUERY,    /* struct site_query, in site_query.h */
    SOCKET_REQUEST_OUTPUT_STREAM, /* struct output_stream_request */
    SOCKET_REQUEST_TYPE_COUNT
};

enum { MAX_SOCKET_REQUEST_FDS = 2 };

/*
 * Gives a sweep one of a process's output streams; it has no reply. The descriptors are either a
 * pipe to read and the destination to forward its bytes to, or one regular file.
 */
struct output_stream_request {
    enum socket_request_type type;
    uint64_t process_id;
    int64_t offset; /* in the file, where the process's output starts; -1 for a pipe */
};

struct sockaddr_un command_socket_get_address(const char *run_directory);
/*
 * Sends a request with up to MAX_SOCKET_REQUEST_FDS descriptors, and expects no reply. This and
 * command_socket_query return false on failure. The caller preserves errno and disables
 * cancellation.
 */
bool command_socket_send(const void *request, size_t size, const int *fds, size_t fd_count);
/* Sends a request and waits for a reply of exactly reply_size bytes. */
bool command_socket_query(const void *request, size_t size, void *reply, size_t reply_size);
