/* The server side of the command socket: a thread that handles one request at a time. */
#pragma once

#include <glib.h>

#include "trace/ipc/socket.h"

struct socket_request {
    const void *data;                /* of the handler's request_size */
    int connection;                  /* for the reply; the server closes it */
    int fds[MAX_SOCKET_REQUEST_FDS]; /* the handler owns them; -1 where none was passed */
};

struct socket_handler {
    void (*handle)(const struct socket_request *request, void *context);
    size_t request_size;
    void *context;
};

/* Set `handlers` before starting. A request with no handler or the wrong size gets no reply. */
struct socket_server {
    struct socket_handler handlers[SOCKET_REQUEST_TYPE_COUNT];
    int fd;
    GThread *thread;
};

/* Returns false, after a message, on failure. */
bool socket_server_start(struct socket_server *server, const char *run_directory);
/* Handles the pending requests first. Does nothing if the server was not started. */
void socket_server_stop(struct socket_server *server);
