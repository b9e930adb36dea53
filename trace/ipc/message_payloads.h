/* The structured payloads of the message log. */
#pragma once

#include <limits.h>

#include "trace/config/rank.h"
#include "trace/ipc/message.h"
#include "trace/ipc/recent_kernels.h"
#include "trace/ipc/retention_state.h"
#include "trace/ipc/serialized_call.h"
#include "trace/loader/loaded_objects.h"

/* Sent when a rule first fires in a process. The payload ends where module_path does. */
struct rule_fired_message {
    uint32_t rule_index;
    uint32_t function_id;
    int32_t status; /* 0 if the fault is a devInfo or a poisoned output */
    int32_t pid;
    uint64_t module_offset; /* of the call site */
    char module_path[PATH_MAX];
};

/* Sent under --keep-last for the first failure of each kind, to request a snapshot. */
struct snapshot_trigger {
    struct retention_pin pin;
    int32_t rank;
    /* Nonzero for a devInfo failure. Of the later fields, only the call's id and pid are set. */
    int32_t dev_info;
    struct serialized_call failed;
    char module_path[PATH_MAX]; /* of the call site; may be empty */
    char build_id[BUILD_ID_TEXT_SIZE];
    uint64_t module_offset;
    struct {
        int32_t index; /* -1 if the thread has no current device */
        char name[96];
        char sticky_error[64]; /* empty if the context has none */
        uint64_t free_bytes;
        uint64_t total_bytes;
    } gpu;
    struct recent_kernels kernels;
};

static_assert(sizeof(struct snapshot_trigger) <= MAX_MESSAGE_PAYLOAD_SIZE);

/* Appends a structured payload. See message_append. */
static inline bool message_send(enum message_type type, const void *payload, size_t size)
{
    return message_append(&(struct message){type, size, payload}, api_checksum);
}
