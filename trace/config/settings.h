/* The recorder's settings, from the BLASTRACE_* variables. */
#pragma once

#include "trace/api/selector.h"
#include "trace/config/rank.h"

enum gpu_time_mode { GPU_TIME_AUTO, GPU_TIME_KERNELS, GPU_TIME_EVENTS, GPU_TIME_OFF };

struct settings {
    bool is_tracing;               /* false: LTTng is never loaded */
    bool records_descriptor_calls; /* descriptor calls get events even when they succeed */
    bool records_nested_calls;     /* the calls that NVIDIA's libraries make to each other */
    bool reads_dev_info;
    bool checks_numerics;
    bool has_only;
    enum gpu_time_mode gpu_time;
    struct process_rank rank;
    struct selector only;
};

extern struct settings settings;

/* Sets `settings`. Returns false, after a message, if a value is malformed. */
bool settings_read(void);
bool settings_parse_gpu_time(const char *text, enum gpu_time_mode *mode, struct parse_error *error);

/* Whether --only excludes all calls of the function. */
static inline bool settings_excludes_function(unsigned function_id)
{
    return settings.has_only && !function_set_contains(&settings.only.may_match, function_id);
}

/* Whether --only can exclude a call of the function, depending on its arguments. */
static inline bool settings_may_exclude_function(unsigned function_id)
{
    return settings.has_only && !function_set_contains(&settings.only.always_match, function_id);
}
