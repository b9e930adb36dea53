/* Carries `start`, `stop` and `snapshot` to a running recording, through files. */
#include "tools/storage/control_requests.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/files.h"
#include "tools/common/message.h"
#include "tools/storage/discovery.h"
#include "tools/storage/manifest.h"
#include "trace/base/clock.h"

/*
 * A request is an empty file, such as ID.start. The supervisor accepts it by renaming it ID.taken,
 * and replies with ID.answer, which holds '+' or '-' and the text. It removes the directory when
 * the recording ends.
 */
#define QUEUE_DIRECTORY "requests"
#define ACCEPTED_SUFFIX ".taken"
#define REPLY_SUFFIX ".answer"
enum { REPLY_SUCCESS = '+', REPLY_FAILURE = '-' };

/* An unlocked manifest may still be in use: another host's flock is not always visible here. */
#define UNLOCKED_REPLY_TIMEOUT_NS (5 * NS_PER_SECOND)
#define STARTUP_TIMEOUT_NS (3 * NS_PER_SECOND)
#define REPLY_TIMEOUT_NS (120 * NS_PER_SECOND)
enum { CLOSE_TIMEOUT_MS = 500 };

static const char *const request_suffixes[CONTROL_REQUEST_COUNT] = {".start", ".stop", ".snapshot"};

static char *build_request_path(const char *queue_directory, const char *request_id,
                                const char *suffix)
{
    return g_strconcat(queue_directory, "/", request_id, suffix, nullptr);
}

void request_queue_open(struct request_queue *queue, const char *trace_directory)
{
    queue->directory = g_build_filename(trace_directory, QUEUE_DIRECTORY, nullptr);
    mkdir(queue->directory, 0700);
    queue->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    inotify_add_watch(queue->inotify_fd, queue->directory, IN_CREATE);
}

char *request_queue_pop(const struct request_queue *queue, enum control_request *request)
{
    char inotify_events[4096];
    while (read(queue->inotify_fd, inotify_events, sizeof inotify_events) > 0)
        continue;
    g_autoptr(GDir) entries = g_dir_open(queue->directory, 0, nullptr);
    for (const char *file_name; entries && (file_name = g_dir_read_name(entries));) {
        for (*request = 0; *request < CONTROL_REQUEST_COUNT; ++*request) {
            if (!g_str_has_suffix(file_name, request_suffixes[*request]))
                continue;
            g_autofree char *request_id =
                g_strndup(file_name, strlen(file_name) - strlen(request_suffixes[*request]));
            g_autofree char *pending_path = build_request_path(queue->directory, file_name, "");
            g_autofree char *accepted_path =
                build_request_path(queue->directory, request_id, ACCEPTED_SUFFIX);
            if (rename(pending_path, accepted_path) == 0)
                return g_steal_pointer(&request_id);
        }
    }
    return nullptr;
}

void request_queue_reply(const struct request_queue *queue, const char *request_id, bool is_success,
                         const char *text)
{
    g_autofree char *accepted_path =
        build_request_path(queue->directory, request_id, ACCEPTED_SUFFIX);
    g_autofree char *path = build_request_path(queue->directory, request_id, REPLY_SUFFIX);
    g_autofree char *reply =
        g_strdup_printf("%c%s", is_success ? REPLY_SUCCESS : REPLY_FAILURE, text);
    g_file_set_contents_full(accepted_path, reply, -1, G_FILE_SET_CONTENTS_NONE, 0600, nullptr);
    rename(accepted_path, path);
}

static bool has_unread_replies(const char *queue_directory)
{
    g_autoptr(GDir) entries = g_dir_open(queue_directory, 0, nullptr);
    for (const char *file_name; entries && (file_name = g_dir_read_name(entries));)
        if (g_str_has_suffix(file_name, REPLY_SUFFIX))
            return true;
    return false;
}

void request_queue_close(struct request_queue *queue)
{
    if (!queue->directory)
        return;
    for (int i = 0; i < CLOSE_TIMEOUT_MS && has_unread_replies(queue->directory); i++)
        clock_sleep_ns(NS_PER_MS);
    directory_remove_recursive(queue->directory);
    close(queue->inotify_fd);
    g_clear_pointer(&queue->directory, g_free);
}

