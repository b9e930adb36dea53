/*
 * Handles `start`, `stop` and `snapshot`, and makes the trace readable whenever recording pauses.
 */
#pragma once

#include "tools/record/flight_recorder.h"

struct pause_resume_state {
    struct trace_output *output;
    struct flight_recorder *flight_recorder;
    uint32_t handled_generation; /* of the recording state */
    bool has_reported_disk_full;
};

void pause_resume_init(struct pause_resume_state *state, struct trace_output *output,
                       struct flight_recorder *flight_recorder);
/*
 * Handles pending requests, and status changes from cudaProfilerStart, cudaProfilerStop or the
 * disk.
 */
void pause_resume_poll(struct pause_resume_state *state);
