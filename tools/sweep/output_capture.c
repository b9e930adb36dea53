/* Reads the pipes and files that processes send as their stdout and stderr. */
#include "tools/sweep/output_capture.h"

#include <fcntl.h>
#include <unistd.h>

struct captured_stream {
    struct output_lines *lines;
    int fd;
    int forward_fd;
    GThread *reader; /* nullptr for a file, which is read at the end */
};

static pthread_mutex_t streams_lock = PTHREAD_MUTEX_INITIALIZER;

static void *read_stream(void *data)
{
    const struct captured_stream *stream = data;
    output_lines_read(stream->lines, stream->fd, stream->forward_fd);
    close(stream->fd);
    if (stream->forward_fd >= 0)
        close(stream->forward_fd);
    return nullptr;
}

static void add_stream(struct output_capture *capture, struct captured_stream initial, bool is_pipe)
{
    struct captured_stream *stream = g_memdup2(&initial, sizeof initial);
    stream->reader = is_pipe ? g_thread_new("output", read_stream, stream) : nullptr;
    pthread_mutex_lock(&streams_lock);
    g_ptr_array_add(capture->streams, stream);
    pthread_mutex_unlock(&streams_lock);
}

/* Closes fd, which is open for writing and shares its file offset with the sending process. */
static int reopen_for_reading(int fd, off_t offset)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    int read_fd = open(path, O_RDONLY | O_CLOEXEC);
    close(fd);
    if (read_fd >= 0)
        lseek(read_fd, offset, SEEK_SET);
    return read_fd;
}

static void add_requested_stream(const struct socket_request *request, void *context)
{
    struct output_capture *capture = context;
    const struct output_stream_request *output = request->data;
    const int *fds = request->fds;
    void *key = GSIZE_TO_POINTER(output->process_id);
    if (!g_hash_table_contains(capture->lines_by_process, key))
        g_hash_table_insert(capture->lines_by_process, key, output_lines_new());
    bool is_pipe = output->offset < 0;
    struct captured_stream stream = {g_hash_table_lookup(capture->lines_by_process, key),
                                     is_pipe ? fds[0] : reopen_for_reading(fds[0], output->offset),
                                     fds[1], nullptr};
    if (stream.fd >= 0)
        add_stream(capture, stream, is_pipe);
}

bool output_capture_start(struct output_capture *capture, const char *run_directory)
{
    *capture = (struct output_capture){
        {.handlers[SOCKET_REQUEST_OUTPUT_STREAM] = {add_requested_stream,
                                                    sizeof(struct output_stream_request), capture}},
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)output_lines_free),
        g_ptr_array_new_with_free_func(g_free)};
    return socket_server_start(&capture->server, run_directory);
}

void output_capture_add_pipe(struct output_capture *capture, struct output_lines *lines, int fd)
{
    add_stream(capture, (struct captured_stream){lines, fd, -1, nullptr}, true);
}

void output_capture_finish(struct output_capture *capture)
{
    socket_server_stop(&capture->server);
    for (guint i = 0; i < capture->streams->len; i++) {
        struct captured_stream *stream = capture->streams->pdata[i];
        if (stream->reader)
            g_thread_join(stream->reader);
        else
            read_stream(stream);
    }
}

struct output_lines *output_capture_take_lines(struct output_capture *capture, uint64_t process_id)
{
    void *lines = nullptr;
    g_hash_table_steal_extended(capture->lines_by_process, GSIZE_TO_POINTER(process_id), nullptr,
                                &lines);
    return lines ? lines : output_lines_new();
}

void output_capture_clear(struct output_capture *capture)
{
    g_hash_table_unref(capture->lines_by_process);
    g_ptr_array_unref(capture->streams);
}