/* Returns false with errno. */
static bool create_request_file(const char *recording, const char *request_id,
                                enum control_request request)
{
    g_autofree char *queue_directory = g_build_filename(recording, QUEUE_DIRECTORY, nullptr);
    g_autofree char *path =
        build_request_path(queue_directory, request_id, request_suffixes[request]);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 && close(fd) == 0;
}

static bool wait_for_reply(const char *recording, const char *request_id,
                           enum control_request request, uint64_t sent_ns)
{
    g_autofree char *queue_directory = g_build_filename(recording, QUEUE_DIRECTORY, nullptr);
    g_autofree char *manifest_path = g_build_filename(recording, MANIFEST_NAME, nullptr);
    g_autofree char *pending_path =
        build_request_path(queue_directory, request_id, request_suffixes[request]);
    g_autofree char *path = build_request_path(queue_directory, request_id, REPLY_SUFFIX);
    g_autofree char *reply = nullptr;
    for (;; clock_sleep_ns(10 * NS_PER_MS)) {
        /* Opening the directory also makes a network file system revalidate its cache. */
        bool has_ended = get_opendir_error(queue_directory) != 0;
        if (g_file_get_contents(path, &reply, nullptr, nullptr))
            break;
        if (has_ended)
            return log_error("%s: the recording ended before it replied.", recording);
        uint64_t waited_ns = clock_get_ns() - sent_ns;
        bool has_timed_out = waited_ns > REPLY_TIMEOUT_NS;
        bool appears_killed =
            waited_ns > UNLOCKED_REPLY_TIMEOUT_NS && !manifest_is_locked(manifest_path);
        if ((has_timed_out || appears_killed) && (unlink(pending_path) == 0 || has_timed_out))
            return log_error(
                "%s: timed out waiting for a reply from the recording. It may have been killed.",
                recording);
    }
    unlink(path);
    log_message("%s: %s", recording,
                *reply ? reply + 1 : "the reply is empty; the disk may be full.");
    return *reply == REPLY_SUCCESS;
}

/* A script may send a request immediately after it starts `record` in the background. */
static void wait_for_recording(const char *directory)
{
    for (uint64_t deadline_ns = clock_get_ns() + STARTUP_TIMEOUT_NS;
         clock_get_ns() < deadline_ns;) {
        g_autoptr(GPtrArray) recordings =
            get_opendir_error(directory) ? nullptr : discover_recordings(directory);
        for (guint i = 0; recordings && i < recordings->len; i++) {
            g_autofree char *queue_directory =
                g_build_filename(recordings->pdata[i], QUEUE_DIRECTORY, nullptr);
            if (access(queue_directory, F_OK) == 0)
                return;
        }
        clock_sleep_ns(20 * NS_PER_MS);
    }
}

bool control_request_send(const char *directory, enum control_request request)
{
    wait_for_recording(directory);
    int error = get_opendir_error(directory);
    if (error)
        return log_error("no recording is writing to %s: %s.", directory, g_strerror(error));
    g_autoptr(GPtrArray) recordings = discover_recordings(directory);
    g_autofree char *job_id = job_marker_read(directory);
    if (!job_id && recordings->len > 0 && strcmp(recordings->pdata[0], directory) != 0)
        return log_error("%s is not a trace, but %s in it is. Specify a trace directory.",
                         directory, (const char *)recordings->pdata[0]);
    g_autoptr(GPtrArray) recipients = g_ptr_array_new();
    g_autofree char *request_id = g_uuid_string_random();
    bool is_success = true;
    /* Send all requests before waiting for any reply, so that a job's ranks act simultaneously. */
    for (guint i = 0; i < recordings->len; i++) {
        if (create_request_file(recordings->pdata[i], request_id, request))
            g_ptr_array_add(recipients, recordings->pdata[i]);
        else if (errno != ENOENT)
            is_success = log_error("cannot send a request to the recording in %s: %s.",
                                   (const char *)recordings->pdata[i], g_strerror(errno));
    }
    if (recipients->len == 0 && is_success)
        return log_error("no recording is writing to %s.", directory);
    uint64_t sent_ns = clock_get_ns();
    for (guint i = 0; i < recipients->len; i++)
        is_success &= wait_for_reply(recipients->pdata[i], request_id, request, sent_ns);
    return is_success;
}
