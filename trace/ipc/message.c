/* Appends records to the message log. */
#include "trace/ipc/message.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "trace/base/errno_guard.h"
#include "trace/base/hash.h"
#include "trace/config/environment.h"

struct message_header message_create_header(const struct message *message,
                                            uint32_t sender_api_checksum)
{
    uint64_t hash = hash_combine(hash_combine(sender_api_checksum, message->type), message->size);
    for (size_t i = 0; i < message->size; i++)
        hash = hash_combine(hash, ((const uint8_t *)message->payload)[i]);
    return (struct message_header){MESSAGE_MAGIC, (uint32_t)hash, sender_api_checksum,
                                   message->type, (uint16_t)message->size};
}

/* Opened for each record, because the program may close or reuse any descriptor. */
static int open_log(void)
{
    char path[MAX_RUN_DIRECTORY_LENGTH + sizeof "/" MESSAGE_LOG_FILE];
    stpcpy(stpcpy(path, get_run_directory()), "/" MESSAGE_LOG_FILE);
    return open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW);
}

bool message_append(const struct message *message, uint32_t sender_api_checksum)
{
    PRESERVE_ERRNO();
    DISABLE_CANCELLATION();
    int fd = get_run_directory() && message->size <= MAX_MESSAGE_PAYLOAD_SIZE ? open_log() : -1;
    if (fd < 0)
        return false;
    struct message_header header = message_create_header(message, sender_api_checksum);
    char terminator = '\0';
    /* On Linux writev is a plain system call, and appends atomically as write does. */
    struct iovec parts[] = {
        {&header, sizeof header}, {(void *)message->payload, message->size}, {&terminator, 1}};
    ssize_t written = TEMP_FAILURE_RETRY(writev(fd, parts, sizeof parts / sizeof *parts));
    close(fd);
    return written == (ssize_t)message_get_record_size(message->size);
}

void message_send_text(enum message_type type, const char *text)
{
    message_append(&(struct message){type, strnlen(text, PATH_MAX), text}, 0);
}
