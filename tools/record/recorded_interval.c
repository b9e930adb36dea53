/* Describes which part of a run a trace covers, for its manifest and the summary. */
#include "tools/record/recorded_interval.h"

#include "tools/format/values.h"
#include "trace/base/clock.h"

#define NO_COUNTS_SENTENCE " It omits the calls that are only counted, such as descriptor calls."

char *format_trace_time(uint64_t timestamp_ns)
{
    int64_t unix_time_us = g_get_real_time() - (int64_t)(clock_get_ns() - timestamp_ns) / 1000;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(unix_time_us / G_USEC_PER_SEC);
    g_autofree char *seconds = g_date_time_format(time, "%F %T");
    g_autofree char *zone = g_date_time_format(time, "%z");
    return g_strdup_printf("%s.%03d %s", seconds, (int)(unix_time_us % G_USEC_PER_SEC / 1000),
                           zone);
}

static void append_time_range(GString *text, uint64_t start_ns, uint64_t end_ns)
{
    g_autofree char *start_time = format_trace_time(start_ns);
    append_duration(text, end_ns > start_ns ? end_ns - start_ns : 0);
    g_string_append_printf(text, " from %s", start_time);
}

static bool was_ever_paused(const struct recording_state *recording)
{
    return recording_state_get_status(recording) == RECORDING_PAUSED ||
           recording->interval_count > 1 || recording->started_paused;
}

static void append_active_intervals(GString *text, const struct recording_state *recording)
{
    bool is_active = recording_state_get_status(recording) == RECORDING_ACTIVE;
    uint64_t end_ns = is_active ? clock_get_ns() : recording->last_change_ns;
    if (recording->interval_count == 0) {
        g_string_append(text, "The recording was paused and never started, so it has no calls.");
        return;
    }
    if (recording->interval_count == 1) {
        g_string_append(text, "The recording covers one interval of the run: ");
    } else {
        g_string_append_printf(
            text, "The recording covers %u intervals of the run: ", recording->interval_count);
        append_duration(text, recording->active_duration_ns + (end_ns - recording->last_change_ns));
        g_string_append(text, " in total, within ");
    }
    append_time_range(text, recording->first_started_ns, end_ns);
    g_string_append_c(text, '.');
}

static void append_pause_notice(GString *text, const struct recording_state *recording)
{
    if (was_ever_paused(recording))
        g_string_append(text, " Calls made while the recording was paused are not in it.");
}

struct recorded_interval recorded_interval_describe_run(const struct control_block *control)
{
    struct recorded_interval interval = {.begin_ns = control->retention.evicted_until_ns};
    GString *text = g_string_new(nullptr);
    interval.is_excerpt = interval.begin_ns != 0;
    if (interval.is_excerpt) {
        g_string_append(text, "The recording covers only the end of the run: ");
        append_time_range(text, interval.begin_ns, clock_get_ns());
        g_string_append(text, "." NO_COUNTS_SENTENCE);
        append_pause_notice(text, &control->recording);
    } else if (was_ever_paused(&control->recording)) {
        append_active_intervals(text, &control->recording);
    }
    interval.description = g_string_free(text, text->len == 0);
    return interval;
}

struct recorded_interval recorded_interval_describe_snapshot(const struct control_block *control,
                                                             struct retention_pin pin,
                                                             const char *trigger_description)
{
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "This snapshot was taken %s, and covers ", trigger_description);
    append_time_range(text, MAX(pin.start_ns, control->recording.first_started_ns), pin.end_ns);
    g_string_append(text, "." NO_COUNTS_SENTENCE);
    append_pause_notice(text, &control->recording);
    return (struct recorded_interval){g_string_free(text, FALSE), true, pin.start_ns, pin.end_ns};
}
