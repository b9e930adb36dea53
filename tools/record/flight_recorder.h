/* The flight recorder: decides when a run with --keep-last takes a snapshot, and saves it. */
#pragma once

#include "tools/record/trace_output.h"

struct flight_recorder {
    struct trace_output *output;
    GQueue pending_snapshots; /* waiting for LTTng's buffers to reach the disk */
    unsigned request_count;
};

void flight_recorder_init(struct flight_recorder *recorder, struct trace_output *output);
/* Call after run_directory_poll. Reports new failures, and saves the snapshots that are ready. */
void flight_recorder_poll(struct flight_recorder *recorder);
/* Schedules a snapshot for `blastrace snapshot`. The reply is sent once it is saved. */
void flight_recorder_handle_request(struct flight_recorder *recorder, const char *request_id);
/* Call after run_directory_collect_all. Reports the last failures. */
void flight_recorder_drain(struct flight_recorder *recorder);
/* Call after LTTng has stopped. Saves the pending snapshots. */
void flight_recorder_finish(struct flight_recorder *recorder);
void flight_recorder_clear(struct flight_recorder *recorder);
