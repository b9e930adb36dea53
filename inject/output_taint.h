/* Tracks the output that a failed call did not produce, to detect later calls that use it. */
#pragma once

#include "trace/api/operands.h"
#include "trace/cuda/real_api.h"

struct output_taint {
    const struct api_function *function; /* the failed function; nullptr if nothing is tainted */
    /* If the output is a handle or an allocation: the value that remained in the variable. */
    bool is_object;
    uint64_t object_value;
    /* Otherwise the result, and its first bytes, which reveal a write by a memcpy or a kernel. */
    struct call_operand result;
    size_t sample_size;
    char sample[256];
};

/* Taints the output of `call`, which has failed. */
void output_taint_init(struct output_taint *taint, const struct call *call);
/* Clears the taint if `call` refers to the result and the sampled bytes have changed. */
void output_taint_before_call(struct output_taint *taint, const struct call *call);
/* Returns whether `call` read the tainted output. Clears the taint if `call` overwrote it. */
bool output_taint_after_call(struct output_taint *taint, struct call *call,
                             const struct real_api *real_api);
