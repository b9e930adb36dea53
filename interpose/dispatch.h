/* The dispatch table: where each exported symbol of each library instance jumps to. */
#pragma once

#include "interpose/dispatch_layout.h"
#include "interpose/resolve/state.h"
#include "trace/base/attributes.h"
#include "trace/call_mode.h"

struct dispatch_entry {
    /* nullptr until the first call. While it points to 0, entries.S jumps to real_function. */
    alignas(DISPATCH_ENTRY_SIZE) const int *_Atomic enabled_flag;
    void *_Atomic real_function;
    void *_Atomic wrapper;
    /* All ones if nested calls jump to real_function too, else 0. */
    unsigned skipped_depth_mask;
    bool is_fault_candidate : 1; /* a rule or a sweep applies to the function */
    bool checks_numerics : 1;
    bool is_legacy : 1;       /* it reads or sets the legacy API's error or stream */
    bool needs_inputs : 1;    /* a rule, a sweep or --only reads its descriptors and stream */
    bool needs_all_steps : 1; /* any of these: even a call that is not recorded has work to do */
    const struct api_function *function;
    struct real_api *real_api;
    struct recording_policy policy;
};

static_assert(offsetof(struct dispatch_entry, enabled_flag) == DISPATCH_ENABLED_FLAG);
static_assert(offsetof(struct dispatch_entry, real_function) == DISPATCH_REAL_FUNCTION);
static_assert(offsetof(struct dispatch_entry, wrapper) == DISPATCH_WRAPPER);
static_assert(offsetof(struct dispatch_entry, skipped_depth_mask) == DISPATCH_SKIPPED_DEPTH_MASK);
static_assert(sizeof(struct dispatch_entry) == DISPATCH_ENTRY_SIZE);

extern struct dispatch_entry dispatch_table[API_FUNCTION_COUNT][MAX_LIBRARY_INSTANCES];
/* Tells a wrapper, which all functions of one signature share, which function was called. */
extern THREAD_LOCAL struct dispatch_entry *current_dispatch_entry;

/* Returns the address that stands in for the function of one library instance. */
void *dispatch_get_entry_point(const struct api_function *function, unsigned instance);
/* Makes the next call of each of the library's functions a first call. Hold the resolver lock. */
void dispatch_reset_library(enum api_library library, unsigned instance);
