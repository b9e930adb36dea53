/* The record of one call, either in progress in the traced process or read from a trace. */
#pragma once

#include "trace/api/api.h"

/* The status of a call that was still in progress when the process crashed, hung or was killed. */
enum { STATUS_NEVER_RETURNED = -1 };

/* Whether blastrace:gpu_time events follow the call. Traces store these numbers. */
enum gpu_work { GPU_WORK_UNMEASURED, GPU_WORK_NONE, GPU_WORK_QUEUED, GPU_WORK_CAPTURED };

struct call {
    const struct api_function *function;
    uint64_t id;
    uint64_t site; /* the return address in the caller */
    uint64_t stream;
    uint64_t start_ns;
    uint64_t host_ns;     /* 0 if not measured */
    uint64_t unread_mask; /* bit i is set if values[i] could not be read */
    int32_t status;
    int32_t pid;
    int32_t tid;
    uint8_t depth;    /* 0 for the program's calls; more for calls between NVIDIA's libraries */
    uint8_t gpu_work; /* enum gpu_work */
    bool injected;
    union value values[MAX_CALL_FIELDS]; /* indexed like function->layout->fields */
};

/* False if field_index is -1 or the value could not be read. */
static inline bool call_has_field(const struct call *call, int field_index)
{
    return field_index >= 0 && !(call->unread_mask >> field_index & 1);
}

/* Returns default_value unless call_has_field(call, field_index). */
static inline int64_t call_get_integer_at(const struct call *call, int field_index,
                                          int64_t default_value)
{
    return call_has_field(call, field_index) ? call->values[field_index].i : default_value;
}

/* Returns default_value if the call has no value for key. */
static inline int64_t call_get_integer(const struct call *call, enum api_field_key key,
                                       int64_t default_value)
{
    return call_get_integer_at(call, call->function->layout->key_indexes[key], default_value);
}

/* Returns nullptr if the call has no value for key. */
static inline void *call_get_address(const struct call *call, enum api_field_key key)
{
    int field_index = (int)call->function->layout->key_indexes[key];
    return call_has_field(call, field_index) ? call->values[field_index].address : nullptr;
}

static inline void call_set_field(struct call *call, int field_index, union value value)
{
    call->values[field_index] = value;
    call->unread_mask &= ~(UINT64_C(1) << field_index);
}

/* Marks the arguments as read, and every other field as unread. */
static inline void call_reset_derived_fields(struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    unsigned derived_count = layout->field_count - layout->argument_count;
    call->unread_mask = ((UINT64_C(1) << derived_count) - 1) << layout->argument_count;
}
