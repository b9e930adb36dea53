/* Forks a process that joins the LTTng session and writes events for the traced processes. */
#include "tools/record/deferred_events.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/launch/environment.h"
#include "trace/config/settings.h"
#include "trace/events/writer.h"
#include "trace/lttng/ust_loader.h"

enum { WRITER_TIMEOUT_SECONDS = 20 };

static void ignore_new_session(void)
{
}

/* Registers as a traced process does, with the same settings. */
static bool join_session(const struct run_directory *run)
{
    struct lttng_functions functions;
    environ = environment_build_for_command(run->options, run->path);
    if (!environ || !settings_read() || !ust_load(&functions, ignore_new_session))
        return false;
    ust_set_functions(&functions);
    events_declare_builtin();
    return true;
}

static void write_call(const struct call *call)
{
    events_declare_call(call->function);
    events_write_call(call);
}

static void write_post_shutdown_calls(const GPtrArray *messages)
{
    for (guint i = 0; i < messages->len; i++) {
        const struct message *message = messages->pdata[i];
        struct call call;
        if (call_deserialize(&call, message->payload, message->size))
            write_call(&call);
    }
}

static void write_process_summary(const struct process_summary *summary,
                                  struct control_block *control)
{
    for (guint i = 0; i < summary->unfinished_calls->len; i++) {
        struct call *call = &g_array_index(summary->unfinished_calls, struct call, i);
        if (call->id == 0)
            call->id = control->next_call_id++;
        write_call(call);
    }
    events_write_counts(&summary->state, &summary->totals, PHASE_END);
}

[[noreturn]] static void run_writer(const struct run_directory *run, const GPtrArray *summaries,
                                    const char *relay_manifest)
{
    sigset_t no_signals;
    sigemptyset(&no_signals);
    sigprocmask(SIG_SETMASK, &no_signals, nullptr);
    signal(SIGALRM, SIG_DFL);
    alarm(WRITER_TIMEOUT_SECONDS);
    if (join_session(run)) {
        write_post_shutdown_calls(run->log.post_shutdown_calls);
        for (guint i = 0; i < summaries->len; i++)
            write_process_summary(summaries->pdata[i], run->control);
        if (relay_manifest)
            event_write(builtin_events[EVENT_MANIFEST], &(union value){.string = relay_manifest});
    }
    _exit(0);
}

static void write_events(struct run_directory *run, const GPtrArray *summaries,
                         const char *relay_manifest)
{
    if (summaries->len == 0 && !relay_manifest)
        return;
    message_log_read(&run->log); /* for each post-shutdown call that the summaries count */
    /* A separate process, so that an unresponsive daemon cannot block the supervisor. */
    pid_t writer_pid = fork();
    if (writer_pid == 0)
        run_writer(run, summaries, relay_manifest);
    if (writer_pid > 0) {
        waitpid(writer_pid, nullptr, 0);
        g_ptr_array_set_size(run->log.post_shutdown_calls, 0);
    }
}

void deferred_events_write_exited(struct run_directory *run, const char *relay_manifest)
{
    write_events(run, run->states.summaries, relay_manifest);
    run->states.flushed_summary_count += run->states.summaries->len;
    g_ptr_array_set_size(run->states.summaries, 0);
}

void deferred_events_write_running(struct run_directory *run, struct process_states *running)
{
    /* A running process writes the event of an unfinished call itself, if the call returns. */
    for (guint i = 0; i < running->summaries->len; i++) {
        struct process_summary *summary = running->summaries->pdata[i];
        g_array_set_size(summary->unfinished_calls, 0);
    }
    write_events(run, running->summaries, nullptr);
}
