/* Describes which part of a run a trace covers. The caller frees each description. */
#pragma once

#include "tools/storage/manifest.h"
#include "trace/ipc/control_block.h"

/* For the main trace, up to now. The description is nullptr if it covers the entire run. */
struct recorded_interval recorded_interval_describe_run(const struct control_block *control);
/* trigger_description completes "This snapshot was taken ...". */
struct recorded_interval recorded_interval_describe_snapshot(const struct control_block *control,
                                                             struct retention_pin pin,
                                                             const char *trigger_description);
/* Formats a time on the trace clock as local time: "2027-01-05 14:03:07.250 +0100". */
char *format_trace_time(uint64_t timestamp_ns);
