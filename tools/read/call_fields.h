/* The table of a traced call's fields, shared by `log --format=json` and --where. */
#pragma once

#include "tools/read/types.h"

/*
 * X(ID, name, KIND, timing, is_known, value), in the order of the JSON keys.
 *   name      the JSON key and the name in --where; part of the released interface
 *   KIND      IDENTIFIER, STRING (interned), SIGNED, UNSIGNED, BOOLEAN, STATUS or ADDRESS
 *   timing    ASYNC if the value comes from an event after the call's own, otherwise SYNC
 *   is_known  an expression in `traced`, a struct traced_call pointer; if false, the field is null
 *   value     an expression in `traced`, evaluated only if the field is known
 */
/* clang-format off */
#define CALL_FIELD_TABLE(X) \
    X(FUNCTION, "function", IDENTIFIER, SYNC, true, traced->call.function->name) \
    X(TIME_NS, "time_ns", SIGNED, SYNC, true, traced->time_ns) \
    X(HOST, "host", STRING, SYNC, true, traced->process->host) \
    X(RANK, "rank", SIGNED, SYNC, traced->process->rank >= 0, traced->process->rank) \
    X(PID, "pid", SIGNED, SYNC, true, traced->call.pid) \
    X(TID, "tid", SIGNED, SYNC, true, traced->call.tid) \
    X(CALL_ID, "call_id", UNSIGNED, SYNC, true, traced->call.id) \
    X(DEPTH, "depth", UNSIGNED, SYNC, true, traced->call.depth) \
    X(SITE, "site", STRING, SYNC, true, traced_site_get_name(traced->site)) \
    X(RANGE, "range", STRING, SYNC, traced->range, traced->range) \
    X(STATUS, "status", STATUS, SYNC, traced_call_has_returned(traced), traced->call.status) \
    X(INJECTED, "injected", BOOLEAN, SYNC, true, traced->call.injected) \
    X(RETURNED, "returned", BOOLEAN, SYNC, true, traced_call_has_returned(traced)) \
    X(HOST_NS, "host_ns", UNSIGNED, SYNC, traced->call.host_ns > 0, traced->call.host_ns) \
    X(GPU_NS, "gpu_ns", UNSIGNED, ASYNC, traced->gpu.is_known, traced->gpu.duration_ns) \
    X(GPU_METHOD, "gpu_method", STRING, ASYNC, traced->gpu.is_known, \
      gpu_run_get_method_name(&traced->gpu)) \
    X(GPU_START_NS, "gpu_start_ns", SIGNED, ASYNC, traced->gpu.is_known, traced->gpu.start_ns) \
    X(DEVICE, "device", SIGNED, ASYNC, traced->gpu.is_known, traced->gpu.device) \
    X(KERNELS, "kernels", STRING, ASYNC, traced->gpu.kernels, \
      traced->gpu.kernels->joined_names) \
    X(REPLAY, "replay", UNSIGNED, SYNC, traced->gpu.replay_number > 0, \
      traced->gpu.replay_number) \
    X(DEV_INFO, "dev_info", SIGNED, ASYNC, traced->has_dev_info, traced->dev_info) \
    X(DEV_INFO_INDEX, "dev_info_index", SIGNED, ASYNC, traced->dev_info != 0, \
      traced->dev_info_index) \
    X(STREAM, "stream", ADDRESS, SYNC, traced_call_has_stream(traced), traced->call.stream)
/* clang-format on */
