/* Tests on the GPU whether an operand is finite, which avoids copying it to the host. */
#pragma once

#include "trace/api/call.h"

/* An operand as columns of real values. The kernel's parameters are these fields, in this order. */
struct scan_layout {
    uint64_t address;
    uint64_t value_size;      /* in bytes */
    uint64_t non_finite_mask; /* a value is NaN or Inf if all these bits are set */
    uint64_t column_length;   /* in values */
    uint64_t column_count;
    uint64_t batch_count;
    uint64_t column_stride; /* in bytes */
    uint64_t batch_stride;  /* in bytes */
};

/*
 * Synchronizes the call's stream. end_address is just past the last value. Returns false if a value
 * may be non-finite, or the kernel cannot run.
 */
bool device_scan_is_all_finite(const struct call *call, struct scan_layout layout,
                               uint64_t end_address);
