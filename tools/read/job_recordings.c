/* Opens the recordings of a parallel job, merges their warnings and checks their ranks. */
#include "tools/read/job_recordings.h"

#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/storage/discovery.h"

#define RANK_PREFIX "rank-"

/* Returns the interned base name of `directory`/`relative_path`, which is "." or "..". */
static const char *get_ancestor_name(const char *directory, const char *relative_path)
{
    g_autofree char *joined_path = g_build_filename(directory, relative_path, nullptr);
    g_autofree char *path = g_canonicalize_filename(joined_path, nullptr);
    g_autofree char *name = g_path_get_basename(path);
    return g_intern_string(name);
}

static int32_t get_recording_rank(const struct recording *recording)
{
    const char *name = get_ancestor_name(recording->directory, ".");
    return recording->job_id && g_str_has_prefix(name, RANK_PREFIX)
               ? (int32_t)CLAMP(strtol(name + strlen(RANK_PREFIX), nullptr, 10), -1, INT32_MAX)
               : -1;
}

static bool open_local_job(const char *directory, const char *job_id, GPtrArray *recordings)
{
    g_autoptr(GPtrArray) directories = discover_recordings(directory);
    /*
     * If a rank's manifest is unreadable, the error is logged and the recording is read as
     * unfinished.
     */
    for (guint i = 0; i < directories->len; i++)
        recordings_add(directories->pdata[i], RECORDING_LOCAL, job_id, recordings);
    return directories->len > 0 ||
           log_error("job directory %s contains no rank recording.", directory);
}

static bool open_relayed_job(const char *directory, const GPtrArray *directories,
                             GPtrArray *recordings)
{
    const char *name = get_ancestor_name(directories->pdata[0], "..");
    for (guint i = 1; i < directories->len; i++)
        if (get_ancestor_name(directories->pdata[i], "..") != name)
            return log_error("%s has more than one job, such as %s and %s. Select one job across "
                             "all hosts, as in */%s.",
                             directory, name, get_ancestor_name(directories->pdata[i], ".."), name);
    const char *job_id = strrchr(name, '-') ? strrchr(name, '-') + 1 : name;
    for (guint i = 0; i < directories->len; i++)
        recordings_add(directories->pdata[i], RECORDING_RELAYED, job_id, recordings);
    return true;
}

bool job_recordings_open(const char *directory, GPtrArray *recordings)
{
    g_autofree char *job_id = job_marker_read(directory);
    if (job_id)
        return open_local_job(directory, job_id, recordings);
    g_autofree char *manifest_path = g_build_filename(directory, MANIFEST_NAME, nullptr);
    g_autoptr(GPtrArray) relayed = g_file_test(manifest_path, G_FILE_TEST_EXISTS)
                                       ? nullptr
                                       : discover_relayed_recordings(directory);
    return relayed && relayed->len > 0 ? open_relayed_job(directory, relayed, recordings)
                                       : recordings_open(directory, recordings);
}

/* Groups warnings by message, so that one that many ranks share is printed once. */
struct rank_warnings {
    GPtrArray *messages;
    GHashTable *ranks_by_message; /* message -> GArray of int32_t */
};

static void add_rank_warning(struct rank_warnings *warnings, const char *message, int32_t rank)
{
    GArray *ranks = g_hash_table_lookup(warnings->ranks_by_message, message);
    if (!ranks) {
        char *copy = g_strdup(message);
        g_ptr_array_add(warnings->messages, copy);
        g_hash_table_insert(warnings->ranks_by_message, copy,
                            ranks = g_array_new(FALSE, FALSE, sizeof rank));
    }
    g_array_append_val(ranks, rank);
}

