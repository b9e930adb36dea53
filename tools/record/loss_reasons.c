/* Explains why a trace lacks events, as warnings for its manifest. */
#include "tools/record/loss_reasons.h"

#include "tools/common/files.h"
#include "tools/launch/coverage_warnings.h"

#define DISK_FULL_WARNING "The disk filled up during the recording, and later calls are missing."
#define DROPPED_EVENTS_WARNING                                                                     \
    "LTTng did not keep up or did not respond, so calls were dropped to avoid blocking the "       \
    "program."

void loss_reasons_add_retention_warnings(const struct run_directory *run,
                                         const struct process_states *states, GPtrArray *warnings)
{
    g_autofree char *dropped = format_count(states->totals.dropped_count, "event");
    if (states->has_partial_write)
        g_ptr_array_add(warnings, g_strdup(PARTIAL_WRITE_WARNING
                                           " That call is shown as one that never returned."));
    if (run->options->keep_last_bytes && states->totals.dropped_count > 0)
        g_ptr_array_add(warnings,
                        g_strdup_printf("LTTng has dropped %s since the run began.", dropped));
    if (run->control->retention.has_evicted_state_events)
        g_ptr_array_add(
            warnings,
            g_strdup("Graph capture, process and module events filled half of --keep-last, so the "
                     "oldest were evicted, and some call sites may lack names."));
}

void loss_reasons_add_current_warnings(struct run_directory *run,
                                       const struct process_states *states, GPtrArray *warnings)
{
    message_log_read(&run->log);
    coverage_add_warnings(run, states, warnings);
    if (recording_state_get_status(&run->control->recording) == RECORDING_DISK_FULL)
        g_ptr_array_add(warnings, g_strdup(DISK_FULL_WARNING));
    else if (states->totals.dropped_count > 0)
        g_ptr_array_add(warnings, g_strdup(DROPPED_EVENTS_WARNING));
    loss_reasons_add_retention_warnings(run, states, warnings);
}

const char *loss_reasons_describe_cause(const struct trace_output *output,
                                        enum sessiond_result result, bool was_truncated,
                                        bool has_other_warnings)
{
    enum { MIN_FREE_BYTES = 1 << 20 };
    const struct run_directory *run = output->run;
    bool is_disk_full = recording_state_get_status(&run->control->recording) == RECORDING_DISK_FULL;
    if (output->relay.url &&
        (output->relay.is_disconnected || (result == SESSIOND_FAILED && !is_disk_full)))
        return "The relay disconnected or stopped accepting events, so later calls are missing.";
    if (is_disk_full || ((was_truncated || result != SESSIOND_OK) &&
                         filesystem_get_free_bytes(output->directory) < MIN_FREE_BYTES))
        return run->options->keep_last_bytes ? DISK_FULL_WARNING
                                             : DISK_FULL_WARNING " " KEEP_LAST_ADVICE;
    if (result == SESSIOND_TOO_MANY_OPEN_FILES)
        return "LTTng's daemon ran out of open files. Raise the hard limit (ulimit -Hn).";
    if (result == SESSIOND_FAILED)
        return "LTTng's daemon failed or was killed during the recording.";
    if (run->states.totals.dropped_count > 0 && !has_other_warnings)
        return DROPPED_EVENTS_WARNING;
    return nullptr;
}
