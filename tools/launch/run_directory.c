/* Creates the run directory, and reads what the traced processes leave in it. */
#include "tools/launch/run_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "tools/common/files.h"
#include "tools/common/temp_directory.h"

static size_t get_control_block_size(const struct launch_options *options)
{
    return sizeof(struct control_block) + options->rules.count * sizeof(uint64_t);
}

static bool create_control_block(struct run_directory *run)
{
    const struct launch_options *options = run->options;
    size_t size = get_control_block_size(options);
    g_autofree char *path = g_build_filename(run->path, CONTROL_BLOCK_FILE, nullptr);
    g_autofree char *zeros = g_malloc0(size);
    g_autoptr(GError) error = nullptr;
    if (!g_file_set_contents_full(path, zeros, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
                                  &error))
        return log_error("%s.", error->message);
    run->control = control_block_map(run->path);
    if (!run->control)
        return log_error("cannot map %s: %s.", path, g_strerror(errno));
    int lock_error = recording_state_init(&run->control->recording, !options->starts_paused);
    if (lock_error)
        return log_error("cannot create a robust mutex in %s: %s.", path, g_strerror(lock_error));
    run->control->recording.uses_capture_range = options->uses_capture_range;
    run->control->retention.max_bytes = options->keep_last_bytes;
    run->control->rule_count = options->rules.count;
    return true;
}

static bool create_message_log(struct run_directory *run)
{
    g_autofree char *path = g_build_filename(run->path, MESSAGE_LOG_FILE, nullptr);
    run->log.fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return run->log.fd >= 0 || log_error("cannot create %s: %s.", path, g_strerror(errno));
}

struct run_directory *run_directory_create(const struct launch_options *options)
{
    struct run_directory *run = g_new0(struct run_directory, 1);
    run->options = options;
    process_states_init(&run->states);
    run->states.keeps_partial_writes = options->keep_last_bytes;
    message_log_init(&run->log, -1);
    run->path = temp_directory_create(temp_directory_get_runtime_parent());
    if (run->path && create_control_block(run) && create_message_log(run))
        return run;
    run_directory_destroy(run);
    return nullptr;
}

/* In this order, the log includes all messages of each process that has been collected. */
void run_directory_poll(struct run_directory *run)
{
    process_states_collect_exited(&run->states, run->path);
    message_log_read(&run->log);
}

void run_directory_collect_all(struct run_directory *run, bool waits_for_exit)
{
    process_states_collect_all(&run->states, run->path, waits_for_exit);
    message_log_read(&run->log);
}

struct rank_set run_directory_get_ranks(const struct run_directory *run)
{
    struct rank_set ranks = {};
    for (guint i = 0; i < run->log.messages->len; i++) {
        const struct message *message = run->log.messages->pdata[i];
        if (message->type == MESSAGE_RANK)
            rank_set_add(&ranks, *(const struct process_rank *)message->payload);
    }
    struct process_rank own_rank = rank_read();
    if (!rank_set_contains(&ranks, own_rank.index))
        rank_set_add(&ranks, own_rank);
    return ranks;
}

bool run_directory_is_intact(const struct run_directory *run)
{
    g_autofree char *path = g_build_filename(run->path, CONTROL_BLOCK_FILE, nullptr);
    struct stat file_status;
    return stat(path, &file_status) == 0 &&
           (size_t)file_status.st_size >= get_control_block_size(run->options);
}

void run_directory_destroy(struct run_directory *run)
{
    if (!run)
        return;
    if (run->control)
        munmap(run->control, get_control_block_size(run->options));
    message_log_clear(&run->log);
    process_states_clear(&run->states);
    if (run->path)
        directory_remove_recursive(run->path);
    g_free(run->path);
    g_free(run);
}
