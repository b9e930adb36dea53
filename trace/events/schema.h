/*
 * The trace format: every event and its fields. Users keep their traces, so changing a quoted name
 * or a field's meaning requires a new TRACE_FORMAT_VERSION and a reader for the old one. See
 * docs/events.md.
 */
#pragma once

#include "trace/api/call.h"
#include "trace/lttng/tracepoint.h"

enum { TRACE_FORMAT_VERSION = 1 };

/* The provider of a captured call's event while recording is paused, or if it may be evicted. */
#define CAPTURE_PROVIDER "blastrace_capture"

/*
 * A field list has rows X(EVENT, C identifier, name in the trace, type). CALL_FIELDS follow a
 * call's own fields; `stream` is omitted if the function has a stream parameter.
 */
#define CALL_FIELDS(X)                                                                             \
    X(CALL, status, "status", INT32)                                                               \
    X(CALL, injected, "injected", UINT8)                                                           \
    X(CALL, host_ns, "host_ns", UINT64)                                                            \
    X(CALL, site, "site", ADDRESS)                                                                 \
    X(CALL, depth, "depth", UINT8)                                                                 \
    X(CALL, pid, "pid", INT32)                                                                     \
    X(CALL, tid, "tid", INT32)                                                                     \
    X(CALL, call_id, "call_id", UINT64)                                                            \
    X(CALL, gpu_work, "gpu_work", UINT8)                                                           \
    X(CALL, unread_mask, "unread", ADDRESS)                                                        \
    X(CALL, stream, "stream", ADDRESS)

#define GPU_TIME_FIELDS(X)                                                                         \
    X(GPU_TIME, pid, "pid", INT32)                                                                 \
    X(GPU_TIME, call_id, "call_id", UINT64)                                                        \
    X(GPU_TIME, start_ns, "start_ns", UINT64)                                                      \
    X(GPU_TIME, gpu_ns, "gpu_ns", UINT64)                                                          \
    X(GPU_TIME, end_ns, "end_ns", UINT64)                                                          \
    X(GPU_TIME, device, "device", INT32)                                                           \
    X(GPU_TIME, stream, "stream", ADDRESS)                                                         \
    X(GPU_TIME, replay_number, "replay", UINT32)                                                   \
    X(GPU_TIME, method, "method", UINT8)                                                           \
    X(GPU_TIME, kernels, "kernels", STRING)                                                        \
    X(GPU_TIME, kernel_count, "kernel_count", UINT32)                                              \
    X(GPU_TIME, kernel_ns, "kernel_ns", UINT64_LIST)

#define DEV_INFO_FIELDS(X)                                                                         \
    X(DEV_INFO, pid, "pid", INT32)                                                                 \
    X(DEV_INFO, call_id, "call_id", UINT64)                                                        \
    X(DEV_INFO, info, "info", INT32)                                                               \
    X(DEV_INFO, batch_index, "index", INT64)

#define PROCESS_FIELDS(X)                                                                          \
    X(PROCESS, format_version, "format_version", UINT32)                                           \
    X(PROCESS, pid, "pid", INT32)                                                                  \
    X(PROCESS, process_id, "process_id", UINT64)                                                   \
    X(PROCESS, host, "host", STRING)                                                               \
    X(PROCESS, rank, "rank", INT32)                                                                \
    X(PROCESS, world_size, "world_size", INT32)                                                    \
    X(PROCESS, command, "command", STRING)                                                         \
    X(PROCESS, libraries, "libraries", STRING)                                                     \
    X(PROCESS, library_files, "library_files", STRING)                                             \
    X(PROCESS, driver_version, "driver_version", INT32)                                            \
    X(PROCESS, gpus, "gpus", STRING)                                                               \
    X(PROCESS, checks_numerics, "checks_numerics", UINT8)                                          \
    X(PROCESS, standin, "standin", UINT8)

#define MODULE_FIELDS(X)                                                                           \
    X(MODULE, pid, "pid", INT32)                                                                   \
    X(MODULE, path, "path", STRING)                                                                \
    X(MODULE, base, "base", ADDRESS)                                                               \
    X(MODULE, start, "start", ADDRESS)                                                             \
    X(MODULE, end, "end", ADDRESS)                                                                 \
    X(MODULE, build_id, "build_id", STRING)

#define RANGE_FIELDS(X)                                                                            \
    X(RANGE, pid, "pid", INT32)                                                                    \
    X(RANGE, tid, "tid", INT32)                                                                    \
    X(RANGE, range_id, "range_id", UINT64)                                                         \
    X(RANGE, is_begin, "begins", UINT8)                                                            \
    X(RANGE, begin_ns, "begin_ns", UINT64)                                                         \
    X(RANGE, name, "name", STRING)

