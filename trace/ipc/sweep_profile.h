/* The section of a process state file in which a process under `sweep` counts calls by site. */
#pragma once

#include <stdatomic.h>

#include "trace/ipc/site_query.h"

/* Set by the command to one of the two values below. */
#define SWEEP_MODE_VARIABLE "BLASTRACE_SWEEP"
#define SWEEP_MODE_PROFILE_VALUE "watch"
/* In a control run, a rule skips the call but returns success. */
#define SWEEP_MODE_CONTROL_VALUE "control"

enum { MAX_PROFILE_SITES = 4096, MAX_PROFILE_MODULES = 64, MAX_TRACKED_CALLS = 512 };

/* One function, called from one call stack. */
struct site_profile {
    uint16_t function_id;
    uint8_t frame_count;
    uint8_t module_indexes[MAX_SITE_FRAMES];
    bool consumed_tainted_output; /* a call read the output of the failed call */
    bool has_dev_info;
    int32_t last_failure_status; /* of a call that --only selects; 0 if none failed */
    uint64_t offsets[MAX_SITE_FRAMES];
    uint64_t call_count;
    uint64_t post_fault_call_count;
    /* A call is eligible for a fault if it succeeded and --only selects it. Numbers start at 1. */
    uint64_t first_eligible_call;
    uint64_t eligible_call_bitmap[MAX_TRACKED_CALLS / 64];
};

struct sweep_profile {
    char command[1024];  /* argv, joined with spaces */
    bool is_interpreted; /* the process contains Python, a JVM, Julia or R */
    bool is_full;        /* a site did not fit */
    bool has_exited;
    uint8_t exit_status;
    _Atomic int32_t last_signal; /* the last fatal signal after the fault, or 0 */
    int32_t fault_site_index;    /* -1 until a fault is injected */
    uint32_t module_count;
    uint32_t site_count;
    char module_paths[MAX_PROFILE_MODULES][PATH_MAX];
    struct site_profile sites[MAX_PROFILE_SITES];
};
