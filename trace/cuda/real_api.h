/* The NVIDIA library functions that one caller would have called without the preload. */
#pragma once

#include <stdatomic.h>

#include "trace/api/api.h"

struct real_api {
    void *_Atomic functions[API_FUNCTION_COUNT];
    /* Set only for the stand-in: whether the range was allocated as device memory. */
    bool (*_Atomic standin_is_device_memory)(const void *address, size_t size);
    /* The legacy API's process-wide state, which cannot be queried without side effects. */
    _Atomic uint64_t legacy_stream;
    _Atomic int32_t legacy_error;
};

/*
 * A real function with the type of its prototype in NVIDIA's header, or nullptr if it is missing.
 */
#define REAL(real, name) ((typeof(name) *)(real)->functions[API_##name])
