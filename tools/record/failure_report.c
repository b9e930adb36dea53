/* Prints what the flight recorder knows of a failed call or a process that died. */
#include "tools/record/failure_report.h"

#include "tools/common/message.h"
#include "tools/elf/demangle.h"
#include "tools/elf/symbolizer.h"
#include "tools/format/call.h"
#include "tools/format/values.h"
#include "tools/record/recorded_interval.h"

static GString *describe_process(int32_t pid, int32_t rank)
{
    GString *location = g_string_new(nullptr);
    g_string_printf(location, "host %s, ", g_get_host_name());
    if (rank >= 0)
        g_string_append_printf(location, "rank %d, ", rank);
    g_string_append_printf(location, "process %d", pid);
    return location;
}

static void print_call(const struct call *call, const char *site)
{
    g_autoptr(GString) line = g_string_new(nullptr);
    append_call_and_result(line, &(struct traced_call){.call = *call});
    log_message("  %s%s%s", line->str, site ? " from " : "", site ? site : "");
}

static void print_context_state(const struct snapshot_trigger *trigger)
{
    if (*trigger->gpu.sticky_error)
        log_message("  The CUDA context has the sticky error %s. Any kernel that was launched "
                    "earlier may have caused it.",
                    trigger->gpu.sticky_error);
    else if (trigger->gpu.index >= 0)
        log_message("  The CUDA context has no sticky error, and %" G_GUINT64_FORMAT
                    " of %" G_GUINT64_FORMAT " MiB are free.",
                    trigger->gpu.free_bytes >> 20, trigger->gpu.total_bytes >> 20);
}

static void print_recent_kernels(const struct recent_kernels *kernels)
{
    uint64_t count = MIN(kernels->launch_count, MAX_RECENT_KERNELS);
    if (count > 0)
        log_message("  The most recent kernel launches, oldest first:");
    for (uint64_t launch_index = kernels->launch_count - count;
         launch_index < kernels->launch_count; launch_index++) {
        const union recent_kernel *kernel = &kernels->entries[launch_index % MAX_RECENT_KERNELS];
        g_autofree char *symbol = g_strndup(kernel->name, sizeof kernel->name);
        g_autofree char *name = cpp_name_demangle(symbol);
        log_message("    %s%s", name, kernel->is_in_call ? " (in a traced call)" : "");
    }
}

void failure_report_print_call(const struct snapshot_trigger *trigger, const struct call *call)
{
    g_autoptr(GString) location = describe_process(call->pid, trigger->rank);
    g_autofree char *time = format_trace_time(trigger->pin.end_ns);
    if (trigger->dev_info) {
        log_message(
            "a call set devInfo=%d shortly before %s, on %s. Its call_id is %" G_GUINT64_FORMAT ".",
            trigger->dev_info, time, location->str, call->id);
        return;
    }
    g_autofree char *site =
        symbolizer_format_address(trigger->module_path, trigger->build_id, trigger->module_offset);
    if (trigger->gpu.index >= 0)
        g_string_append_printf(location, ", GPU %d (%s)", trigger->gpu.index, trigger->gpu.name);
    log_message("a call failed at %s, on %s:", time, location->str);
    print_call(call, site);
    print_context_state(trigger);
    print_recent_kernels(&trigger->kernels);
    if (trigger->gpu.index >= 0 && trigger->kernels.launch_count == 0)
        log_message(
            "  No kernel launch was traced. That requires CUPTI, which --gpu-time auto uses.");
}

void failure_report_print_process_death(const struct process_summary *process)
{
    g_autoptr(GString) location = describe_process(process->state.pid, process->state.rank);
    log_message("a process ended without exiting (by a signal or exec), on %s%s", location->str,
                process->unfinished_calls->len > 0 ? ", in:" : ".");
    for (guint i = 0; i < process->unfinished_calls->len; i++)
        print_call(&g_array_index(process->unfinished_calls, struct call, i), nullptr);
    print_recent_kernels(&process->state.recent_kernels);
}
