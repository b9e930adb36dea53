/* Starts the recorder in a process, declares its events, and handles fork and exit. */
#include "trace/recorder_setup.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "trace/base/clock.h"
#include "trace/config/environment.h"
#include "trace/config/settings.h"
#include "trace/events/accounting.h"
#include "trace/events/nvtx_ranges.h"
#include "trace/events/state_dump.h"
#include "trace/events/warnings.h"
#include "trace/events/writer.h"
#include "trace/gpu/gpu.h"
#include "trace/ipc/control_block.h"
#include "trace/lttng/ust_loader.h"

/* Guards startup and event declarations. Never held while waiting for the dynamic loader. */
static pthread_mutex_t setup_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_started;
static bool has_lttng;

static void report_lttng_load_error(const char *reason)
{
    if (get_run_directory())
        trace_warning_report("A process could not load LTTng-UST (%s), so its calls are missing.",
                             reason);
    else if (!get_setting_variable("BLASTRACE_INJECT"))
        fprintf(stderr, "blastrace: nothing is traced, because LTTng-UST did not load: %s\n",
                reason);
}

static void report_slot_error(int error)
{
    trace_warning_report(
        "A thread's calls were not counted (%s), so lost events among them cannot be detected.",
        strerror(error));
}

static void attach_control_block(void)
{
    struct control_block *control = control_block_get();
    if (!control || current_recording_state == &control->recording)
        return;
    current_recording_state = &control->recording;
    current_retention_state = control->retention.max_bytes ? &control->retention : nullptr;
}

static void start_recorder(void)
{
    struct lttng_functions functions;
    bool is_loaded =
        settings.is_tracing && ust_load(&functions, state_dump_request_for_new_session);
    const char *load_error = settings.is_tracing && !is_loaded ? dlerror() : nullptr;
    pthread_mutex_lock(&setup_lock);
    if (!is_started) {
        accounting.is_supervised = get_run_directory();
        has_lttng = is_loaded;
        attach_control_block();
        process_state_open(report_slot_error);
        if (is_loaded) {
            ust_set_functions(&functions);
            events_declare_builtin();
            state_dump_request_for_new_session();
        } else if (load_error) {
            report_lttng_load_error(load_error);
        }
        is_started = true;
    }
    pthread_mutex_unlock(&setup_lock);
}

static const int *get_enabled_flag(const struct event *event)
{
    static const int disabled = 0;
    /* The command needs the count of events that LTTng did not take, to report them as lost. */
    if (accounting.is_supervised)
        return &current_recording_state->status;
    return event ? &event->tracepoint.state : &disabled;
}

struct recording_policy recorder_prepare_function(const struct api_function *function)
{
    if (!is_started)
        start_recorder();
    struct recording_policy policy = call_mode_create_policy(function);
    bool has_event = call_mode_is_recorded(policy.top_level_mode);
    if (has_lttng && has_event) {
        pthread_mutex_lock(&setup_lock);
        events_declare_call(function);
        pthread_mutex_unlock(&setup_lock);
    }
    policy.enabled_flag =
        get_enabled_flag(has_event ? call_events[function->id] : builtin_events[EVENT_COUNT]);
    state_dump_write_if_due(clock_get_ns());
    return policy;
}

void recorder_declare_capture_event(const struct api_function *function)
{
    pthread_mutex_lock(&setup_lock);
    if (has_lttng)
        events_declare_capture(function);
    pthread_mutex_unlock(&setup_lock);
}

void recorder_finalize(void)
{
    /* A child that was created without the fork handlers still maps its parent's state file. */
    if (!is_started || !has_lttng || own_process_state->pid != getpid())
        return;
    own_process_state->has_exited = true;
    gpu_stop_collection();
    accounting_finalize();
}

void recorder_before_fork(void)
{
    pthread_mutex_lock(&setup_lock);
    ust_before_fork();
}

void recorder_after_fork_in_parent(void)
{
    ust_after_fork_in_parent();
    pthread_mutex_unlock(&setup_lock);
}

void recorder_after_fork_in_child(void)
{
    ust_after_fork_in_child();
    gpu_disable_after_fork();
    process_state_detach();
    nvtx_ranges_after_fork();
    is_started = false;
    pthread_mutex_unlock(&setup_lock);
}
