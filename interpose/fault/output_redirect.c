/* Passes this process's stdout and stderr to the command over the command socket. */
#include "interpose/fault/output_redirect.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/ipc/socket.h"

static bool send_stream(uint64_t process_id, int64_t offset, const int *fds, size_t fd_count)
{
    struct output_stream_request request = {SOCKET_REQUEST_OUTPUT_STREAM, process_id, offset};
    return command_socket_send(&request, sizeof request, fds, fd_count);
}

/*
 * Redirects the descriptors first_fd to last_fd, which refer to one file, through a pipe that the
 * command forwards. A regular file is not redirected but read after the run, because its next
 * reader could otherwise come before the command has forwarded the bytes.
 */
static void redirect_stream(int first_fd, int last_fd, const struct stat *file, uint64_t process_id)
{
    int pipe_fds[2];
    if (S_ISREG(file->st_mode)) {
        send_stream(process_id, file->st_size, &first_fd, 1);
    } else if (pipe2(pipe_fds, O_CLOEXEC) == 0) {
        if (send_stream(process_id, -1, (int[]){pipe_fds[0], first_fd}, 2))
            for (int fd = first_fd; fd <= last_fd; fd++)
                dup2(pipe_fds[1], fd);
        close(pipe_fds[0]);
        close(pipe_fds[1]);
    }
}

void output_redirect_start(uint64_t process_id)
{
    struct stat stdout_file;
    struct stat stderr_file;
    bool has_stdout = fstat(STDOUT_FILENO, &stdout_file) == 0;
    bool has_stderr = fstat(STDERR_FILENO, &stderr_file) == 0;
    bool is_same_file = has_stdout && has_stderr && stdout_file.st_dev == stderr_file.st_dev &&
                        stdout_file.st_ino == stderr_file.st_ino;
    if (has_stdout)
        redirect_stream(STDOUT_FILENO, is_same_file ? STDERR_FILENO : STDOUT_FILENO, &stdout_file,
                        process_id);
    if (has_stderr && !is_same_file)
        redirect_stream(STDERR_FILENO, STDERR_FILENO, &stderr_file, process_id);
}
