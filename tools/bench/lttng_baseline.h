/* A tracepoint with the fields of cublasGetProperty's event, in a provider that `record` enables.
 */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER cublas
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tools/bench/lttng_baseline.h"

#if !defined(LTTNG_BASELINE_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LTTNG_BASELINE_H
#include <lttng/tracepoint.h>

#define BARE_FIELD(type, name) lttng_ust_field_integer(type, name, number)

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(cublas, bare, LTTNG_UST_TP_ARGS(int, number), LTTNG_UST_TP_FIELDS(
    BARE_FIELD(int32_t, type) BARE_FIELD(uint64_t, value) BARE_FIELD(int32_t, value_value)
    BARE_FIELD(int32_t, status) BARE_FIELD(uint8_t, injected) BARE_FIELD(uint64_t, host_ns)
    BARE_FIELD(uint64_t, site) BARE_FIELD(uint8_t, depth) BARE_FIELD(int32_t, pid)
    BARE_FIELD(int32_t, tid) BARE_FIELD(uint64_t, call_id) BARE_FIELD(uint8_t, gpu_work)
    BARE_FIELD(uint64_t, unread) BARE_FIELD(uint64_t, stream)))
/* clang-format on */

#endif
#include <lttng/tracepoint-event.h>
