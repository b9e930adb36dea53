/* A traced call with its handle's settings, and lookups in its fields. */
#pragma once

#include "trace/api/call.h"

enum { MAX_HANDLE_SETTINGS = 12 };

/* An earlier setter call, such as cublasSetMathMode, on an object that the replayed call takes. */
struct handle_setting {
    uint16_t setter_id;         /* enum api_id */
    uint8_t object_field_index; /* the replayed call's field that holds the object */
    union value values[2];      /* the setter's other arguments */
};

struct replay_call {
    unsigned setting_count;
    struct handle_setting settings[MAX_HANDLE_SETTINGS];
    struct call call;
};

/* Returns the value of the field called `name`, or default_value if the call does not have it. */
int64_t get_integer_by_name(const struct call *call, const char *name, int64_t default_value);
double get_real_field(const struct call *call, int field_index);
/* True for a matrix or vector in the operand table; false for a pointer array or a scalar. */
bool is_direct_operand(const struct api_function *function, int argument_index);
/* Returns the index of the first operand with the argument's address, or else argument_index. */
int find_first_aliased_operand(const struct call *call, int argument_index);
/* Returns the largest power of two that divides `address`, up to max_alignment. */
uint64_t get_address_alignment(uint64_t address, uint64_t max_alignment);
