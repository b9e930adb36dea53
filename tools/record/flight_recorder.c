/* Schedules a snapshot for each failure or request, and saves it once its events are on disk. */
#include "tools/record/flight_recorder.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/common/files.h"
#include "tools/format/values.h"
#include "tools/record/deferred_events.h"
#include "tools/record/failure_report.h"
#include "tools/record/loss_reasons.h"
#include "tools/record/recorded_interval.h"
#include "tools/record/snapshot.h"
#include "tools/storage/discovery.h"
#include "tools/storage/manifest.h"
#include "trace/base/clock.h"

/*
 * LTTng cannot flush a running session, so a snapshot waits for its timers and the GPU collector's.
 */
#define MIN_FLUSH_WAIT_NS (4 * RETENTION_SWITCH_TIMER_NS)
#define FLUSH_TIMEOUT_NS (20 * NS_PER_SECOND)
#define METADATA_WAIT_NS (300 * NS_PER_MS)

struct pending_snapshot {
    struct retention_pin pin;
    char *trigger_description;
    GPtrArray *request_ids; /* to reply to; nullptr for a failure */
    bool is_for_process_death;
};

void flight_recorder_init(struct flight_recorder *recorder, struct trace_output *output)
{
    *recorder = (struct flight_recorder){.output = output};
}

static struct retention_state *get_retention(const struct flight_recorder *recorder)
{
    return &recorder->output->run->control->retention;
}

static void free_snapshot(void *data)
{
    struct pending_snapshot *snapshot = data;
    g_free(snapshot->trigger_description);
    g_clear_pointer(&snapshot->request_ids, g_ptr_array_unref);
    g_free(snapshot);
}

/* Takes ownership of trigger_description. */
static struct pending_snapshot *schedule_snapshot(struct flight_recorder *recorder,
                                                  struct retention_pin pin,
                                                  char *trigger_description)
{
    struct pending_snapshot *snapshot = g_new(struct pending_snapshot, 1);
    *snapshot = (struct pending_snapshot){.pin = pin, .trigger_description = trigger_description};
    g_queue_push_tail(&recorder->pending_snapshots, snapshot);
    return snapshot;
}

static void handle_failed_calls(struct flight_recorder *recorder)
{
    GPtrArray *messages = recorder->output->run->log.snapshot_triggers;
    for (guint i = 0; i < messages->len; i++) {
        const struct snapshot_trigger *trigger = ((struct message *)messages->pdata[i])->payload;
        struct call call;
        if (!call_deserialize(&call, &trigger->failed, sizeof trigger->failed))
            continue;
        failure_report_print_call(trigger, &call);
        schedule_snapshot(recorder, trigger->pin,
                          g_strdup_printf("when %s failed in process %d",
                                          trigger->dev_info ? "a routine" : call.function->name,
                                          call.pid));
    }
    g_ptr_array_set_size(messages, 0);
}

/* Reports the run's first process death if it was just collected. Returns its pin index, or -1. */
static int report_first_death(struct flight_recorder *recorder, int32_t *pid)
{
    const GPtrArray *summaries = recorder->output->run->states.summaries;
    for (guint i = 0; i < summaries->len; i++) {
        const struct process_summary *summary = summaries->pdata[i];
        if (summary->state.has_exited || summary->is_running)
            continue;
        int pin_index = retention_claim_pin(get_retention(recorder), FAILURE_KIND_PROCESS_DEATH);
        if (pin_index >= 0)
            failure_report_print_process_death(summary);
        *pid = summary->state.pid;
        return pin_index;
    }
    return -1;
}

static char *describe_hung_call(const struct call *call)
{
    g_autoptr(GString) shape = g_string_new(nullptr);
    append_shape(shape, call);
    GString *text = g_string_new("The snapshot omits a call that had not returned after ");
    append_duration(text, clock_get_ns() - call->start_ns);
    g_string_append_printf(text, ": %s in thread %d%s%s.", call->function->name, call->tid,
                           shape->len ? " " : "", shape->str);
    return g_string_free(text, FALSE);
}

