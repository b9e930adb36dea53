/* An application-defined tracepoint. LTTng-UST includes this header several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER solver
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/clients/reader/user_tracepoint.h"

#if !defined(USER_TRACEPOINT_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define USER_TRACEPOINT_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(solver, step, LTTNG_UST_TP_ARGS(int, m),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, m, m)))

#endif

#include <lttng/tracepoint-event.h>
