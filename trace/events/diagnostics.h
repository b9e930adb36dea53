/*
 * Records the state that `check` needs and only the driver can provide: the memory type of scalars,
 * and the device state. These events precede the call's own event.
 */
#pragma once

#include "trace/api/call.h"
#include "trace/cuda/real_api.h"

/* Call before the real function, which crashes on a device scalar in host pointer mode. */
void diagnostics_before_call(const struct call *call, const struct real_api *real);
/* Call after inspect_host_values has read the call's scalars. */
void diagnostics_after_call(const struct call *call, const struct real_api *real);

/*
 * Whether a cublasLt query rejected its arguments. Autotuners cause thousands of these failures,
 * which do not depend on the device state.
 */
bool diagnostics_is_rejected_query(const struct call *call);

struct device_state {
    int32_t device;      /* -1 if the thread has no current context */
    char error_name[64]; /* the context's CUresult; empty if it has no error */
    uint64_t free_bytes;
    uint64_t total_bytes;
};

struct cuda_driver;
/* `driver` may be nullptr. The memory sizes are queried only if has_failed is true. */
struct device_state diagnostics_get_device_state(const struct cuda_driver *driver, bool has_failed);
