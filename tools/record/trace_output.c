/* Sets up the trace directory and its LTTng session, and writes the manifest. */
#include "tools/record/trace_output.h"

#include <errno.h>
#include <unistd.h>

#include "tools/common/files.h"
#include "tools/common/temp_directory.h"
#include "tools/record/buffer_sizes.h"
#include "tools/record/output_directory.h"
#include "tools/record/recorded_interval.h"
#include "tools/storage/manifest.h"

static bool choose_display_path(struct trace_output *output, pid_t command_pid)
{
    const char *pattern = output->run->options->output_directory;
    if (pattern)
        output->display_path = output_directory_expand_pattern(pattern, command_pid);
    else if ((output->temp_parent = temp_directory_create(g_get_tmp_dir())))
        output->display_path = g_build_filename(output->temp_parent, "trace", nullptr);
    return output->display_path;
}

/* The reserve lets the program keep writing, and is a fraction so that any disk can be used. */
static bool reserve_disk_space(struct trace_output *output)
{
    enum { MAX_RESERVE_BYTES = 256 << 20 };
    struct control_block *control = output->run->control;
    uint64_t free_bytes = filesystem_get_free_bytes(output->directory);
    control->disk_reserve_bytes = MIN(free_bytes / 10, MAX_RESERVE_BYTES);
    if (control->retention.max_bytes <= free_bytes - control->disk_reserve_bytes)
        return true;
    g_autofree char *requested_mib = format_thousands(control->retention.max_bytes >> 20);
    g_autofree char *free_mib = format_thousands(free_bytes >> 20);
    return log_error("--keep-last (%s MiB) does not fit in the free space of %s (%s MiB).",
                     requested_mib, output->display_path, free_mib);
}

/* Records to the local directory if the relay rejects the session. */
static bool start_lttng_session(struct trace_output *output)
{
    if (!output->relay.url)
        return sessiond_start_session(&output->sessiond, output->directory,
                                      output->run->options->keep_last_bytes);
    if (sessiond_start_relayed_session(&output->sessiond, output->directory, output->relay.url))
        return true;
    relay_disable(&output->relay, output->sessiond.control_error);
    sessiond_kill(&output->sessiond);
    return sessiond_start(&output->sessiond, output->run->path) &&
           sessiond_start_session(&output->sessiond, output->directory, 0);
}

static bool start_output(struct trace_output *output, const struct job_identity *identity)
{
    const char *relay_url = output->run->options->relay_url;
    /* The daemon starts first, so that the directory is left untouched if LTTng is missing. */
    if (!sessiond_start(&output->sessiond, output->run->path) ||
        (relay_url && !relay_open(&output->relay, relay_url, output->display_path, identity)))
        return false;
    output->directory =
        output_directory_prepare(&output->display_path, identity, &output->manifest_fd);
    if (!output->directory || !reserve_disk_space(output) || !start_lttng_session(output))
        return false;
    request_queue_open(&output->requests, output->directory);
    return trace_output_mark_unfinished(output) ||
           log_error("cannot record to %s: %s.", output->display_path, g_strerror(errno));
}

struct trace_output *trace_output_open(struct run_directory *run,
                                       const struct job_identity *identity, pid_t command_pid)
{
    struct trace_output *output = g_new(struct trace_output, 1);
    *output = (struct trace_output){.run = run,
                                    .manifest_fd = -1,
                                    .requests.inotify_fd = -1,
                                    .failure_snapshots = g_ptr_array_new_with_free_func(g_free)};
    struct retention_state *retention = &run->control->retention;
    retention->file_bytes = buffer_sizes_get_for_retention(retention->max_bytes).max_file_size;
    if (choose_display_path(output, command_pid) && start_output(output, identity))
        return output;
    trace_output_close(output);
    return nullptr;
}

static char *get_relay_job_directory(const struct trace_output *output)
{
    return output->relay.url ? output->relay.job_directory : nullptr;
}

bool trace_output_mark_unfinished(const struct trace_output *output)
{
    static char keep_last_description[] =
        "The recording keeps only the most recent events, and its oldest calls may be incomplete. "
        "`blastrace snapshot` saves an exact trace of it.";
    struct manifest manifest = {.uses_standin = output->run->options->standin,
                                .relay_job_directory = get_relay_job_directory(output)};
    if (output->run->options->keep_last_bytes)
        manifest.interval =
            (struct recorded_interval){.description = keep_last_description, .is_excerpt = true};
    return manifest_write(output->manifest_fd, &manifest);
}

/* Frees `description`, and returns it with a sentence that names the snapshots. */
static char *append_failure_snapshots(char *description, const GPtrArray *paths)
{
    GString *text = g_string_new(description);
    g_free(description);
    g_string_append(text, " The calls that preceded each failure are in its ");
    for (guint i = 0; i < paths->len; i++)
        g_string_append_printf(text, "%s%s", i ? " and " : "", (const char *)paths->pdata[i]);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

/* Free the result with clear_finished_manifest. It borrows `warnings`. */
static struct manifest build_finished_manifest(const struct trace_output *output,
                                               uint64_t event_count, GPtrArray *warnings)
{
    struct recorded_interval interval = recorded_interval_describe_run(output->run->control);
    if (interval.description && output->failure_snapshots->len > 0)
        interval.description =
            append_failure_snapshots(interval.description, output->failure_snapshots);
    return (struct manifest){.is_finished = true,
                             .uses_standin = output->run->options->standin,
                             .event_count = event_count,
                             .warnings = warnings,
                             .rank_set = run_directory_get_ranks(output->run),
                             .interval = interval};
}

static void clear_finished_manifest(struct manifest *manifest)
{
    rank_set_clear(&manifest->rank_set);
    g_free(manifest->interval.description);
}

void trace_output_mark_finished(const struct trace_output *output, uint64_t event_count,
                                GPtrArray *warnings)
{
    struct manifest manifest = build_finished_manifest(output, event_count, warnings);
    manifest.relay_job_directory = get_relay_job_directory(output);
    if (!manifest_write(output->manifest_fd, &manifest))
        log_message("cannot write %s in %s: %s.", MANIFEST_NAME, output->display_path,
                    g_strerror(errno));
    clear_finished_manifest(&manifest);
}

char *trace_output_serialize_manifest(const struct trace_output *output, GPtrArray *warnings)
{
    struct manifest manifest =
        build_finished_manifest(output, output->run->states.totals.event_count, warnings);
    char *text = manifest_serialize(&manifest);
    clear_finished_manifest(&manifest);
    return text;
}

void trace_output_close(struct trace_output *output)
{
    if (!output)
        return;
    sessiond_kill(&output->sessiond);
    request_queue_close(&output->requests);
    relay_close(&output->relay);
    if (output->manifest_fd >= 0)
        close(output->manifest_fd);
    if (output->temp_parent)
        directory_remove_recursive(output->temp_parent);
    g_ptr_array_unref(output->failure_snapshots);
    g_free(output->temp_parent);
    g_free(output->directory);
    g_free(output->display_path);
    g_free(output);
}
