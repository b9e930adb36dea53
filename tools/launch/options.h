/* How a command is run under the preload. */
#pragma once

#include "inject/rule.h"
#include "tools/common/message.h"

struct launch_options {
    char **command;
    struct rule_list rules;
    GPtrArray *settings; /* NAME=VALUE variables for the preload; may be nullptr */
    bool standin;
    bool is_recording;
    bool starts_paused;
    bool uses_capture_range;      /* cudaProfilerStart and cudaProfilerStop control recording */
    uint64_t keep_last_bytes;     /* 0 to keep all events */
    const char *output_directory; /* nullptr for a temporary trace */
    const char *relay_url;        /* nullptr to keep the events on this machine */
    const char *job_name;         /* shared by the recordings of a parallel job; may be nullptr */
    /* If set, is called with the finished trace, and replaces the summary. */
    void (*show_trace)(const char *trace_directory);
};