/* A snapshot is often taken because a job hangs inside cuBLAS. */
static void add_hung_call_warnings(const struct process_states *states, uint64_t end_ns,
                                   GPtrArray *warnings)
{
    for (guint i = 0; i < states->summaries->len; i++) {
        const struct process_summary *summary = states->summaries->pdata[i];
        for (guint j = 0; j < summary->unfinished_calls->len; j++) {
            const struct call *call = &g_array_index(summary->unfinished_calls, struct call, j);
            if (call->start_ns <= end_ns)
                g_ptr_array_add(warnings, describe_hung_call(call));
        }
    }
}

static bool write_snapshot_manifest(struct run_directory *run,
                                    const struct pending_snapshot *snapshot, const char *directory)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    struct process_states states = process_states_copy_with_running(&run->states, run->path);
    loss_reasons_add_current_warnings(run, &states, warnings);
    add_hung_call_warnings(&states, snapshot->pin.end_ns, warnings);
    process_states_clear(&states);
    struct manifest manifest = {.is_finished = true,
                                .uses_standin = run->options->standin,
                                .warnings = warnings,
                                .interval = recorded_interval_describe_snapshot(
                                    run->control, snapshot->pin, snapshot->trigger_description)};
    g_autofree char *path = g_build_filename(directory, MANIFEST_NAME, nullptr);
    int fd = manifest_create(path);
    bool is_written = fd >= 0 && manifest_write(fd, &manifest);
    g_free(manifest.interval.description);
    return fd >= 0 && close(fd) == 0 && is_written;
}

/* Returns 0 or an error number. The directory gets its final name only when it is complete. */
static int write_snapshot(const struct trace_output *output, struct pending_snapshot *snapshot,
                          const char *relative_path, bool is_lttng_running)
{
    g_autofree char *temp_path =
        g_build_filename(output->directory, SNAPSHOTS_DIRECTORY, ".unfinished", nullptr);
    g_autofree char *path = g_build_filename(output->directory, relative_path, nullptr);
    bool is_saved = g_mkdir_with_parents(temp_path, 0700) == 0 &&
                    snapshot_copy_streams(output->directory, temp_path,
                                          &output->run->control->retention, &snapshot->pin);
    if (is_saved && is_lttng_running)
        clock_sleep_ns(METADATA_WAIT_NS);
    is_saved = is_saved && snapshot_copy_metadata(output->directory, temp_path) &&
               write_snapshot_manifest(output->run, snapshot, temp_path) &&
               rename(temp_path, path) == 0;
    int error = is_saved ? 0 : errno ? errno : EIO;
    directory_remove_recursive(temp_path);
    return error;
}

static void save_requested_snapshot(struct flight_recorder *recorder,
                                    struct pending_snapshot *snapshot, bool is_lttng_running)
{
    g_autofree char *path = g_strdup_printf(SNAPSHOTS_DIRECTORY "/%u", ++recorder->request_count);
    int error = write_snapshot(recorder->output, snapshot, path, is_lttng_running);
    g_autofree char *reply = error ? g_strdup_printf("cannot save %s: %s.", path, g_strerror(error))
                                   : g_strdup_printf("saved the recent calls in %s.", path);
    for (guint i = 0; i < snapshot->request_ids->len; i++)
        request_queue_reply(&recorder->output->requests, snapshot->request_ids->pdata[i], !error,
                            reply);
}

static void save_failure_snapshot(struct trace_output *output, struct pending_snapshot *snapshot,
                                  bool is_lttng_running)
{
    g_autofree char *path =
        g_strdup_printf(SNAPSHOTS_DIRECTORY "/failure-%d", snapshot->pin.index + 1);
    int error = write_snapshot(output, snapshot, path, is_lttng_running);
    if (error) {
        log_message("cannot save %s/%s: %s.", output->display_path, path, g_strerror(error));
        return;
    }
    log_message("saved the calls up to that failure in %s/%s.", output->display_path, path);
    g_ptr_array_add(output->failure_snapshots, g_steal_pointer(&path));
}

