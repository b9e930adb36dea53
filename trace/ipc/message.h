/*
 * The message log: one file to which traced processes append typed records for the command. A
 * record is a struct message_header, the payload and a NUL byte, written by one O_APPEND system
 * call.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MESSAGE_LOG_FILE "messages"

/* Each comment gives the payload. The structs are in message_payloads.h. */
enum message_type : uint16_t {
    MESSAGE_WARNING,              /* text: why calls may be missing */
    MESSAGE_STANDIN_UNSUPPORTED,  /* text: the function or feature that the stand-in lacks */
    MESSAGE_EXEC,                 /* text: the path of a program that is about to start */
    MESSAGE_EXEC_WITHOUT_PRELOAD, /* text: the same, if its environment omits the preload */
    MESSAGE_GPU_LIBRARY,          /* text: the path of a library in a process that used the GPU */
    MESSAGE_NUMERICS_CHECKED,     /* empty */
    MESSAGE_RANK,                 /* struct process_rank, if the launcher sets both of its fields */
    MESSAGE_RULE_MATCHED,         /* uint32_t rule index, at the rule's first match in a process */
    MESSAGE_RULE_FIRED,           /* struct rule_fired_message */
    MESSAGE_POST_SHUTDOWN_CALL,   /* struct serialized_call, made after LTTng's destructor ran */
    MESSAGE_SNAPSHOT_TRIGGER,     /* struct snapshot_trigger */
    MESSAGE_TYPE_COUNT
};

enum { MAX_MESSAGE_PAYLOAD_SIZE = 16 << 10 };

/* No byte is NUL, so the next record cannot pass for the terminator of a truncated one. */
#define MESSAGE_MAGIC UINT32_C(0xd1b7a5f3)

/* A full disk or SIGKILL can truncate a record. magic and checksum let a reader resynchronize. */
struct message_header {
    uint32_t magic;
    uint32_t checksum;     /* of the later fields and the payload */
    uint32_t api_checksum; /* the sender's, which defines its function ids; 0 for text */
    enum message_type type;
    uint16_t size; /* of the payload */
};

struct message {
    enum message_type type;
    size_t size;
    const void *payload; /* in a parsed message, followed by a NUL byte, so text is a string */
};

/*
 * Appends a record. Returns false outside a run, or if the record was not written completely.
 * Both functions preserve errno, are async-signal-safe, are safe after vfork, and use under 1 KiB
 * of stack.
 */
bool message_append(const struct message *message, uint32_t sender_api_checksum);
/* Truncates text to PATH_MAX bytes. Does not need the API table, so the stand-in can use it. */
void message_send_text(enum message_type type, const char *text);

struct message_header message_create_header(const struct message *message,
                                            uint32_t sender_api_checksum);

static inline size_t message_get_record_size(size_t payload_size)
{
    return sizeof(struct message_header) + payload_size + 1;
}
