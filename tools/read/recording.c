/* Opens a recording, and derives its warnings and lost-event count after it has been read. */
#include "tools/read/recording.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/decode/ctf_source.h"
#include "tools/storage/discovery.h"

static void free_source(void *source)
{
    g_free(((struct ctf_source *)source)->directory);
    g_free(source);
}

void recording_free(void *data)
{
    struct recording *recording = data;
    g_free(recording->directory);
    manifest_clear(&recording->manifest);
    g_ptr_array_unref(recording->sources);
    process_table_clear(&recording->processes);
    g_free(recording);
}

bool recordings_add(const char *directory, enum recording_kind kind, const char *job_id,
                    GPtrArray *recordings)
{
    g_autofree char *resolved = realpath(directory, nullptr);
    const char *real_path = g_intern_string(resolved ? resolved : directory);
    for (guint i = 0; i < recordings->len; i++)
        if (((struct recording *)recordings->pdata[i])->real_path == real_path)
            return true; /* a duplicate argument is read once */
    struct recording *recording = g_new0(struct recording, 1);
    recording->directory = g_strdup(directory);
    recording->real_path = real_path;
    recording->job_id = g_intern_string(job_id);
    recording->is_relayed = kind == RECORDING_RELAYED;
    recording->sources = g_ptr_array_new_with_free_func(free_source);
    process_table_init(&recording->processes);
    g_ptr_array_add(recordings, recording);

    g_autoptr(GPtrArray) ctf_directories = discover_ctf_directories(directory);
    for (guint i = 0; i < ctf_directories->len; i++) {
        struct ctf_source source = {.directory = g_strdup(ctf_directories->pdata[i]),
                                    .owner = recording};
        g_ptr_array_add(recording->sources, g_memdup2(&source, sizeof source));
    }
    g_autofree char *manifest_path = g_build_filename(directory, MANIFEST_NAME, nullptr);
    if (kind == RECORDING_LOCAL)
        return (recording->has_manifest = manifest_read(manifest_path, &recording->manifest));
    return ctf_directories->len > 0 || job_id ||
           log_error("%s is not a trace: it has no CTF metadata.", directory);
}

bool recordings_open(const char *directory, GPtrArray *recordings)
{
    int error = get_opendir_error(directory);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, nullptr);
    if (!entries)
        return log_error("cannot read the trace %s: %s.%s", directory, g_strerror(error),
                         error == ENOENT ? " `blastrace record -- CMD` creates one." : "");
    if (!g_dir_read_name(entries))
        return log_error("%s is not a trace: it is empty.", directory);
    g_autofree char *manifest_path = g_build_filename(directory, MANIFEST_NAME, nullptr);
    if (g_file_test(manifest_path, G_FILE_TEST_EXISTS))
        return recordings_add(directory, RECORDING_LOCAL, nullptr, recordings);
    /* Do not merge unrelated recordings in subdirectories: they would look like one job. */
    g_autoptr(GPtrArray) nested_recordings = discover_recordings(directory);
    if (nested_recordings->len > 0)
        return log_error(
            "%s is not a trace, but %s in it is. Specify the trace directories to read.", directory,
            (const char *)nested_recordings->pdata[0]);
    return recordings_add(directory, RECORDING_MANUAL_SESSION, nullptr, recordings);
}

static uint64_t count_missing(uint64_t expected, uint64_t read_count)
{
    return expected > read_count ? expected - read_count : 0;
}

