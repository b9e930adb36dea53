/* Accepts connections on the command socket, and dispatches each request by its type. */
#include "tools/launch/socket_server.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "trace/ipc/site_query.h"

/* A client that is stopped between connect and send must not block the others indefinitely. */
static const struct timeval receive_timeout = {.tv_sec = 5};

union any_request {
    enum socket_request_type type;
    struct site_query site_query;
    struct output_stream_request output_stream;
};

/* Returns the size of the request, or -1. */
static ssize_t receive_request(struct socket_request *request, union any_request *data)
{
    union {
        struct cmsghdr header;
        char buffer[CMSG_SPACE(sizeof request->fds)];
    } control = {.buffer = {}};
    struct msghdr packet = {.msg_iov = &(struct iovec){data, sizeof *data},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    setsockopt(request->connection, SOL_SOCKET, SO_RCVTIMEO, &receive_timeout,
               sizeof receive_timeout);
    ssize_t size = recvmsg(request->connection, &packet, MSG_CMSG_CLOEXEC | MSG_TRUNC);
    if (size >= 0 && CMSG_FIRSTHDR(&packet))
        memcpy(request->fds, control.buffer + CMSG_LEN(0),
               MIN(control.header.cmsg_len - CMSG_LEN(0), sizeof request->fds));
    return size;
}

static void handle_connection(const struct socket_server *server, int connection)
{
    union any_request data = {};
    struct socket_request request = {&data, connection, {-1, -1}};
    ssize_t size = receive_request(&request, &data);
    const struct socket_handler *handler =
        data.type < SOCKET_REQUEST_TYPE_COUNT ? &server->handlers[data.type] : nullptr;
    if (handler && handler->handle && size == (ssize_t)handler->request_size) {
        handler->handle(&request, handler->context);
        return;
    }
    for (size_t i = 0; i < MAX_SOCKET_REQUEST_FDS; i++)
        if (request.fds[i] >= 0)
            close(request.fds[i]);
}

static void *accept_connections(void *data)
{
    const struct socket_server *server = data;
    for (;;) {
        int connection = accept4(server->fd, nullptr, nullptr, SOCK_CLOEXEC);
        if (connection >= 0) {
            handle_connection(server, connection);
            close(connection);
        } else if (errno != ECONNABORTED) {
            return nullptr;
        }
    }
}

bool socket_server_start(struct socket_server *server, const char *run_directory)
{
    struct sockaddr_un address = command_socket_get_address(run_directory);
    server->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (server->fd < 0 || bind(server->fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(server->fd, SOMAXCONN) != 0) {
        log_message("cannot listen at %s: %s.", address.sun_path, g_strerror(errno));
        if (server->fd >= 0)
            close(server->fd);
        return false;
    }
    /* Signals must go to the thread that waits for the command. */
    sigset_t all_signals;
    sigset_t previous_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &previous_mask);
    server->thread = g_thread_new("socket-server", accept_connections, server);
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
    return true;
}

void socket_server_stop(struct socket_server *server)
{
    if (!server->thread)
        return;
    shutdown(server->fd, SHUT_RDWR);
    g_thread_join(g_steal_pointer(&server->thread));
    close(server->fd);
}
