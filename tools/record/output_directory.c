/* Selects and creates the directory that a trace is recorded to. */
#include "tools/record/output_directory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/storage/directory_lock.h"
#include "tools/storage/discovery.h"
#include "tools/storage/manifest.h"

/* The subdirectory in which LTTng writes user-space traces. */
#define UST_DIRECTORY "ust"

char *output_directory_expand_pattern(const char *pattern, pid_t pid)
{
    g_autoptr(GString) path = g_string_new(nullptr);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *timestamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    for (const char *cursor = pattern; *cursor; cursor++) {
        bool is_specifier = *cursor == '%';
        cursor += is_specifier;
        if (!is_specifier || *cursor == '%') {
            g_string_append_c(path, *cursor);
        } else if (*cursor == 'h' || *cursor == 't') {
            g_string_append(path, *cursor == 'h' ? g_get_host_name() : timestamp);
        } else if (*cursor == 'p') {
            g_string_append_printf(path, "%d", pid);
        } else {
            log_message(
                "-o %s: '%%' must be followed by h (host), p (pid), t (time) or another '%%'.",
                pattern);
            return nullptr;
        }
    }
    return g_strdup(path->str);
}

enum directory_contents {
    CONTENTS_EMPTY,
    CONTENTS_PREVIOUS_TRACE,
    CONTENTS_ACTIVE_TRACE,
    CONTENTS_OTHER_FILES
};

static bool is_lttng_domain_directory(const char *directory, const char *name)
{
    g_autofree char *per_user = g_build_filename(directory, name, "uid", nullptr);
    g_autofree char *per_process = g_build_filename(directory, name, "pid", nullptr);
    return strcmp(name, UST_DIRECTORY) == 0 && (g_file_test(per_user, G_FILE_TEST_IS_DIR) ||
                                                g_file_test(per_process, G_FILE_TEST_IS_DIR));
}

static bool is_rank_recording(const char *directory, const char *rank_name)
{
    g_autofree char *manifest_path = g_build_filename(directory, rank_name, MANIFEST_NAME, nullptr);
    return manifest_is_locked(manifest_path);
}

static bool is_any_rank_recording(const char *directory)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, nullptr);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (is_rank_recording(directory, name))
            return true;
    return false;
}

static enum directory_contents classify_contents(const char *directory, GDir *entries)
{
    g_autofree char *job_id = job_marker_read(directory);
    if (job_id)
        return is_any_rank_recording(directory) ? CONTENTS_ACTIVE_TRACE : CONTENTS_PREVIOUS_TRACE;
    g_autofree char *manifest_path = g_build_filename(directory, MANIFEST_NAME, nullptr);
    if (manifest_exists(manifest_path))
        return manifest_is_locked(manifest_path) ? CONTENTS_ACTIVE_TRACE : CONTENTS_PREVIOUS_TRACE;
    enum directory_contents contents = CONTENTS_EMPTY;
    for (const char *name; contents != CONTENTS_OTHER_FILES && (name = g_dir_read_name(entries));)
        if (strcmp(name, DIRECTORY_LOCK_NAME) != 0)
            contents = is_lttng_domain_directory(directory, name) ? CONTENTS_PREVIOUS_TRACE
                                                                  : CONTENTS_OTHER_FILES;
    return contents;
}

static bool rename_previous_trace(const char *display_path, const char *directory)
{
    for (unsigned number = 1;; number++) {
        g_autofree char *new_path = g_strdup_printf("%s.%u", directory, number);
        /* mkdir reserves the name atomically, and rename replaces only an empty directory. */
        bool is_reserved = mkdir(new_path, 0700) == 0;
        if (!is_reserved && errno == EEXIST)
            continue;
        if (is_reserved && rename(directory, new_path) == 0) {
            g_autofree char *name = g_path_get_basename(new_path);
            log_message("moved the trace at %s to %s.", display_path, name);
            return true;
        }
        log_message("cannot rename the previous trace at %s: %s. Choose another directory with -o.",
                    display_path, g_strerror(errno));
        if (is_reserved)
            rmdir(new_path);
        return false;
    }
}

static bool vacate_directory(const char *display_path, const char *directory)
{
    int error = get_opendir_error(directory);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, nullptr);
    if (!entries && error != ENOENT)
        return log_error("cannot record to %s: %s.", display_path, g_strerror(error));
    switch (entries ? classify_contents(directory, entries) : CONTENTS_EMPTY) {
    case CONTENTS_EMPTY:
        return true;
    case CONTENTS_PREVIOUS_TRACE:
        return rename_previous_trace(display_path, directory);
    case CONTENTS_ACTIVE_TRACE:
        return log_error("another recording is writing to %s. Choose another directory with -o; "
                         "%%p in its name expands to the pid.",
                         display_path);
    default:
        return log_error("%s is not empty and is not a trace, so it was not modified. Choose "
                         "another directory with -o.",
                         display_path);
    }
}

