/* The client side of the command socket. */
#include "trace/ipc/socket.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "trace/config/environment.h"

struct sockaddr_un command_socket_get_address(const char *run_directory)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", run_directory);
    return address;
}

/* Returns the connection on which the request was sent, or -1. */
static int connect_and_send(const void *request, size_t size, const int *fds, size_t fd_count)
{
    union {
        struct cmsghdr header;
        char buffer[CMSG_SPACE(MAX_SOCKET_REQUEST_FDS * sizeof *fds)];
    } control = {.buffer = {}};
    struct msghdr packet = {.msg_iov = &(struct iovec){(void *)request, size}, .msg_iovlen = 1};
    if (fd_count > 0) {
        control.header = (struct cmsghdr){CMSG_LEN(fd_count * sizeof *fds), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), fds, fd_count * sizeof *fds);
        packet.msg_control = &control;
        packet.msg_controllen = CMSG_SPACE(fd_count * sizeof *fds);
    }
    struct sockaddr_un address = command_socket_get_address(get_run_directory());
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, sizeof address)) == 0 &&
        TEMP_FAILURE_RETRY(sendmsg(connection, &packet, MSG_NOSIGNAL)) >= 0)
        return connection;
    close(connection);
    return -1;
}

bool command_socket_send(const void *request, size_t size, const int *fds, size_t fd_count)
{
    int connection = connect_and_send(request, size, fds, fd_count);
    if (connection < 0)
        return false;
    close(connection);
    return true;
}

bool command_socket_query(const void *request, size_t size, void *reply, size_t reply_size)
{
    int connection = connect_and_send(request, size, nullptr, 0);
    if (connection < 0)
        return false;
    ssize_t received = TEMP_FAILURE_RETRY(recv(connection, reply, reply_size, 0));
    close(connection);
    return received == (ssize_t)reply_size;
}