static bool summarize_recording(const struct recording *recording, struct read_result *result,
                                GHashTable *relayed_sessions, struct rank_warnings *warnings)
{
    GPtrArray *job_warnings = result->warnings;
    g_autoptr(GPtrArray) recording_warnings = result->warnings =
        g_ptr_array_new_with_free_func(g_free);
    const char *relay_directory = recording->manifest.relay_job_directory;
    bool is_valid = relay_directory || recording_summarize(recording, result);
    if (relay_directory &&
        !g_hash_table_contains(relayed_sessions, g_intern_string(relay_directory)))
        read_result_add_warning(
            result, "The calls were streamed to a relay, and are in */%s there.", relay_directory);
    result->warnings = job_warnings;
    int32_t rank = get_recording_rank(recording);
    for (guint i = 0; i < recording_warnings->len; i++)
        if (rank >= 0)
            add_rank_warning(warnings, recording_warnings->pdata[i], rank);
        else
            read_result_add_warning(result, "%s", (const char *)recording_warnings->pdata[i]);
    return is_valid;
}

bool job_recordings_summarize(struct read_result *result)
{
    struct recording **recordings = (struct recording **)result->recordings->pdata;
    g_autoptr(GHashTable) relayed_sessions = g_hash_table_new(nullptr, nullptr);
    guint streamed_count = 0;
    for (guint i = 0; i < result->recordings->len; i++) {
        streamed_count += recordings[i]->manifest.relay_job_directory != nullptr;
        if (recordings[i]->is_relayed)
            g_hash_table_add(relayed_sessions,
                             (char *)get_ancestor_name(recordings[i]->directory, ".."));
    }
    if (streamed_count > 0 && streamed_count == result->recordings->len)
        return log_error("%s was streamed to a relay. In the relay's output directory, read */%s.",
                         recordings[0]->directory, recordings[0]->manifest.relay_job_directory);

    g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) ranks =
        g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < result->recordings->len; i++)
        if (!summarize_recording(recordings[i], result, relayed_sessions,
                                 &(struct rank_warnings){messages, ranks}))
            return false;
    for (guint i = 0; i < messages->len; i++) {
        g_autofree char *rank_list =
            format_rank_list(g_hash_table_lookup(ranks, messages->pdata[i]));
        read_result_add_warning(result, "On %s: %s", rank_list, (const char *)messages->pdata[i]);
    }
    return true;
}

static void check_job_ranks(struct read_result *result, const char *job_id)
{
    struct rank_set ranks = {};
    g_autoptr(GHashTable) seen_ranks = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GArray) duplicate_ranks = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (guint i = 0; i < result->recordings->len; i++) {
        const struct recording *recording = result->recordings->pdata[i];
        if (recording->job_id != job_id || recording->manifest.relay_job_directory)
            continue;
        rank_set_merge(&ranks, &recording->manifest.rank_set);
        for (guint j = 0; j < recording->processes.processes->len; j++) {
            const struct traced_process *process = recording->processes.processes->pdata[j];
            rank_set_add(&ranks, (struct process_rank){process->rank, process->world_size});
        }
        int32_t rank = get_recording_rank(recording);
        if (rank >= 0 && !g_hash_table_add(seen_ranks, GINT_TO_POINTER(rank)))
            g_array_append_val(duplicate_ranks, rank);
    }
    g_autofree char *missing = rank_set_format_missing(&ranks);
    if (missing)
        read_result_add_warning(result, "The job had %d ranks, and this trace is missing %s.%s",
                                ranks.world_size, missing, job_id ? "" : " " REMOTE_RANKS_HINT);
    g_autofree char *duplicates =
        duplicate_ranks->len > 0 ? format_rank_list(duplicate_ranks) : nullptr;
    if (duplicates)
        read_result_add_warning(
            result, "There is more than one recording of %s, and all are counted.", duplicates);
    rank_set_clear(&ranks);
}

void job_recordings_check_ranks(struct read_result *result)
{
    g_autoptr(GHashTable) jobs = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < result->recordings->len; i++) {
        const char *job_id = ((const struct recording *)result->recordings->pdata[i])->job_id;
        if (g_hash_table_add(jobs, (char *)job_id))
            check_job_ranks(result, job_id);
    }
}