static bool create_trace_directory(const char *display_path, const char *directory,
                                   int *manifest_fd)
{
    g_autofree char *manifest_path = g_build_filename(directory, MANIFEST_NAME, nullptr);
    g_autofree char *ust_directory = g_build_filename(directory, UST_DIRECTORY, nullptr);
    if ((mkdir(directory, 0700) == 0 || errno == EEXIST) &&
        (*manifest_fd = manifest_create(manifest_path)) >= 0 && mkdir(ust_directory, 0700) == 0)
        return true;
    return log_error("cannot record to %s: %s.", display_path, g_strerror(errno));
}

static bool has_matching_job_id(const char *directory, const struct job_identity *identity)
{
    g_autofree char *job_id = *identity->directory_name ? job_marker_read(directory) : nullptr;
    return g_strcmp0(job_id, identity->job_id) == 0;
}

/* The mtime of a job's directory is updated when a rank creates its subdirectory. */
static bool was_recently_joined(const char *directory)
{
    enum { JOIN_TIMEOUT_SECONDS = 60 };
    struct stat status;
    return stat(directory, &status) == 0 && time(nullptr) - status.st_mtime < JOIN_TIMEOUT_SECONDS;
}

/*
 * Creates the rank's subdirectory of `directory` and returns its name. On failure returns nullptr,
 * with errno 0 if `directory` does not belong to this job.
 */
static char *join_job(const char *directory, const struct job_identity *identity, bool holds_lock)
{
    bool is_same_job = has_matching_job_id(directory, identity) &&
                       (identity->source != JOB_ID_INFERRED || was_recently_joined(directory) ||
                        (holds_lock && is_any_rank_recording(directory)));
    g_autofree char *name = g_strdup(identity->directory_name);
    for (unsigned restart_count = 1; is_same_job; restart_count++) {
        g_autofree char *trace_directory = g_build_filename(directory, name, nullptr);
        if (mkdir(trace_directory, 0700) == 0)
            return g_steal_pointer(&name);
        if (errno != EEXIST)
            return nullptr;
        /* The name belongs to a previous job, unless this rank restarted while others still run. */
        is_same_job =
            identity->source == JOB_ID_FROM_LAUNCHER ||
            (holds_lock && !is_rank_recording(directory, name) && is_any_rank_recording(directory));
        g_free(name);
        name = g_strdup_printf("%s.%u", identity->directory_name, restart_count);
    }
    errno = 0;
    return nullptr;
}

static char *join_or_create_job(const char *display_path, const char *directory,
                                const struct job_identity *identity)
{
    char *name = join_job(directory, identity, true);
    if (!name && errno == 0) {
        if (!vacate_directory(display_path, directory))
            return nullptr;
        if ((mkdir(directory, 0700) == 0 || errno == EEXIST) &&
            job_marker_create(directory, identity->job_id))
            name = join_job(directory, identity, true);
    }
    if (!name)
        log_message("cannot record to %s: %s.", display_path, g_strerror(errno));
    return name;
}

char *output_directory_prepare(char **path, const struct job_identity *identity, int *manifest_fd)
{
    char *resolved = realpath(*path, nullptr);
    g_autofree char *directory =
        resolved ? g_strdup(resolved) : g_canonicalize_filename(*path, nullptr);
    free(resolved);
    g_autofree char *parent = g_path_get_dirname(directory);
    if (g_mkdir_with_parents(parent, 0777) != 0) {
        log_message("cannot record to %s: %s.", *path, g_strerror(errno));
        return nullptr;
    }
    /* Only a job's first rank needs the lock, so a thousand ranks do not contend for it. */
    struct directory_lock directory_lock =
        directory_lock_new(access(parent, W_OK) == 0 ? parent : directory);
    g_autofree char *name = nullptr;
    while (!(name = join_job(directory, identity, false)) &&
           !directory_lock_try_acquire(&directory_lock))
        continue;
    if (!*identity->directory_name)
        name = vacate_directory(*path, directory) ? g_strdup("") : nullptr;
    else if (!name)
        name = join_or_create_job(*path, directory, identity);
    g_autofree char *trace_directory = name ? g_build_filename(directory, name, nullptr) : nullptr;
    bool is_ready = trace_directory && create_trace_directory(*path, trace_directory, manifest_fd);
    directory_lock_release(&directory_lock);
    if (!is_ready)
        return nullptr;
    g_autofree char *job_path = *path;
    *path = g_build_filename(job_path, name, nullptr);
    return g_steal_pointer(&trace_directory);
}
