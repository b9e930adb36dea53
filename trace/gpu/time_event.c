/* Writes the time of one call or graph replay to the trace. */
#include "trace/gpu/time_event.h"

#include "trace/events/accounting.h"
#include "trace/events/warnings.h"
#include "trace/events/writer.h"

void time_event_write(const struct time_event *event)
{
    struct activity_summary summary;
    activity_summarize(event->activities, event->activity_count, &summary);
    union value values[GPU_TIME_FIELD_COUNT] = {
        [GPU_TIME_pid].i = own_process_state->pid,
        [GPU_TIME_call_id].u = event->call_id,
        [GPU_TIME_start_ns].u = event->activities[0].start_ns + event->clock_offset_ns,
        [GPU_TIME_gpu_ns].u = summary.busy_ns,
        [GPU_TIME_end_ns].u = summary.end_ns + event->clock_offset_ns,
        [GPU_TIME_device].i = event->activities[0].device,
        [GPU_TIME_stream].u = event->stream,
        [GPU_TIME_replay_number].u = event->replay_number,
        [GPU_TIME_method].u = event->method,
        [GPU_TIME_kernels].string = summary.text,
        [GPU_TIME_kernel_count].u = summary.name_count,
        [GPU_TIME_kernel_ns].list = summary.durations_ns,
    };
    if (event->replay_number)
        slot_counter_increment(&process_state_get_slot()->graph_replay_count);
    accounting_write_detail(builtin_events[EVENT_GPU_TIME], values);
}

void time_event_warn_lost_replay(void)
{
    trace_warning_report("Some CUDA graph replays are missing: they were still running when "
                         "collection ended, or CUPTI reported only some of their nodes.");
}
