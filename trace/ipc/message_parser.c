/* Finds the intact records in the bytes of a message log. */
#include "trace/ipc/message_parser.h"

#include <string.h>

#include "trace/ipc/message_payloads.h"

static const struct {
    size_t min_size;
    bool has_function_id;
} payload_formats[MESSAGE_TYPE_COUNT] = {
    [MESSAGE_RANK] = {sizeof(struct process_rank), false},
    [MESSAGE_RULE_MATCHED] = {sizeof(uint32_t), false},
    [MESSAGE_RULE_FIRED] = {offsetof(struct rule_fired_message, module_path), true},
    [MESSAGE_POST_SHUTDOWN_CALL] = {offsetof(struct serialized_call, call.values), true},
    [MESSAGE_SNAPSHOT_TRIGGER] = {sizeof(struct snapshot_trigger), true},
};

enum record_status { RECORD_USABLE, RECORD_UNUSABLE, RECORD_INCOMPLETE, RECORD_CORRUPT };

static enum record_status parse_record(const char *bytes, size_t size, struct message *message)
{
    struct message_header header;
    if (size < sizeof header)
        return RECORD_INCOMPLETE;
    memcpy(&header, bytes, sizeof header);
    if (header.magic != MESSAGE_MAGIC || header.size > MAX_MESSAGE_PAYLOAD_SIZE)
        return RECORD_CORRUPT;
    if (size < message_get_record_size(header.size))
        return RECORD_INCOMPLETE;
    *message = (struct message){header.type, header.size, bytes + sizeof header};
    if (bytes[sizeof header + header.size] != '\0' ||
        message_create_header(message, header.api_checksum).checksum != header.checksum)
        return RECORD_CORRUPT;
    bool is_usable =
        header.type < MESSAGE_TYPE_COUNT && header.size >= payload_formats[header.type].min_size &&
        (header.api_checksum == api_checksum || !payload_formats[header.type].has_function_id);
    return is_usable ? RECORD_USABLE : RECORD_UNUSABLE;
}

bool message_parse_next(const char *log_bytes, size_t log_size, size_t *offset,
                        struct message *message)
{
    /*
     * The search continues past an incomplete record. Appends do not overlap, so an intact record
     * after it proves that it was truncated, and is not still being written.
     */
    for (size_t position = *offset; position < log_size;) {
        enum record_status status =
            parse_record(log_bytes + position, log_size - position, message);
        if (status == RECORD_USABLE || status == RECORD_UNUSABLE) {
            position += message_get_record_size(message->size);
            *offset = position;
            if (status == RECORD_USABLE)
                return true;
            continue;
        }
        if (status == RECORD_CORRUPT && *offset == position)
            ++*offset;
        position++;
    }
    return false;
}
