/* A struct call in a form that another process of the same build can read. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "trace/api/call.h"

struct serialized_call {
    uint32_t function_id; /* replaces call.function, which points into the writer's memory */
    struct call call;     /* only the function's own values are set */
};

/* Returns the number of leading bytes of `serialized` that are significant. */
static inline size_t call_serialize(struct serialized_call *serialized, const struct call *call)
{
    size_t call_size =
        offsetof(struct call, values) + call->function->layout->field_count * sizeof *call->values;
    /* Not memcpy, which GCC expands to a `rep movs` that costs more than the rest of the path. */
    memmove(&serialized->call, call, call_size);
    serialized->function_id = call->function->id;
    return offsetof(struct serialized_call, call) + call_size;
}

/* Reads at most `size` bytes. Returns false if they hold no complete call of a known function. */
bool call_deserialize(struct call *call, const void *serialized, size_t size);
