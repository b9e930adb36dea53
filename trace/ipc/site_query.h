/*
 * The socket request that asks whether a call stack matches a rule's site=. Function names and
 * source lines need debug information, which only the command reads.
 */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "trace/ipc/socket.h"

/* The call's return address and those of two callers. */
enum { MAX_SITE_FRAMES = 3 };

/* A call stack as module offsets, innermost frame first. */
struct site_frames {
    uint32_t count;
    struct site_frame {
        uint64_t offset;
        char path[PATH_MAX];
    } items[MAX_SITE_FRAMES];
};

/* Sent once for each distinct stack. The reply is one bool. */
struct site_query {
    enum socket_request_type type;
    uint32_t rule_index;
    struct site_frames frames;
};
