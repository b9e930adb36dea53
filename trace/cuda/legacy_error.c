/* Mirrors the legacy cuBLAS API's process-wide error value and stream. */
#include "trace/cuda/legacy_error.h"

#include <cublas.h>

bool legacy_error_needs_tracking(const struct api_function *function)
{
    return function->error_channel == ERROR_CHANNEL_LEGACY || function->id == API_cublasGetError ||
           function->id == API_cublasSetKernelStream || function->id == API_cublasShutdown;
}

static int32_t read_and_clear_real_error(struct real_api *real)
{
    return REAL(real, cublasGetError) ? (int32_t)REAL(real, cublasGetError)() : 0;
}

void legacy_error_track_call(struct call *call, struct real_api *real, bool should_read_error)
{
    if (call->function->error_channel == ERROR_CHANNEL_LEGACY) {
        if (call->injected)
            read_and_clear_real_error(real); /* as a real failure would overwrite it */
        else
            call->status = should_read_error ? read_and_clear_real_error(real) : 0;
        atomic_store_explicit(&real->legacy_error, call->status, memory_order_relaxed);
    } else if (call->injected) {
        return;
    } else if (call->function->id == API_cublasGetError) {
        int32_t saved_error = atomic_exchange(&real->legacy_error, 0);
        call->status = saved_error ? saved_error : call->status;
    } else if (call->function->id == API_cublasSetKernelStream && call->status == 0) {
        real->legacy_stream = call->values[0].u;
    } else if (call->function->id == API_cublasShutdown && call->status == 0) {
        real->legacy_stream = 0;
        real->legacy_error = 0;
    }
}
