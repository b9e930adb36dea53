/*
 * Tracks the legacy cuBLAS API's error value. cublasGetError clears it, so a value that was read
 * for the trace is saved for the program's own cublasGetError, until the next legacy BLAS call
 * overwrites it.
 */
#pragma once

#include "trace/api/call.h"
#include "trace/cuda/real_api.h"

/*
 * Whether every call to the function, traced or not, must be passed to legacy_error_track_call().
 */
bool legacy_error_needs_tracking(const struct api_function *function);
/*
 * Call after the real function. May set call->status. For a BLAS routine, the real error value is
 * read only if should_read_error.
 */
void legacy_error_track_call(struct call *call, struct real_api *real, bool should_read_error);
