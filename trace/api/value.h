/* The value of one event field, either in the traced process or read from a trace. */
#pragma once

#include <stdint.h>

enum value_type {
    TYPE_CHAR,
    TYPE_UINT8,
    TYPE_INT32,
    TYPE_UINT32,
    TYPE_INT64,
    TYPE_UINT64,
    TYPE_ADDRESS,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_STRING,
    TYPE_UINT64_LIST, /* the previous field holds its length */
};

/* Integers are widened to 64 bits. Floats are not, because converting a signaling NaN can trap. */
union value {
    int64_t i;
    uint64_t u;
    void *address;
    float f32;
    double f64;
    const char *string;
    const uint64_t *list;
};

/* Returns the size in bytes that a value has in a trace. type must have a fixed size. */
static inline unsigned value_get_size(enum value_type type)
{
    if (type <= TYPE_UINT8)
        return 1;
    return type == TYPE_INT32 || type == TYPE_UINT32 || type == TYPE_FLOAT ? 4 : 8;
}
