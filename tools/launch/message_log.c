/* Reads the message log of a run incrementally. */
#include "tools/launch/message_log.h"

#include <fcntl.h>

#include <string.h>
#include <unistd.h>

#include "trace/ipc/message_parser.h"

enum { READ_CHUNK_SIZE = 4 * MAX_MESSAGE_PAYLOAD_SIZE };

static guint hash_message(const void *key)
{
    return message_create_header(key, 0).checksum;
}

static gboolean are_messages_equal(const void *left_key, const void *right_key)
{
    const struct message *left = left_key;
    const struct message *right = right_key;
    return left->type == right->type && left->size == right->size &&
           memcmp(left->payload, right->payload, left->size) == 0;
}

void message_log_init(struct message_log *log, int fd)
{
    *log = (struct message_log){.fd = fd,
                                .messages = g_ptr_array_new_with_free_func(g_free),
                                .distinct_messages =
                                    g_hash_table_new(hash_message, are_messages_equal),
                                .post_shutdown_calls = g_ptr_array_new_with_free_func(g_free),
                                .snapshot_triggers = g_ptr_array_new_with_free_func(g_free)};
}

/* Copies the message, its payload and the terminator into one allocation. */
static struct message *copy_message(const struct message *message)
{
    struct {
        struct message message;
        alignas(uint64_t) char payload[];
    } *copy = g_malloc(sizeof *copy + message->size + 1);
    memcpy(copy->payload, message->payload, message->size + 1);
    copy->message = (struct message){message->type, message->size, copy->payload};
    return &copy->message;
}

static void add_message(struct message_log *log, const struct message *message)
{
    if (message->type == MESSAGE_POST_SHUTDOWN_CALL) {
        g_ptr_array_add(log->post_shutdown_calls, copy_message(message));
    } else if (message->type == MESSAGE_SNAPSHOT_TRIGGER) {
        g_ptr_array_add(log->snapshot_triggers, copy_message(message));
    } else if (message->type == MESSAGE_RULE_FIRED) {
        g_ptr_array_add(log->messages, copy_message(message));
    } else if (!g_hash_table_contains(log->distinct_messages, message)) {
        struct message *copy = copy_message(message);
        g_ptr_array_add(log->messages, copy);
        g_hash_table_add(log->distinct_messages, copy);
    }
}

/* Returns the number of bytes consumed. */
static size_t read_chunk(struct message_log *log, char *chunk)
{
    ssize_t size = pread(log->fd, chunk, READ_CHUNK_SIZE, log->offset);
    size_t consumed = 0;
    for (struct message message; size > 0 && message_parse_next(chunk, size, &consumed, &message);)
        add_message(log, &message);
    return consumed;
}

void message_log_read(struct message_log *log)
{
    g_autofree char *chunk = g_malloc(READ_CHUNK_SIZE);
    off_t start_offset = log->offset;
    /* Fixed in advance, so that processes which keep appending cannot prolong the loop. */
    off_t end_offset = lseek(log->fd, 0, SEEK_END);
    for (size_t consumed; log->offset < end_offset && (consumed = read_chunk(log, chunk)) > 0;)
        log->offset += (off_t)consumed;
    /*
     * The run directory is usually in memory. Truncation would race with the appends; this cannot.
     */
    off_t hole_size = log->offset - log->offset % READ_CHUNK_SIZE;
    if (hole_size > start_offset)
        (void)!fallocate(log->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, hole_size);
}

const struct message *message_log_find(const struct message_log *log, enum message_type type)
{
    for (guint i = 0; i < log->messages->len; i++) {
        const struct message *message = log->messages->pdata[i];
        if (message->type == type)
            return message;
    }
    return nullptr;
}

void message_log_clear(struct message_log *log)
{
    if (log->fd >= 0)
        close(log->fd);
    g_hash_table_unref(log->distinct_messages);
    g_ptr_array_unref(log->messages);
    g_ptr_array_unref(log->post_shutdown_calls);
    g_ptr_array_unref(log->snapshot_triggers);
}
