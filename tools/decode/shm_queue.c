/* A ring of shared-memory blocks, synchronized through a socket pair. */
#include "tools/decode/shm_queue.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BLOCK_SIZE = 512 * 1024 };
/*
 * Socket indexes. The writer sends the length of each filled block; the reader acknowledges each
 * consumed block with a 0.
 */
enum { WRITER, READER };

bool shm_queue_open(struct shm_queue *queue, size_t size)
{
    *queue = (struct shm_queue){.block_count = size / BLOCK_SIZE, .sockets = {-1, -1}};
    void *blocks = mmap(nullptr, queue->block_count * BLOCK_SIZE, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    queue->blocks = blocks == MAP_FAILED ? nullptr : blocks;
    return queue->blocks && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, queue->sockets) == 0;
}

static void close_side(struct shm_queue *queue, int side)
{
    if (queue->sockets[side] >= 0)
        close(queue->sockets[side]);
    queue->sockets[side] = -1;
}

void shm_queue_init_writer(struct shm_queue *queue)
{
    close_side(queue, READER);
}

void shm_queue_init_reader(struct shm_queue *queue)
{
    close_side(queue, WRITER);
}

void shm_queue_close(struct shm_queue *queue)
{
    close_side(queue, WRITER);
    close_side(queue, READER);
    if (queue->blocks)
        munmap(queue->blocks, queue->block_count * BLOCK_SIZE);
    queue->blocks = nullptr;
}

static bool send_length(const struct shm_queue *queue, int side, size_t length)
{
    return TEMP_FAILURE_RETRY(send(queue->sockets[side], &length, sizeof length, MSG_NOSIGNAL)) ==
           sizeof length;
}

static bool receive_length(const struct shm_queue *queue, int side, size_t *length)
{
    return TEMP_FAILURE_RETRY(recv(queue->sockets[side], length, sizeof *length, MSG_WAITALL)) ==
           sizeof *length;
}

static void enter_next_block(struct shm_queue *queue, size_t length)
{
    queue->cursor = queue->blocks + queue->used_block_count++ % queue->block_count * BLOCK_SIZE;
    queue->block_end = queue->cursor + length;
}

bool shm_queue_flush(struct shm_queue *queue)
{
    size_t length = queue->cursor ? BLOCK_SIZE - (queue->block_end - queue->cursor) : 0;
    queue->cursor = queue->block_end = nullptr;
    return length == 0 || send_length(queue, WRITER, length);
}

bool shm_queue_reserve_record(struct shm_queue *queue)
{
    if (queue->cursor && queue->block_end - queue->cursor >= SHM_QUEUE_MAX_RECORD_SIZE)
        return true;
    size_t acknowledgment = 0;
    if (!shm_queue_flush(queue) || (queue->used_block_count >= queue->block_count &&
                                    !receive_length(queue, WRITER, &acknowledgment)))
        return false;
    enter_next_block(queue, BLOCK_SIZE);
    return true;
}

bool shm_queue_wait_for_record(struct shm_queue *queue)
{
    if (queue->cursor != queue->block_end)
        return true;
    if (queue->cursor)
        send_length(queue, READER, 0); /* fails harmlessly after the writer has exited */
    size_t length = 0;
    if (!receive_length(queue, READER, &length))
        return false;
    enter_next_block(queue, length);
    return true;
}
