/* Forks the decoding workers and merges their queues by timestamp. */
#include "tools/decode/worker_pool.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/common/progress.h"
#include "tools/decode/partition.h"
#include "tools/decode/record_encoder.h"
#include "tools/decode/truncated_trace.h"

/*
 * The workers' combined read-ahead. It is large because a thread writes long runs of events to one
 * CPU's stream.
 */
enum { TOTAL_QUEUE_BYTES = 24 * 1024 * 1024 };
enum { EXIT_TIMEOUT_SECONDS = 2 };

struct decoded_class {
    struct event_decoder *decoder;
    struct ctf_source *source;
};

struct decode_worker {
    pid_t pid;
    struct shm_queue queue;
    GPtrArray *unfinished_sources; /* those without a RECORD_SOURCE_RESULT so far */
    GArray *classes;
    const struct encoded_record *next_event; /* nullptr after the last event */
    bool is_plugin_missing;
};

/* The state of one pass over one or more batches. */
struct read_pass {
    decoded_event_handler *handle_event;
    void *context;
    struct progress progress;
    bool is_stopped;
};

static struct shm_queue *worker_queue;

static void flush_queue_on_crash(int signal_number)
{
    shm_queue_flush(worker_queue);
    raise(signal_number);
}

static void start_exit_timeout(int)
{
    alarm(EXIT_TIMEOUT_SECONDS);
}

[[noreturn]] static void run_worker(struct decode_worker *workers, size_t index,
                                    GPtrArray *partition)
{
    /*
     * The worker exits when its queue closes, however the parent ended, so it can remove its
     * temporary files.
     */
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGTERM, start_exit_timeout);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    worker_queue = &workers[index].queue;
    struct sigaction on_crash = {.sa_handler = flush_queue_on_crash, .sa_flags = SA_RESETHAND};
    sigaction(SIGABRT, &on_crash, nullptr);
    sigaction(SIGSEGV, &on_crash, nullptr);
    sigaction(SIGBUS, &on_crash, nullptr);
    close(STDOUT_FILENO);
    for (size_t i = 0; i < index; i++)
        shm_queue_close(&workers[i].queue);
    shm_queue_init_writer(worker_queue);
    for (guint i = 0; i < partition->len; i++)
        truncated_trace_check_metadata(partition->pdata[i]);
    record_encoder_run(partition, worker_queue);
    truncated_trace_remove_copies();
    _exit(0);
}

static bool start_worker(struct decode_worker *workers, size_t index, const GPtrArray *partitions)
{
    GPtrArray *partition = partitions->pdata[index];
    struct decode_worker *worker = &workers[index];
    *worker =
        (struct decode_worker){.unfinished_sources = g_ptr_array_new(),
                               .classes = g_array_new(FALSE, FALSE, sizeof(struct decoded_class))};
    for (guint i = 0; i < partition->len; i++) {
        struct ctf_source *source_copy = partition->pdata[i];
        source_copy->create_repaired_copy = truncated_trace_create_copy;
        g_ptr_array_add(worker->unfinished_sources, source_copy->owner);
    }
    if (!shm_queue_open(&worker->queue, TOTAL_QUEUE_BYTES / CLAMP(partitions->len, 2, 24)) ||
        (worker->pid = fork()) < 0)
        return log_error("cannot start a process to read the trace: %s.", g_strerror(errno));
    if (worker->pid == 0)
        run_worker(workers, index, partition);
    shm_queue_init_reader(&worker->queue);
    return true;
}

static void stop_worker(struct decode_worker *worker)
{
    shm_queue_close(&worker->queue);
    if (worker->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(worker->pid, nullptr, 0));
    for (guint i = 0; i < worker->unfinished_sources->len; i++)
        ((struct ctf_source *)worker->unfinished_sources->pdata[i])->is_damaged = true;
    for (guint i = 0; i < worker->classes->len; i++)
        g_free(g_array_index(worker->classes, struct decoded_class, i).decoder);
    g_ptr_array_unref(worker->unfinished_sources);
    g_array_unref(worker->classes);
}

static void handle_class_record(struct decode_worker *worker, const struct encoded_record *record)
{
    struct event_field fields[MAX_RECORD_VALUES];
    struct event_format format = {record->values[CLASS_NAME].string, fields, 0};
    for (size_t index = CLASS_VALUE_COUNT; index < record->value_count; index += MEMBER_VALUE_COUNT)
        fields[format.field_count++] =
            (struct event_field){record->values[index + MEMBER_NAME].string,
                                 record->values[index + MEMBER_TYPE].u, nullptr};
    struct decoded_class class = {event_decoder_new(&format), record->values[CLASS_SOURCE].address};
    class.source->host = g_intern_string(record->values[CLASS_HOST].string);
    class.source->clock_offset_ns = record->values[CLASS_CLOCK_OFFSET].i;
    g_array_append_val(worker->classes, class);
}

