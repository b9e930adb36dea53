/* The handles of cuBLAS and cuSOLVER, which only store their settings. */
#pragma once

#include <cublas_v2.h>

#include "tools/standin/device/device.h"
#include "tools/standin/routines/routine_call.h"

/* Both libraries use these values. The including file defines STATUS, HANDLE and INVALID_VALUE. */
enum { SUCCESS = 0, NOT_INITIALIZED = 1 };

static inline bool is_handle(const void *handle)
{
    return blastrace_get_allocation_kind(handle, 1) == ALLOCATION_HANDLE;
}

static inline int create_handle(void *output)
{
    void *handle = output && !blastrace_has_sticky_error()
                       ? blastrace_allocate(ALLOCATION_HANDLE, sizeof(struct standin_handle))
                       : nullptr;
    if (handle)
        *(void **)output = handle;
    return handle ? SUCCESS : NOT_INITIALIZED;
}

static inline int destroy_handle(void *handle)
{
    return blastrace_release(handle, ALLOCATION_HANDLE) ? SUCCESS : NOT_INITIALIZED;
}

/* is_valid is an expression that validates the setter's `value`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DEFINE_GETTER_AND_SETTER(getter, setter, type, field, is_valid)                            \
    STATUS getter(HANDLE handle, type *value)                                                      \
    {                                                                                              \
        if (!is_handle(handle) || !value)                                                          \
            return is_handle(handle) ? INVALID_VALUE : NOT_INITIALIZED;                            \
        *value = ((struct standin_handle *)handle)->field;                                         \
        return 0;                                                                                  \
    }                                                                                              \
                                                                                                   \
    STATUS setter(HANDLE handle, type value)                                                       \
    {                                                                                              \
        if (!is_handle(handle) || !(is_valid))                                                     \
            return is_handle(handle) ? INVALID_VALUE : NOT_INITIALIZED;                            \
        ((struct standin_handle *)handle)->field = value;                                          \
        return 0;                                                                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