static void save_snapshot(struct flight_recorder *recorder, struct pending_snapshot *snapshot,
                          bool is_lttng_running)
{
    if (snapshot->request_ids)
        save_requested_snapshot(recorder, snapshot, is_lttng_running);
    else
        save_failure_snapshot(recorder->output, snapshot, is_lttng_running);
}

static void unpin_and_free(struct flight_recorder *recorder, struct pending_snapshot *snapshot)
{
    get_retention(recorder)->pinned_until_ns[snapshot->pin.index] = 0;
    free_snapshot(snapshot);
}

static bool is_flushed(const struct retention_state *retention,
                       const struct pending_snapshot *snapshot)
{
    uint64_t waited_ns = clock_get_ns() - snapshot->pin.end_ns;
    /* Otherwise the consumer is behind, and is still writing packets from the pinned interval. */
    bool has_caught_up = retention->last_packet_ns > snapshot->pin.end_ns + MIN_FLUSH_WAIT_NS / 2 ||
                         retention->last_write_ns + RETENTION_SWITCH_TIMER_NS < clock_get_ns();
    return waited_ns > FLUSH_TIMEOUT_NS || (waited_ns > MIN_FLUSH_WAIT_NS && has_caught_up);
}

void flight_recorder_poll(struct flight_recorder *recorder)
{
    struct retention_state *retention = get_retention(recorder);
    handle_failed_calls(recorder);
    int32_t pid = 0;
    int pin_index = report_first_death(recorder, &pid);
    deferred_events_write_exited(recorder->output->run, nullptr);
    if (pin_index >= 0) { /* pinned only now, so that it includes the deferred events */
        struct pending_snapshot *snapshot =
            schedule_snapshot(recorder, retention_pin_current_data(retention, pin_index),
                              g_strdup_printf("when process %d died", pid));
        snapshot->is_for_process_death = true;
    }
    GQueue *pending = &recorder->pending_snapshots;
    while (pending->head && is_flushed(retention, pending->head->data)) {
        struct pending_snapshot *snapshot = g_queue_pop_head(pending);
        save_snapshot(recorder, snapshot, true);
        unpin_and_free(recorder, snapshot);
    }
}

/* Cancels the pending snapshot for requests, if there is one, and returns its request ids. */
static GPtrArray *take_pending_request_ids(GQueue *pending)
{
    for (GList *link = pending->head; link; link = link->next) {
        struct pending_snapshot *snapshot = link->data;
        if (snapshot->request_ids) {
            GPtrArray *request_ids = g_steal_pointer(&snapshot->request_ids);
            g_queue_delete_link(pending, link);
            free_snapshot(snapshot);
            return request_ids;
        }
    }
    return g_ptr_array_new_with_free_func(g_free);
}

void flight_recorder_handle_request(struct flight_recorder *recorder, const char *request_id)
{
    /*
     * All requests share one pin, so this snapshot replaces an earlier one that is still pending.
     */
    GPtrArray *request_ids = take_pending_request_ids(&recorder->pending_snapshots);
    g_ptr_array_add(request_ids, g_strdup(request_id));
    struct retention_pin pin =
        retention_pin_current_data(get_retention(recorder), REQUEST_PIN_INDEX);
    schedule_snapshot(recorder, pin, g_strdup("on request"))->request_ids = request_ids;
}

void flight_recorder_drain(struct flight_recorder *recorder)
{
    handle_failed_calls(recorder);
    report_first_death(recorder, &(int32_t){});
}

void flight_recorder_finish(struct flight_recorder *recorder)
{
    for (struct pending_snapshot *snapshot;
         (snapshot = g_queue_pop_head(&recorder->pending_snapshots));) {
        /*
         * The main trace also ends with that death, unless later calls have evicted a part of it.
         */
        if (!snapshot->is_for_process_death ||
            get_retention(recorder)->evicted_until_ns > snapshot->pin.start_ns)
            save_snapshot(recorder, snapshot, false);
        unpin_and_free(recorder, snapshot);
    }
}

void flight_recorder_clear(struct flight_recorder *recorder)
{
    g_queue_clear_full(&recorder->pending_snapshots, free_snapshot);
}