static uint64_t count_lost_events(const struct recording *recording, struct read_result *result)
{
    uint64_t lost_count = 0;
    bool has_all_counts = true;
    for (guint i = 0; i < recording->processes.processes->len; i++) {
        const struct traced_process *process = recording->processes.processes->pdata[i];
        bool has_counts = process->first_counts.is_known && !process->has_other_sessions;
        if (has_counts)
            lost_count +=
                count_missing(process->last_counts.event_count - process->first_counts.event_count,
                              process->read_event_count);
        has_all_counts &= has_counts;
        if (!process->last_counts.is_known)
            read_result_add_warning(result,
                                    "The session did not enable blastrace:*, so GPU times, call "
                                    "site names and the exact number of lost events are unknown.");
        else if (!process->has_final_count)
            read_result_add_warning(result, "A process has no final count: it was killed, or "
                                            "outlived the session. Its last calls may be missing.");
    }
    /* LTTng's discard count includes other providers' events, so it is only a fallback. */
    uint64_t discarded_count = 0;
    for (guint i = 0; !has_all_counts && i < recording->sources->len; i++)
        discarded_count +=
            ((const struct ctf_source *)recording->sources->pdata[i])->discarded_event_count;
    return MAX(lost_count, discarded_count);
}

/* Fails if --where needed a caller: to drop such calls silently would let `check` pass. */
static bool check_site_patterns(const struct recording *recording)
{
    const GPtrArray *processes = recording->processes.processes;
    for (guint i = 0; i < processes->len; i++) {
        const struct traced_process *process = processes->pdata[i];
        const char *pattern = module_map_get_undecidable_pattern(process->modules);
        if (pattern)
            return log_error("--where cannot evaluate site=\"%s\": a trace has each call's site, "
                             "but not its callers. Remove the '<' and the callers after it.",
                             pattern);
    }
    return true;
}

bool recording_summarize(const struct recording *recording, struct read_result *result)
{
    const struct ctf_source *damaged = nullptr;
    uint64_t damaged_count = 0;
    for (guint i = recording->sources->len; i-- > 0;) {
        const struct ctf_source *source = recording->sources->pdata[i];
        damaged = source->is_damaged ? source : damaged;
        damaged_count += source->is_damaged;
    }
    if (!check_site_patterns(recording))
        return false;
    /* One rank's unusable recording must not prevent reading the other ranks. */
    bool is_unusable = !recording->has_blastrace_events && !recording->job_id;
    if (damaged && is_unusable)
        return log_error("cannot read the trace %s: %s is damaged or truncated.",
                         recording->directory, damaged->directory);
    if (!recording->has_manifest && is_unusable)
        return log_error("%s is a CTF trace, but has no blastrace events. The session must enable "
                         "cublas:*, cusolver:* and blastrace:*.",
                         recording->directory);
    if (damaged)
        read_result_add_warning(result, "%s is damaged or truncated, and was only partially read.",
                                damaged->directory);
    if (damaged_count > 1)
        read_result_add_warning(result,
                                "%s has %" PRIu64 " damaged or truncated CTF directories in total.",
                                recording->directory, damaged_count);

    uint64_t read_count = 0;
    for (guint i = 0; i < recording->processes.processes->len; i++) {
        struct traced_process *process = recording->processes.processes->pdata[i];
        read_count += process->read_event_count;
        process->was_paused |= recording->manifest.interval.description != nullptr;
        if (recording->manifest.interval.is_excerpt)
            g_hash_table_remove_all(process->last_counts.calls_by_function);
        result->uses_standin |= process->uses_standin;
        g_ptr_array_add(result->processes, process);
    }
    const struct manifest *manifest = &recording->manifest;
    if (recording->job_id && !manifest->is_finished)
        read_result_add_warning(
            result, "The recording is still in progress, or %s before it could be closed.",
            recording->is_relayed ? "was killed or lost the relay connection" : "was killed");
    else if (recording->has_manifest && !manifest->is_finished)
        read_result_add_warning(
            result,
            "The recording in %s is still in progress, or was killed before it could be closed.",
            recording->directory);
    for (guint i = 0; recording->has_manifest && i < manifest->warnings->len; i++)
        read_result_add_warning(result, "%s", (const char *)manifest->warnings->pdata[i]);
    result->uses_standin |= manifest->uses_standin;
    if (manifest->interval.description)
        g_ptr_array_add(result->interval_descriptions, manifest->interval.description);
    if (manifest->interval.is_excerpt)
        return true;
    result->lost_event_count += manifest->is_finished
                                    ? count_missing(manifest->event_count, read_count)
                                    : count_lost_events(recording, result);
    return true;
}
