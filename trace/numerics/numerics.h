/* --check-numerics: finds calls whose results contain NaN or Inf, and whether their inputs did. */
#pragma once

#include "trace/cuda/real_api.h"
#include "trace/numerics/host_scan.h"

/* The state from numerics_begin_call() to numerics_end_call(). */
struct numerics_check {
    enum finiteness input_finiteness;  /* of the inputs scanned so far */
    const char *non_finite_input_name; /* the first such input, or nullptr */
    bool has_scalars;                  /* all scalars could be read */
    size_t region_count;
    struct operand_region regions[MAX_OPERANDS];
    bool is_scanned[MAX_OPERANDS];
};

bool numerics_should_check(const struct api_function *function);
/*
 * Call after inspect_inputs(), before the real function. Returns false if the call is not checked,
 * with a warning if it is unsupported.
 */
bool numerics_begin_call(struct numerics_check *check, const struct call *call,
                         const struct real_api *real);
/* Call if numerics_begin_call() returned true and the call succeeded, before writing its event. */
void numerics_end_call(struct numerics_check *check, const struct call *call,
                       const struct real_api *real, bool is_nan_injected);
