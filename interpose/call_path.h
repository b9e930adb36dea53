/* The steps of one call. Each generated wrapper stores its arguments, then calls these two. */
#pragma once

#include "interpose/dispatch.h"
#include "interpose/fault/call_fault.h"
#include "trace/numerics/numerics.h"

/* Passed and returned exactly as cuComplex and cuDoubleComplex are. */
struct complex32 {
    alignas(8) float real;
    float imag;
};
struct complex64 {
    alignas(16) double real;
    double imag;
};

union return_value {
    int32_t as_int32;
    uint32_t as_uint32;
    int64_t as_int64;
    uint64_t as_uint64;
    void *as_address;
    float as_float;
    double as_double;
    struct complex32 as_complex32;
    struct complex64 as_complex64;
};

/* All the state of a call in flight. It is on the wrapper's stack. */
/* NOLINTNEXTLINE(bugprone-tagged-union-member-count): mode is not the tag of result */
struct call_context {
    const struct dispatch_entry *entry;
    void *real_function;
    enum call_mode mode;
    bool is_fault_candidate;
    bool checks_numerics;
    struct call_fault fault;        /* valid if is_fault_candidate */
    struct numerics_check numerics; /* valid if checks_numerics */
    union return_value result;
    struct call call;
};

/* Returns false if an injected failure replaces the real function. */
bool call_path_begin(struct call_context *context, void *return_address);
void call_path_end(struct call_context *context);
