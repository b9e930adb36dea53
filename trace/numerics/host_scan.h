/* Finds the first NaN or Inf in an operand, in stream order. */
#pragma once

#include "trace/api/operands.h"

enum scan_fill_mode { SCAN_FULL, SCAN_LOWER, SCAN_UPPER };

/* The elements of an operand that a routine references. */
struct operand_region {
    struct call_operand operand;
    bool is_pointer_array;
    enum scan_fill_mode fill_mode;
    bool skips_diagonal;
};

/* Ordered so that the finiteness of several operands is the maximum. */
enum finiteness { ALL_FINITE, FINITENESS_UNKNOWN, NOT_FINITE };

/* Zero-based indexes, in the rows and columns of struct call_operand. */
struct non_finite_element {
    bool is_nan;
    int64_t row;
    int64_t column;
    int64_t batch_index;
};

/*
 * Synchronizes the call's stream. *first_element is valid if the result is NOT_FINITE. An invalid
 * address or size is safe, and returns FINITENESS_UNKNOWN.
 */
enum finiteness host_scan_find_non_finite(const struct call *call,
                                          const struct operand_region *region,
                                          struct non_finite_element *first_element);
