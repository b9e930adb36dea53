/* The control block: one file that the command, LTTng's consumer and all traced processes map. */
#pragma once

#include "trace/ipc/recording_state.h"
#include "trace/ipc/retention_state.h"

#define CONTROL_BLOCK_FILE "control"

struct control_block {
    struct recording_state recording;
    struct retention_state retention;
    uint64_t disk_reserve_bytes; /* free space that the trace must not use */
    uint32_t rule_count;
    _Atomic uint64_t next_call_id;
    _Atomic uint64_t rule_fire_counts[];
};

/* Returns nullptr, with errno set, on failure. */
struct control_block *control_block_map(const char *run_directory);
/* Maps the block of get_run_directory() once. Returns nullptr outside a run, or on failure. */
struct control_block *control_block_get(void);