#define NON_FINITE_FIELDS(X)                                                                       \
    X(NON_FINITE, pid, "pid", INT32)                                                               \
    X(NON_FINITE, tid, "tid", INT32)                                                               \
    X(NON_FINITE, call_id, "call_id", UINT64)                                                      \
    X(NON_FINITE, function, "function", STRING)                                                    \
    X(NON_FINITE, site, "site", ADDRESS)                                                           \
    X(NON_FINITE, origin, "origin", UINT8)                                                         \
    X(NON_FINITE, input, "input", STRING)                                                          \
    X(NON_FINITE, operand, "operand", STRING)                                                      \
    X(NON_FINITE, is_nan, "is_nan", UINT8)                                                         \
    X(NON_FINITE, row, "row", INT64)                                                               \
    X(NON_FINITE, column, "column", INT64)                                                         \
    X(NON_FINITE, batch_index, "member", INT64)                                                    \
    X(NON_FINITE, injected, "injected", UINT8)

#define COUNT_FIELDS(X)                                                                            \
    X(COUNT, pid, "pid", INT32)                                                                    \
    X(COUNT, process_id, "process_id", UINT64)                                                     \
    X(COUNT, phase, "phase", UINT8)                                                                \
    X(COUNT, events, "events", UINT64)                                                             \
    X(COUNT, dropped, "dropped", UINT64)                                                           \
    X(COUNT, sessions, "sessions", UINT32)                                                         \
    X(COUNT, function, "function", STRING)                                                         \
    X(COUNT, calls, "calls", UINT64)                                                               \
    X(COUNT, excluded, "excluded", UINT8)

#define WARNING_FIELDS(X)                                                                          \
    X(WARNING, pid, "pid", INT32)                                                                  \
    X(WARNING, message, "message", STRING)

#define MANIFEST_FIELDS(X) X(MANIFEST, json, "json", STRING)

#define DEVICE_STATE_FIELDS(X)                                                                     \
    X(DEVICE_STATE, pid, "pid", INT32)                                                             \
    X(DEVICE_STATE, call_id, "call_id", UINT64)                                                    \
    X(DEVICE_STATE, device, "device", INT32)                                                       \
    X(DEVICE_STATE, error, "error", STRING)                                                        \
    X(DEVICE_STATE, free_bytes, "free_bytes", UINT64)                                              \
    X(DEVICE_STATE, total_bytes, "total_bytes", UINT64)

#define MISPLACED_SCALAR_FIELDS(X)                                                                 \
    X(MISPLACED_SCALAR, pid, "pid", INT32)                                                         \
    X(MISPLACED_SCALAR, call_id, "call_id", UINT64)                                                \
    X(MISPLACED_SCALAR, name, "name", STRING)                                                      \
    X(MISPLACED_SCALAR, location, "place", UINT8)

/* The events of the provider "blastrace", as X(EVENT, name in the trace). */
#define BUILTIN_EVENTS(X)                                                                          \
    X(GPU_TIME, "gpu_time")                                                                        \
    X(DEV_INFO, "dev_info")                                                                        \
    X(DEVICE_STATE, "device_state")                                                                \
    X(MISPLACED_SCALAR, "misplaced_scalar")                                                        \
    X(PROCESS, "process")                                                                          \
    X(MODULE, "module")                                                                            \
    X(RANGE, "range")                                                                              \
    X(NON_FINITE, "non_finite")                                                                    \
    X(COUNT, "count")                                                                              \
    X(MANIFEST, "manifest")                                                                        \
    X(WARNING, "gap")

/*
 * Defines an enumerator for each event (EVENT_RANGE), the index of each field (RANGE_pid), and each
 * event's number of fields (RANGE_FIELD_COUNT).
 */
#define FIELD_INDEX(EVENT, identifier, name, type) EVENT##_##identifier,
#define FIELD_INDEXES(EVENT, name) enum { EVENT##_FIELDS(FIELD_INDEX) EVENT##_FIELD_COUNT };
#define EVENT_INDEX(EVENT, name) EVENT_##EVENT,
FIELD_INDEXES(CALL, "")
BUILTIN_EVENTS(FIELD_INDEXES)
enum builtin_event { BUILTIN_EVENTS(EVENT_INDEX) BUILTIN_EVENT_COUNT };

enum gpu_method { GPU_METHOD_KERNELS, GPU_METHOD_EVENTS };
/*
 * The memory type of a scalar. ANY is valid in both pointer modes, or unknown. SHARED_HOST is
 * pageable memory that the GPU can access.
 */
enum scalar_location {
    SCALAR_LOCATION_ANY,
    SCALAR_LOCATION_DEVICE,
    SCALAR_LOCATION_HOST,
    SCALAR_LOCATION_SHARED_HOST
};
/* The source of the NaN or Inf in a call's result. */
enum non_finite_origin { ORIGIN_CALL, ORIGIN_UNKNOWN, ORIGIN_INPUT, ORIGIN_COUNT };
/* PHASE_START marks a session's first counts, which are the baseline for its later ones. */
enum count_phase { PHASE_START, PHASE_RUNNING, PHASE_END };

struct event_format {
    const char *name;
    const struct event_field *fields;
    size_t field_count;
};

extern const struct event_format call_common_format;
extern const struct event_format builtin_event_formats[BUILTIN_EVENT_COUNT];
