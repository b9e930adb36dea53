/* Writes the event blastrace:gpu_time. */
#pragma once

#include "trace/events/schema.h"
#include "trace/gpu/activity.h"

struct time_event {
    uint64_t call_id;
    uint64_t stream;
    uint32_t replay_number; /* from 1; 0 outside a graph */
    enum gpu_method method;
    struct gpu_activity *activities;
    size_t activity_count;
    uint64_t clock_offset_ns; /* shared, so that its error cannot change overlaps */
};

/* Sorts event->activities in place. event->activity_count must be at least 1. */
void time_event_write(const struct time_event *event);

/* A call without a time is visible as such, but a lost graph replay leaves no event of its own. */
void time_event_warn_lost_replay(void);

#define UNTIMED_GRAPH_REPLAYS_WARNING                                                              \
    "Without CUPTI, CUDA graph replays are neither counted nor timed."
