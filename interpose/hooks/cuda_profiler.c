/* Hooks the CUDA profiler and stream capture functions in a run that starts paused. */
#include "interpose/hooks/cuda_profiler.h"

#include <cuda.h>
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "interpose/hooks/dlsym.h"
#include "interpose/resolve/next_symbol.h"
#include "trace/base/clock.h"
#include "trace/base/errno_guard.h"
#include "trace/events/warnings.h"
#include "trace/gpu/gpu.h"
#include "trace/ipc/control_block.h"
#include "trace/loader/dynamic_symbols.h"

/*
 * A program links the runtime's functions, or finds them with dlsym. Every runtime, even a
 * statically linked one, gets the driver's functions from cuGetProcAddress.
 */
enum profiler_hook {
    RUNTIME_START,
    RUNTIME_STOP,
    BEGIN_CAPTURE,
    SECOND_BEGIN_CAPTURE, /* the legacy and the per-thread default stream each have a variant */
    DRIVER_START,
    DRIVER_STOP,
    GET_PROC_ADDRESS,
    GET_PROC_ADDRESS_V2,
    HOOK_COUNT
};

static const char function_names[HOOK_COUNT][24] = {
    "cudaProfilerStart", "cudaProfilerStop", "cuStreamBeginCapture", "cuStreamBeginCapture",
    "cuProfilerStart",   "cuProfilerStop",   "cuGetProcAddress",     "cuGetProcAddress_v2"};
static void *_Atomic real_functions[HOOK_COUNT];

/* Recording is active while at least one process is inside its capture range. */
static void set_capture_range(bool is_inside)
{
    if (!control_block_get() || !control_block_get()->recording.uses_capture_range)
        return;
    static pid_t capturing_pid; /* so that a forked child starts outside */
    PRESERVE_ERRNO();
    DISABLE_CANCELLATION();
    struct recording_state *state = &control_block_get()->recording;
    if (!recording_state_lock(state, RECORDING_LOCK_TIMEOUT_SECONDS * NS_PER_SECOND)) {
        trace_warning_report(
            "%s was ignored, because another process held the recording lock for over %d seconds. "
            "The recorded intervals differ from the program's capture ranges.",
            function_names[is_inside ? RUNTIME_START : RUNTIME_STOP],
            RECORDING_LOCK_TIMEOUT_SECONDS);
        return;
    }
    if (is_inside != (capturing_pid == getpid())) {
        capturing_pid = is_inside ? getpid() : 0;
        state->capturing_process_count += is_inside ? 1 : -1;
        recording_state_set_active(state, state->capturing_process_count > 0);
    }
    recording_state_unlock(state);
    gpu_wait_for_recording_state();
}

static int forward_profiler_call(enum profiler_hook hook, bool is_inside)
{
    set_capture_range(is_inside);
    return ((int (*)(void))real_functions[hook])();
}

static int hook_runtime_start(void)
{
    return forward_profiler_call(RUNTIME_START, true);
}

static int hook_runtime_stop(void)
{
    return forward_profiler_call(RUNTIME_STOP, false);
}

static int hook_driver_start(void)
{
    return forward_profiler_call(DRIVER_START, true);
}

static int hook_driver_stop(void)
{
    return forward_profiler_call(DRIVER_STOP, false);
}

static CUresult forward_begin_capture(enum profiler_hook hook, CUstream stream,
                                      CUstreamCaptureMode mode)
{
    gpu_prepare_for_capture();
    return ((CUresult (*)(CUstream, CUstreamCaptureMode))real_functions[hook])(stream, mode);
}

static CUresult hook_begin_capture(CUstream stream, CUstreamCaptureMode mode)
{
    return forward_begin_capture(BEGIN_CAPTURE, stream, mode);
}

static CUresult hook_second_begin_capture(CUstream stream, CUstreamCaptureMode mode)
{
    return forward_begin_capture(SECOND_BEGIN_CAPTURE, stream, mode);
}

static void *install_hook(const char *name, void *real_function);

static CUresult hook_returned_function(CUresult result, const char *name, void **function,
                                       int version)
{
    if (result != CUDA_SUCCESS || !*function)
        return result;
    /* From CUDA 12 on, this name resolves to the variant with five parameters. */
    if (version >= 12000 && strcmp(name, function_names[GET_PROC_ADDRESS]) == 0)
        name = function_names[GET_PROC_ADDRESS_V2];
    /* A runtime first asks for CUDA 10.0's cuStreamBeginCapture, which has no mode parameter. */
    if (version >= 10010 || strcmp(name, function_names[BEGIN_CAPTURE]) != 0)
        *function = install_hook(name, *function);
    return result;
}

static CUresult hook_get_proc_address(const char *name, void **function, int version,
                                      uint64_t flags)
{
    typeof(hook_get_proc_address) *real_function = real_functions[GET_PROC_ADDRESS];
    return hook_returned_function(real_function(name, function, version, flags), name, function,
                                  version);
}

static CUresult hook_get_proc_address_v2(const char *name, void **function, int version,
                                         uint64_t flags, void *status)
{
    typeof(hook_get_proc_address_v2) *real_function = real_functions[GET_PROC_ADDRESS_V2];
    return hook_returned_function(real_function(name, function, version, flags, status), name,
                                  function, version);
}

/*
 * Returns the hook for a function, or real_function. A second runtime's function is not hooked: it
 * calls the driver, of which there is only one.
 */
static void *install_hook(const char *name, void *real_function)
{
    void *const hooks[HOOK_COUNT] = {
        hook_runtime_start, hook_runtime_stop, hook_begin_capture,    hook_second_begin_capture,
        hook_driver_start,  hook_driver_stop,  hook_get_proc_address, hook_get_proc_address_v2};
    for (enum profiler_hook hook = 0; hook < HOOK_COUNT; hook++) {
        void *registered = nullptr;
        if (strcmp(name, function_names[hook]) == 0 &&
            (atomic_compare_exchange_strong(&real_functions[hook], &registered, real_function) ||
             registered == real_function || hook >= DRIVER_START))
            return hooks[hook];
    }
    return real_function;
}

void *cuda_profiler_find_hook(void *handle, const char *name)
{
    if (handle == RTLD_NEXT || !control_block_get() ||
        !control_block_get()->recording.started_paused)
        return nullptr;
    void *real_function = NEXT(dlsym)(handle, name);
    void *hook = real_function ? install_hook(name, real_function) : nullptr;
    return hook == real_function ? nullptr : dlsym_hooks_set_result(hook);
}

/* Called from trampolines.S for a linked caller. Returns the address to jump to. */
void *select_target_for_profiler(const char *name, const char *soname)
{
    PRESERVE_ERRNO();
    DISABLE_CANCELLATION();
    set_capture_range(strcmp(name, function_names[RUNTIME_START]) == 0);
    return next_symbol_resolve_versioned(name, soname);
}
