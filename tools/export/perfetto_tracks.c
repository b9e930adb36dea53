/* Assigns each track a unique pid and tid, and emits the metadata events that name it. */
#include "tools/export/perfetto_tracks.h"

#include <string.h>

#include "tools/format/values.h"

/* Above Linux's PID_MAX_LIMIT. */
enum { FIRST_SYNTHETIC_ID = 4 * 1024 * 1024 + 1 };
enum { RETAINED_SLICE_COUNT = 1024, MAX_TRACKS_PER_STREAM = 32 };

struct track_slice {
    int64_t start_ns;
    int64_t end_ns;
};

struct track_table {
    GString *out;
    GHashTable *by_key;
    GHashTable *pids; /* by struct traced_process, or by the name of a custom process */
    GHashTable *used_ids;
    uint32_t next_id;
};

static guint hash_key(const void *data)
{
    const struct track_key *key = data;
    return GPOINTER_TO_UINT(key->process) + key->kind + 3 * key->id + key->stream;
}

static gboolean keys_are_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct track_key)) == 0;
}

static void free_track(void *data)
{
    for (struct track *track = data, *next; track; track = next) {
        next = track->overflow;
        g_array_unref(track->recent_slices);
        g_free(track);
    }
}

struct track_table *track_table_new(GString *out)
{
    struct track_table tracks = {
        out, g_hash_table_new_full(hash_key, keys_are_equal, nullptr, free_track),
        g_hash_table_new(nullptr, nullptr), g_hash_table_new(nullptr, nullptr), FIRST_SYNTHETIC_ID};
    return g_memdup2(&tracks, sizeof tracks);
}

/* Returns preferred_id, or a synthetic id if it is 0 or another host or process has used it. */
static uint32_t allocate_id(struct track_table *tracks, int64_t preferred_id)
{
    bool is_free = preferred_id > 0 && preferred_id < FIRST_SYNTHETIC_ID &&
                   g_hash_table_add(tracks->used_ids, GUINT_TO_POINTER(preferred_id));
    return is_free ? preferred_id : tracks->next_id++;
}

static void emit_name_event(const struct track_table *tracks, const char *kind, uint32_t pid,
                            uint32_t tid, const char *name)
{
    g_string_append_printf(
        tracks->out,
        "{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%u,\"tid\":%u,\"args\":{\"name\":", kind, pid,
        tid);
    append_json_string(tracks->out, g_intern_string(name));
    g_string_append(tracks->out, "}},\n");
}

static uint32_t get_track_pid(struct track_table *tracks, const struct traced_process *process)
{
    uint32_t pid = GPOINTER_TO_UINT(g_hash_table_lookup(tracks->pids, process));
    if (pid)
        return pid;
    pid = allocate_id(tracks, process->pid);
    g_hash_table_insert(tracks->pids, (void *)process, GUINT_TO_POINTER(pid));
    g_autoptr(GString) name = g_string_new(nullptr);
    if (process->rank >= 0)
        g_string_printf(name, "rank %d: ", process->rank);
    g_string_append_printf(name, "%s on %s%s", process->command ? process->command : "a program",
                           process->host, process->uses_standin ? " (CPU stand-in)" : "");
    emit_name_event(tracks, "process", pid, pid, name->str);
    return pid;
}

static struct track *create_track(struct track_table *tracks, struct track_key key,
                                  const char *suffix)
{
    struct track *track = g_new0(struct track, 1);
    track->key = key;
    track->pid = get_track_pid(tracks, key.process);
    track->recent_slices = g_array_new(FALSE, FALSE, sizeof(struct track_slice));
    for (size_t depth = 0; depth < MAX_TRACK_DEPTH; depth++)
        track->nested_start_ns[depth] = INT64_MAX;
    if (key.kind == TRACK_CALLS && key.id == key.process->pid)
        track->tid = track->pid;
    else
        track->tid = allocate_id(tracks, key.kind == TRACK_CALLS ? key.id : 0);
    g_autofree char *name =
        key.kind == TRACK_STREAM
            ? g_strdup_printf("GPU %d stream 0x%" G_GINT64_MODIFIER "x%s", (int)key.id, key.stream,
                              suffix)
            : g_strdup_printf("%sthread %d", key.kind == TRACK_RANGES ? "NVTX ranges of " : "",
                              (int)key.id);
    emit_name_event(tracks, "thread", track->pid, track->tid, name);
    return track;
}

struct track *track_table_get(struct track_table *tracks, struct track_key key)
{
    struct track *track = g_hash_table_lookup(tracks->by_key, &key);
    if (!track)
        g_hash_table_add(tracks->by_key, track = create_track(tracks, key, ""));
    return track;
}

/* Returns false if slice overlaps one in recent_slices, or starts before idle_from_ns. */
static bool try_insert_slice(struct track *track, struct track_slice slice)
{
    const struct track_slice *recent = (const void *)track->recent_slices->data;
    guint index = track->recent_slices->len;
    while (index > 0 && recent[index - 1].start_ns >= slice.end_ns)
        index--;
    if (slice.start_ns < (index > 0 ? recent[index - 1].end_ns : track->idle_from_ns))
        return false;
    g_array_insert_val(track->recent_slices, index, slice);
    if (track->recent_slices->len == 2 * RETAINED_SLICE_COUNT) {
        track->idle_from_ns =
            g_array_index(track->recent_slices, struct track_slice, RETAINED_SLICE_COUNT - 1)
                .end_ns;
        g_array_remove_range(track->recent_slices, 0, RETAINED_SLICE_COUNT);
    }
    return true;
}

const struct track *track_table_allocate_slice(struct track_table *tracks, struct track_key key,
                                               int64_t start_ns, int64_t end_ns)
{
    struct track *track = track_table_get(tracks, key);
    for (int track_count = 1; track_count < MAX_TRACKS_PER_STREAM &&
                              !try_insert_slice(track, (struct track_slice){start_ns, end_ns});
         track_count++) {
        if (!track->overflow)
            track->overflow = create_track(tracks, key, " (overlap)");
        track = track->overflow;
    }
    return track;
}

struct track track_table_add_custom(struct track_table *tracks, const char *process,
                                    const char *name)
{
    uint32_t pid = GPOINTER_TO_UINT(g_hash_table_lookup(tracks->pids, process));
    if (!pid) {
        g_hash_table_insert(tracks->pids, (char *)process,
                            GUINT_TO_POINTER(pid = allocate_id(tracks, 0)));
        emit_name_event(tracks, "process", pid, pid, process);
    }
    struct track track = {.pid = pid, .tid = allocate_id(tracks, 0)};
    emit_name_event(tracks, "thread", pid, track.tid, name);
    return track;
}

void track_table_free(struct track_table *tracks)
{
    g_hash_table_unref(tracks->by_key);
    g_hash_table_unref(tracks->pids);
    g_hash_table_unref(tracks->used_ids);
    g_free(tracks);
}
