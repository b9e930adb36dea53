/* Classifies a call: decides once what the recorder does with it. */
#pragma once

#include "trace/api/call.h"
#include "trace/cuda/real_api.h"
#include "trace/ipc/recording_state.h"

/* "Nested" calls are those that NVIDIA's libraries make to each other. */
enum call_mode : uint8_t {
    CALL_FORWARD,
    CALL_COUNT,
    CALL_RECORD,
    CALL_RECORD_IF_FAILED, /* and counted if it succeeds */
    CALL_RECORD_NESTED,
    CALL_RECORD_NESTED_IF_FAILED,
    CALL_RECORD_CAPTURE, /* captured into a CUDA graph while paused: kept for its graph replays */
};

/* How one function's calls are classified. Computed at its first call. */
struct recording_policy {
    const int *enabled_flag; /* points to nonzero while a session takes the function's events */
    enum call_mode top_level_mode;
    enum call_mode nested_mode;
    bool has_filter; /* --only has a condition on the function's arguments */
};

/* Returns the modes and has_filter that the settings imply. enabled_flag is left unset. */
struct recording_policy call_mode_create_policy(const struct api_function *function);
/* The part of call_mode_classify for when recording is paused, or stopped by a full disk. */
enum call_mode call_mode_classify_inactive(const struct recording_policy *policy, struct call *call,
                                           const struct real_api *real_api);
/*
 * Returns mode if the call, whose inputs have been read, satisfies --only. Otherwise returns
 * CALL_COUNT for a top-level call, and CALL_FORWARD for a nested or captured one.
 */
enum call_mode call_mode_apply_filter(enum call_mode mode, const struct call *call);

static inline bool policy_is_enabled(const struct recording_policy *policy)
{
    return __atomic_load_n(policy->enabled_flag, __ATOMIC_RELAXED);
}

static inline enum call_mode call_mode_classify(const struct recording_policy *policy,
                                                struct call *call, const struct real_api *real_api)
{
    if (!recording_is_active())
        return call_mode_classify_inactive(policy, call, real_api);
    if (!policy_is_enabled(policy))
        return CALL_FORWARD;
    return call->depth ? policy->nested_mode : policy->top_level_mode;
}

/* Whether a call in this mode can get an event. */
static inline bool call_mode_is_recorded(enum call_mode mode)
{
    return mode != CALL_FORWARD && mode != CALL_COUNT;
}

/* Whether it gets an event whatever its status, with its descriptors and its host time. */
static inline bool call_mode_is_timed(enum call_mode mode)
{
    return mode == CALL_RECORD || mode == CALL_RECORD_NESTED || mode == CALL_RECORD_CAPTURE;
}

/* Whether its GPU work is measured. That of a nested call belongs to the enclosing call. */
static inline bool call_mode_owns_gpu_work(enum call_mode mode)
{
    return mode == CALL_RECORD || mode == CALL_RECORD_CAPTURE;
}