static void handle_source_result_record(struct decode_worker *worker,
                                        const struct encoded_record *record)
{
    struct ctf_source *source = record->values[SOURCE_RESULT_SOURCE].address;
    source->discarded_event_count += record->values[SOURCE_RESULT_DISCARDED_COUNT].u;
    source->is_damaged |= record->values[SOURCE_RESULT_IS_DAMAGED].u != 0;
    worker->is_plugin_missing |= record->kind == RECORD_NO_PLUGIN;
    g_ptr_array_remove(worker->unfinished_sources, source);
}

static void seek_event(struct decode_worker *worker)
{
    for (worker->next_event = nullptr;
         !worker->next_event && shm_queue_wait_for_record(&worker->queue);) {
        const struct encoded_record *record = (const void *)worker->queue.cursor;
        worker->queue.cursor += record->size;
        if (record->kind == RECORD_EVENT)
            worker->next_event = record;
        else if (record->kind == RECORD_CLASS)
            handle_class_record(worker, record);
        else
            handle_source_result_record(worker, record);
    }
}

static struct decode_worker *find_earliest_worker(struct decode_worker *workers, size_t count)
{
    struct decode_worker *earliest = nullptr;
    for (struct decode_worker *worker = workers; worker < workers + count; worker++)
        if (worker->next_event &&
            (!earliest || worker->next_event->time_ns < earliest->next_event->time_ns))
            earliest = worker;
    return earliest;
}

static void merge_workers(struct decode_worker *workers, size_t count, struct read_pass *pass)
{
    for (size_t i = 0; i < count; i++)
        seek_event(&workers[i]);
    for (struct decode_worker *earliest; (earliest = find_earliest_worker(workers, count));
         seek_event(earliest)) {
        const struct encoded_record *event = earliest->next_event;
        const struct decoded_class *class =
            &g_array_index(earliest->classes, struct decoded_class, event->class_index);
        pass->is_stopped = !pass->handle_event(class->decoder, event->values, event->time_ns,
                                               class->source, pass->context);
        if (pass->is_stopped)
            break;
        progress_add_event(&pass->progress, event->size_in_trace);
    }
}

static bool read_batch(GPtrArray *sources, struct read_pass *pass)
{
    g_autoptr(GPtrArray) partitions = partition_streams(sources);
    if (!partitions)
        return false;
    g_autofree struct decode_worker *workers = g_new0(struct decode_worker, partitions->len);
    bool has_started = true;
    size_t count = 0;
    for (; has_started && count < partitions->len; count++)
        has_started = start_worker(workers, count, partitions);
    if (has_started)
        merge_workers(workers, count, pass);
    for (size_t i = 0; i < count; i++) {
        has_started &= !workers[i].is_plugin_missing;
        stop_worker(&workers[i]);
    }
    return has_started;
}

bool worker_pool_read(GPtrArray *sources, decoded_event_handler *handle_event, void *context)
{
    struct read_pass pass = {handle_event, context,
                             progress_begin(partition_get_total_bytes(sources)), false};
    bool has_started = read_batch(sources, &pass);
    progress_end(&pass.progress);
    return has_started;
}

static bool update_first_time(const struct event_decoder *decoder, const union value *,
                              int64_t time_ns, const struct ctf_source *, void *context)
{
    int64_t *first_time_ns = context;
    bool is_blastrace_event = decoder->function || decoder->kind != BUILTIN_EVENT_COUNT;
    if (is_blastrace_event)
        *first_time_ns = MIN(*first_time_ns, time_ns);
    return !is_blastrace_event;
}

static bool find_first_time(GPtrArray *batch, int64_t *first_time_ns)
{
    bool has_started = worker_pool_read(batch, update_first_time, first_time_ns);
    for (guint i = 0; i < batch->len; i++) {
        struct ctf_source *source = batch->pdata[i];
        source->is_damaged = false; /* set only because this pass stopped early */
        source->discarded_event_count = 0;
    }
    return has_started;
}

bool worker_pool_read_in_batches(GPtrArray *sources, int64_t *first_time_ns,
                                 decoded_event_handler *handle_event,
                                 void (*end_batch)(void *context), void *context)
{
    g_autoptr(GPtrArray) batches = partition_into_batches(sources);
    bool has_started = true;
    for (guint i = 0; has_started && batches->len > 1 && i < batches->len; i++)
        has_started = find_first_time(batches->pdata[i], first_time_ns);
    struct read_pass pass = {handle_event, context,
                             progress_begin(partition_get_total_bytes(sources)), false};
    for (guint i = 0; has_started && !pass.is_stopped && i < batches->len; i++) {
        has_started = read_batch(batches->pdata[i], &pass);
        end_batch(context);
    }
    progress_end(&pass.progress);
    return has_started;
}
