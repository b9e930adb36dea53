/* Reads and writes blastrace.json and blastrace-job.json. */
#include "tools/storage/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "trace/events/schema.h"

#define VERSION_KEY "blastrace_format_version"

/* An unfinished manifest is padded to this size, so that the last write succeeds on a full disk. */
enum { RESERVED_SIZE = 32 * 1024 };

bool manifest_exists(const char *path)
{
    json_auto_t *json = json_load_file(path, 0, nullptr);
    return json_object_get(json, VERSION_KEY);
}

bool manifest_is_locked(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    return is_locked;
}

int manifest_create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;
    flock(fd, LOCK_EX);
    if (manifest_write(fd, &(struct manifest){}))
        return fd;
    int error = errno;
    unlink(path);
    close(fd);
    errno = error;
    return -1;
}

static json_t *manifest_to_json(const struct manifest *manifest)
{
    json_t *warnings = json_array();
    for (guint i = 0; manifest->warnings && i < manifest->warnings->len; i++) {
        g_autofree char *warning = sanitize_text(manifest->warnings->pdata[i]);
        json_array_append_new(warnings, json_string(warning));
    }
    json_t *json = json_pack("{si sb sb sI so}", VERSION_KEY, TRACE_FORMAT_VERSION, "finished",
                             manifest->is_finished, "standin", manifest->uses_standin, "events",
                             (json_int_t)manifest->event_count, "gaps", warnings);
    const GArray *ranks = manifest->rank_set.ranks;
    if (ranks) {
        json_t *numbers = json_array();
        for (guint i = 0; i < ranks->len; i++)
            json_array_append_new(numbers, json_integer(g_array_index(ranks, int32_t, i)));
        json_object_set_new(json, "world_size", json_integer(manifest->rank_set.world_size));
        json_object_set_new(json, "ranks", numbers);
    }
    const struct recorded_interval *interval = &manifest->interval;
    if (interval->description)
        json_object_set_new(json, "span",
                            json_pack("{ss sb sI sI}", "text", interval->description, "excerpt",
                                      interval->is_excerpt, "from_ns",
                                      (json_int_t)interval->begin_ns, "to_ns",
                                      (json_int_t)interval->end_ns));
    if (manifest->relay_job_directory)
        json_object_set_new(json, "relayed_as", json_string(manifest->relay_job_directory));
    return json;
}

char *manifest_serialize(const struct manifest *manifest)
{
    json_auto_t *json = manifest_to_json(manifest);
    return json_dumps(json, JSON_COMPACT);
}

bool manifest_write(int fd, const struct manifest *manifest)
{
    json_auto_t *json = manifest_to_json(manifest);
    size_t length = json_dumpb(json, nullptr, 0, JSON_INDENT(2));
    size_t size = MAX(length + 1, RESERVED_SIZE);
    g_autofree char *text = g_strnfill(size, ' ');
    json_dumpb(json, text, length, JSON_INDENT(2));
    text[length] = '\n';
    errno = ENOSPC; /* a short write does not set errno */
    return pwrite(fd, text, size, 0) == (ssize_t)size &&
           (!manifest->is_finished || ftruncate(fd, (off_t)length + 1) == 0);
}

bool manifest_check_version(const char *trace_path, uint64_t version)
{
    return version <= TRACE_FORMAT_VERSION ||
           log_error("%s has trace format %" PRIu64
                     ", and this blastrace reads up to %d. Use a newer one.",
                     trace_path, version, TRACE_FORMAT_VERSION);
}

static struct recorded_interval interval_from_json(const json_t *json)
{
    const char *text = json_string_value(json_object_get(json, "text"));
    return (struct recorded_interval){text ? sanitize_text(text) : nullptr,
                                      json_is_true(json_object_get(json, "excerpt")),
                                      json_integer_value(json_object_get(json, "from_ns")),
                                      json_integer_value(json_object_get(json, "to_ns"))};
}

static bool manifest_from_json(const char *path, json_t *json, json_error_t *error,
                               struct manifest *manifest)
{
    if (json &&
        !manifest_check_version(path, json_integer_value(json_object_get(json, VERSION_KEY))))
        return false;
    int finished = 0;
    int standin = 0;
    json_int_t event_count = 0;
    json_t *warnings = nullptr;
    if (!json || json_unpack_ex(json, error, 0, "{sb sb sI so}", "finished", &finished, "standin",
                                &standin, "events", &event_count, "gaps", &warnings) != 0)
        return log_error("cannot read %s: %s.", path, error->text);
    *manifest = (struct manifest){.is_finished = finished,
                                  .uses_standin = standin,
                                  .event_count = event_count,
                                  .warnings = g_ptr_array_new_with_free_func(g_free),
                                  .interval = interval_from_json(json_object_get(json, "span"))};
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            g_ptr_array_add(manifest->warnings,
                            sanitize_text(json_string_value(json_array_get(warnings, i))));
    const json_t *ranks = json_object_get(json, "ranks");
    int32_t world_size = (int32_t)json_integer_value(json_object_get(json, "world_size"));
    for (size_t i = 0; i < json_array_size(ranks); i++)
        rank_set_add(&manifest->rank_set,
                     (struct process_rank){(int32_t)json_integer_value(json_array_get(ranks, i)),
                                           world_size});
    manifest->relay_job_directory =
        g_strdup(json_string_value(json_object_get(json, "relayed_as")));
    return true;
}

bool manifest_read(const char *path, struct manifest *manifest)
{
    json_error_t error;
    json_auto_t *json = json_load_file(path, 0, &error);
    return manifest_from_json(path, json, &error, manifest);
}

bool manifest_parse(const char *trace_path, const char *text, struct manifest *manifest)
{
    json_error_t error;
    json_auto_t *json = json_loads(text, 0, &error);
    return manifest_from_json(trace_path, json, &error, manifest);
}

void manifest_clear(struct manifest *manifest)
{
    g_clear_pointer(&manifest->warnings, g_ptr_array_unref);
    g_clear_pointer(&manifest->relay_job_directory, g_free);
    g_clear_pointer(&manifest->interval.description, g_free);
    rank_set_clear(&manifest->rank_set);
}

bool job_marker_create(const char *directory, const char *job_id)
{
    g_autofree char *path = g_build_filename(directory, JOB_MARKER_NAME, nullptr);
    json_auto_t *json = json_pack("{si ss}", VERSION_KEY, TRACE_FORMAT_VERSION, "job", job_id);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool is_written = json_dumpfd(json, fd, 0) == 0;
    if (close(fd) == 0 && is_written)
        return true;
    int error = errno;
    unlink(path);
    errno = error;
    return false;
}

char *job_marker_read(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, JOB_MARKER_NAME, nullptr);
    json_auto_t *json = json_load_file(path, 0, nullptr);
    return g_strdup(json_string_value(json_object_get(json, "job")));
}
