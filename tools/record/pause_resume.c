/*
 * Handles `start`, `stop` and `snapshot`, and makes the trace readable whenever recording pauses.
 */
#include "tools/record/pause_resume.h"

#include "tools/record/deferred_events.h"
#include "tools/record/loss_reasons.h"
#include "trace/base/clock.h"

/* A process's GPU collector may wait 2 s for the GPU. */
#define SYNCHRONIZE_TIMEOUT_NS (3 * NS_PER_SECOND)
/* A program that starts a capture range at every step should not wait for a flush in between. */
#define FLUSH_DELAY_NS (500 * NS_PER_MS)
#define LOCK_TIMEOUT_NS (RECORDING_LOCK_TIMEOUT_SECONDS * NS_PER_SECOND)
#define LOCK_TIMEOUT_REPLY                                                                         \
    "timed out waiting for the recording lock. The traced process that holds it may be stopped."

enum status_change_result {
    STATUS_CHANGE_HANDLED,
    STATUS_CHANGE_LOCK_TIMEOUT,
    STATUS_CHANGE_FLUSH_FAILED
};

void pause_resume_init(struct pause_resume_state *state, struct trace_output *output,
                       struct flight_recorder *flight_recorder)
{
    *state = (struct pause_resume_state){.output = output,
                                         .flight_recorder = flight_recorder,
                                         .handled_generation =
                                             output->run->control->recording.generation};
}

static void wait_for_processes(const struct run_directory *run)
{
    const struct recording_state *recording = &run->control->recording;
    bool requires_idle = recording_state_get_status(recording) != RECORDING_ACTIVE;
    uint64_t deadline_ns = clock_get_ns() + SYNCHRONIZE_TIMEOUT_NS;
    while (!process_states_are_synchronized(run->path, recording->generation, requires_idle) &&
           clock_get_ns() < deadline_ns)
        clock_sleep_ns(2 * NS_PER_MS);
}

/* Makes the trace complete, with exact counts, while the program keeps running. */
static bool flush_and_finalize(struct trace_output *output)
{
    struct run_directory *run = output->run;
    deferred_events_write_exited(run, nullptr);
    struct process_states states = process_states_copy_with_running(&run->states, run->path);
    deferred_events_write_running(run, &states);
    bool is_flushed = sessiond_flush_session(&output->sessiond);
    if (is_flushed) {
        g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
        loss_reasons_add_current_warnings(run, &states, warnings);
        trace_output_mark_finished(output, states.totals.event_count, warnings);
    }
    process_states_clear(&states);
    return is_flushed;
}

/*
 * Updates the trace and its manifest to match the status. After a lock timeout, it can be retried.
 */
static enum status_change_result handle_status_change(struct pause_resume_state *state)
{
    struct recording_state *recording = &state->output->run->control->recording;
    if (state->handled_generation == recording->generation)
        return STATUS_CHANGE_HANDLED;
    wait_for_processes(state->output->run);
    if (!recording_state_lock(recording, LOCK_TIMEOUT_NS))
        return STATUS_CHANGE_LOCK_TIMEOUT;
    state->handled_generation = recording->generation;
    enum status_change_result result = STATUS_CHANGE_HANDLED;
    if (recording_state_get_status(recording) != RECORDING_PAUSED)
        trace_output_mark_unfinished(state->output);
    else if (!flush_and_finalize(state->output))
        result = STATUS_CHANGE_FLUSH_FAILED;
    recording_state_unlock(recording);
    return result;
}

/* Returns whether the request succeeded, and sets its reply. */
static bool set_recording_active(struct pause_resume_state *state, bool is_active,
                                 const char **reply)
{
    struct recording_state *recording = &state->output->run->control->recording;
    *reply = LOCK_TIMEOUT_REPLY;
    if (!recording_state_lock(recording, LOCK_TIMEOUT_NS))
        return false;
    bool has_changed = recording_state_set_active(recording, is_active);
    recording_state_unlock(recording);
    if (recording_state_get_status(recording) == RECORDING_DISK_FULL) {
        *reply = "recording ended when the disk was nearly full.";
        return false;
    }
    enum status_change_result result = handle_status_change(state);
    if (result == STATUS_CHANGE_FLUSH_FAILED)
        *reply = "paused, but LTTng did not flush the trace.";
    else if (result == STATUS_CHANGE_HANDLED && is_active)
        *reply = has_changed ? "recording." : "already recording.";
    else if (result == STATUS_CHANGE_HANDLED)
        *reply = has_changed ? "paused. The trace can be read." : "already paused.";
    return result == STATUS_CHANGE_HANDLED;
}

static void handle_request(struct pause_resume_state *state, enum control_request request,
                           const char *request_id)
{
    const struct request_queue *requests = &state->output->requests;
    if (request != CONTROL_REQUEST_SNAPSHOT) {
        const char *reply = nullptr;
        bool is_success = set_recording_active(state, request == CONTROL_REQUEST_START, &reply);
        request_queue_reply(requests, request_id, is_success, reply);
    } else if (state->output->run->options->keep_last_bytes) {
        flight_recorder_handle_request(state->flight_recorder, request_id);
    } else {
        request_queue_reply(requests, request_id, false,
                            "a snapshot needs `record --keep-last SIZE`. `blastrace stop` makes "
                            "this trace readable.");
    }
}

void pause_resume_poll(struct pause_resume_state *state)
{
    const struct trace_output *output = state->output;
    const struct recording_state *recording = &output->run->control->recording;
    enum control_request request;
    for (char *id; (id = request_queue_pop(&output->requests, &request)); g_free(id))
        handle_request(state, request, id);
    if (recording_state_get_status(recording) != RECORDING_PAUSED ||
        clock_get_ns() - recording->last_change_ns > FLUSH_DELAY_NS)
        handle_status_change(state);
    if (recording_state_get_status(recording) == RECORDING_DISK_FULL &&
        !state->has_reported_disk_full) {
        state->has_reported_disk_full = true;
        log_message(
            "the disk of %s is nearly full, so recording has stopped. The program continues.%s",
            output->display_path,
            output->run->options->keep_last_bytes ? "" : " " KEEP_LAST_ADVICE);
    }
}
