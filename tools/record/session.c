/* The steps of one run of `record` or `inject`: set up, poll, finalize the trace, summarize. */
#include "tools/record/session.h"

#include <unistd.h>

#include "tools/format/warnings.h"
#include "tools/launch/coverage_warnings.h"
#include "tools/launch/fault_summary.h"
#include "tools/read/reader.h"
#include "tools/record/deferred_events.h"
#include "tools/record/flight_recorder.h"
#include "tools/record/loss_reasons.h"
#include "tools/record/pause_resume.h"
#include "tools/record/summary.h"
#include "tools/record/undeclared_events.h"
#include "tools/storage/repair.h"

struct record_session {
    struct run_directory *run;
    bool is_part_of_job;
    /* The rest is set only if the run records. */
    struct trace_output *output;
    struct flight_recorder flight_recorder;
    struct pause_resume_state pause_resume;
};

struct record_session *record_session_create(const struct launch_options *options,
                                             pid_t command_pid)
{
    struct job_identity identity = {};
    if (options->output_directory || !options->is_recording)
        identity = job_identity_detect(options->command, options->job_name);
    struct record_session *session = g_new0(struct record_session, 1);
    session->is_part_of_job = *identity.directory_name;
    session->run = run_directory_create(options);
    if (session->run && !options->is_recording)
        return session;
    if (session->run &&
        (session->output = trace_output_open(session->run, &identity, command_pid))) {
        flight_recorder_init(&session->flight_recorder, session->output);
        pause_resume_init(&session->pause_resume, session->output, &session->flight_recorder);
        return session;
    }
    record_session_destroy(session);
    return nullptr;
}

void record_session_get_paths(const struct record_session *session, struct session_paths *paths)
{
    const struct trace_output *output = session->output;
    *paths = (struct session_paths){};
    g_strlcpy(paths->run_directory, session->run->path, sizeof paths->run_directory);
    if (output)
        g_strlcpy(paths->trace_directory, output->directory, sizeof paths->trace_directory);
    if (output && output->temp_parent)
        g_strlcpy(paths->temp_trace_parent, output->temp_parent, sizeof paths->temp_trace_parent);
}

int record_session_get_request_fd(const struct record_session *session)
{
    return session->output ? session->output->requests.inotify_fd : -1;
}

void record_session_poll(struct record_session *session)
{
    run_directory_poll(session->run);
    if (!session->output)
        return;
    sessiond_send_sigcont(&session->output->sessiond);
    relay_poll_connection(&session->output->relay);
    if (session->run->options->keep_last_bytes)
        flight_recorder_poll(&session->flight_recorder);
    pause_resume_poll(&session->pause_resume);
}

/*
 * Writes the last events, stops LTTng, and repairs its files. Returns whether events may be lost.
 */
static bool stop_lttng(struct trace_output *output, GPtrArray *warnings)
{
    g_autofree char *relay_manifest =
        output->relay.url ? trace_output_serialize_manifest(output, warnings) : nullptr;
    deferred_events_write_exited(output->run, relay_manifest);
    enum sessiond_result result = sessiond_stop_session(&output->sessiond);
    relay_poll_connection(&output->relay);
    sessiond_kill(&output->sessiond);
    bool is_disk_full =
        recording_state_get_status(&output->run->control->recording) == RECORDING_DISK_FULL;
    bool was_truncated = repair_trace(output->directory);
    if (was_truncated || is_disk_full || result != SESSIOND_OK)
        truncate_undeclared_events(output->directory);
    const char *cause =
        loss_reasons_describe_cause(output, result, was_truncated, warnings->len > 0);
    if (cause)
        g_ptr_array_add(warnings, g_strdup(cause));
    return cause || was_truncated;
}

/* Reading a large trace takes seconds, so it is read only if the summary needs its contents. */
static bool should_read_trace(const struct trace_output *output, bool may_have_lost_events)
{
    const struct run_directory *run = output->run;
    may_have_lost_events |=
        run->states.flushed_summary_count > 0 || run->states.totals.dropped_count > 0;
    /* After an eviction the event counts do not apply, so a read cannot detect a loss. */
    bool is_excerpt = run->control->retention.evicted_until_ns != 0;
    bool prints_numerics =
        message_log_find(&run->log, MESSAGE_NUMERICS_CHECKED) && !run->options->show_trace;
    return !output->relay.url && ((may_have_lost_events && !is_excerpt) || prints_numerics);
}

/* Returns the result of reading the trace back, or nullptr if it was not read. */
static struct read_result *finalize_trace(struct record_session *session, GPtrArray *warnings)
{
    struct trace_output *output = session->output;
    const struct process_states *states = &session->run->states;
    sessiond_send_sigcont(&output->sessiond);
    if (session->run->options->keep_last_bytes)
        flight_recorder_drain(&session->flight_recorder);
    bool may_have_lost_events = stop_lttng(output, warnings);
    loss_reasons_add_retention_warnings(session->run, states, warnings);
    flight_recorder_finish(&session->flight_recorder);
    trace_output_mark_finished(output, states->totals.event_count, warnings);
    request_queue_close(&output->requests);

    struct read_result *result = should_read_trace(output, may_have_lost_events)
                                     ? reader_check_trace(output->directory)
                                     : nullptr;
    if (result && result->lost_event_count > 0 && warnings->len == 0 &&
        states->flushed_summary_count > 0) {
        g_ptr_array_add(warnings, g_strdup(PARTIAL_WRITE_WARNING));
        g_ptr_array_insert(result->warnings, 0, g_strdup(PARTIAL_WRITE_WARNING));
        trace_output_mark_finished(output, states->totals.event_count, warnings);
    }
    close(output->manifest_fd); /* releases the lock that marks the trace as being written */
    output->manifest_fd = -1;
    return result;
}

static void collect_results(struct run_directory *run, GPtrArray *warnings)
{
    coverage_wait_for_leftover_processes(run, warnings);
    run_directory_collect_all(run, warnings->len == 0);
    coverage_warn_of_remote_ranks(run, warnings);
    coverage_add_warnings(run, &run->states, warnings);
}

bool record_session_finish(struct record_session *session, bool has_started)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    collect_results(session->run, warnings);
    if (session->output) {
        struct read_result *result = finalize_trace(session, warnings);
        if (has_started && !session->run->options->show_trace)
            summary_print(session->output, session->is_part_of_job, warnings, result);
        read_result_free(result);
    } else if (has_started) {
        warnings_log(warnings);
    }
    return has_started && fault_summary_print(session->run, session->is_part_of_job);
}

void record_session_destroy(struct record_session *session)
{
    flight_recorder_clear(&session->flight_recorder);
    trace_output_close(session->output);
    run_directory_destroy(session->run);
    g_free(session);
}
