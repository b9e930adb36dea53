/* Balances streams across workers, within the limits on open files and memory. */
#include "tools/decode/partition.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "tools/common/message.h"

/* More workers would only wait for the parent process, which merges their output. */
enum { MAX_PARALLEL_WORKERS = 4 };
/* RLIMIT_NOFILE is per process, so a trace with very many streams needs more workers. */
enum { MAX_WORKERS = 64, RESERVED_FD_COUNT = 32 };
/* Babeltrace's memory use: metadata per source; events and an mmap window per stream. */
enum {
    SOURCE_MEMORY_BYTES = 512 << 10,
    STREAM_MEMORY_BYTES = 64 << 10,
    STREAM_MMAP_BYTES = 8 << 20
};
enum { MAX_BATCH_MEMORY_BYTES = 48 << 20 };
/* A smaller stream stays with its source, so that no other worker must parse the metadata. */
enum { MIN_SEPARATE_STREAM_BYTES = 1024 * 1024 };

struct source_stream {
    struct ctf_source *source;
    const char *name;
    uint64_t size;
};

struct partition_builder {
    GPtrArray *partitions;
    GHashTable *latest_copies; /* original source -> the copy that received its latest stream */
    GHashTable *copies[MAX_WORKERS]; /* original source -> this worker's copy */
    uint64_t loads[MAX_WORKERS];
    bool is_fd_limited;
};

static void list_streams(struct ctf_source *source, GArray *streams)
{
    g_autoptr(GDir) entries = g_dir_open(source->directory, 0, nullptr);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(source->directory, name, nullptr);
        struct stat file_status;
        if (stat(path, &file_status) != 0 || !S_ISREG(file_status.st_mode))
            continue;
        /* The metadata file is listed too, so that a source without streams is still opened. */
        bool is_metadata = strcmp(name, "metadata") == 0;
        struct source_stream stream = {source, g_intern_string(name),
                                       is_metadata ? 0 : file_status.st_size};
        g_array_append_val(streams, stream);
    }
}

static int compare_size_descending(const void *left, const void *right)
{
    uint64_t a = ((const struct source_stream *)left)->size;
    uint64_t b = ((const struct source_stream *)right)->size;
    return (a < b) - (a > b);
}

static void free_source_copy(void *copy)
{
    g_hash_table_unref(((struct ctf_source *)copy)->stream_names);
    g_free(copy);
}

static void assign_stream(struct partition_builder *builder, const struct source_stream *stream)
{
    struct ctf_source *copy = g_hash_table_lookup(builder->latest_copies, stream->source);
    if (!copy || stream->size >= MIN_SEPARATE_STREAM_BYTES || builder->is_fd_limited) {
        guint least_loaded = 0;
        for (guint i = 1; i < builder->partitions->len; i++)
            least_loaded = builder->loads[i] < builder->loads[least_loaded] ? i : least_loaded;
        builder->loads[least_loaded] +=
            builder->is_fd_limited ? 1 : stream->size + MIN_SEPARATE_STREAM_BYTES;
        if (!(copy = g_hash_table_lookup(builder->copies[least_loaded], stream->source))) {
            copy = g_new(struct ctf_source, 1);
            *copy = (struct ctf_source){.directory = stream->source->directory,
                                        .owner = stream->source,
                                        .stream_names = g_hash_table_new(g_str_hash, g_str_equal)};
            g_hash_table_insert(builder->copies[least_loaded], stream->source, copy);
            g_ptr_array_add(builder->partitions->pdata[least_loaded], copy);
        }
        g_hash_table_insert(builder->latest_copies, stream->source, copy);
    }
    g_hash_table_add(copy->stream_names, (char *)stream->name);
}

static GArray *list_all_streams(GPtrArray *sources)
{
    GArray *streams = g_array_new(FALSE, FALSE, sizeof(struct source_stream));
    g_ptr_array_foreach(sources, (GFunc)list_streams, streams);
    return streams;
}

static uint64_t get_max_streams_per_worker(void)
{
    struct rlimit file_limit;
    getrlimit(RLIMIT_NOFILE, &file_limit);
    return CLAMP(file_limit.rlim_max, RESERVED_FD_COUNT + 1, UINT32_MAX) - RESERVED_FD_COUNT;
}

GPtrArray *partition_streams(GPtrArray *sources)
{
    g_autoptr(GArray) streams = list_all_streams(sources);
    uint64_t min_worker_count =
        (streams->len + get_max_streams_per_worker() - 1) / get_max_streams_per_worker();
    if (min_worker_count > MAX_WORKERS) {
        log_message("cannot have the trace's %u files open at once. Raise the hard limit on open "
                    "files (ulimit -Hn), or read fewer rank directories.",
                    streams->len);
        return nullptr;
    }
    g_array_sort(streams, compare_size_descending);
    g_autoptr(GHashTable) latest_copies = g_hash_table_new(nullptr, nullptr);
    struct partition_builder builder = {
        .partitions = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .latest_copies = latest_copies,
        .is_fd_limited = min_worker_count > 1};
    guint worker_count = MAX(MIN(g_get_num_processors(), MAX_PARALLEL_WORKERS), min_worker_count);
    for (guint i = 0; i < worker_count; i++) {
        g_ptr_array_add(builder.partitions, g_ptr_array_new_with_free_func(free_source_copy));
        builder.copies[i] = g_hash_table_new(nullptr, nullptr);
    }
    for (guint i = 0; i < streams->len; i++)
        assign_stream(&builder, &g_array_index(streams, struct source_stream, i));
    for (guint i = worker_count; i-- > 0;) {
        g_hash_table_unref(builder.copies[i]);
        if (builder.loads[i] == 0)
            g_ptr_array_remove_index(builder.partitions, i);
    }
    return builder.partitions;
}

struct resource_usage {
    uint64_t memory_bytes;
    uint64_t file_count;
};

/*
 * Sums over the consecutive sources from `*next_index` that share an owner, and advances past them.
 */
static struct resource_usage estimate_owner_usage(const GPtrArray *sources, guint *next_index)
{
    struct ctf_source *const *items = (struct ctf_source **)sources->pdata;
    g_autoptr(GArray) streams = g_array_new(FALSE, FALSE, sizeof(struct source_stream));
    guint first = *next_index;
    for (; *next_index < sources->len && items[*next_index]->owner == items[first]->owner;
         ++*next_index)
        list_streams(items[*next_index], streams);
    struct resource_usage usage = {(uint64_t)(*next_index - first) * SOURCE_MEMORY_BYTES,
                                   streams->len};
    for (guint i = 0; i < streams->len; i++)
        usage.memory_bytes +=
            STREAM_MEMORY_BYTES +
            MIN(g_array_index(streams, struct source_stream, i).size, STREAM_MMAP_BYTES);
    return usage;
}

GPtrArray *partition_into_batches(GPtrArray *sources)
{
    GPtrArray *batches = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    GPtrArray *batch = nullptr;
    struct resource_usage batch_usage = {};
    for (guint next = 0; next < sources->len;) {
        guint first = next;
        struct resource_usage usage = estimate_owner_usage(sources, &next);
        batch_usage = (struct resource_usage){batch_usage.memory_bytes + usage.memory_bytes,
                                              batch_usage.file_count + usage.file_count};
        if (!batch || batch_usage.memory_bytes > MAX_BATCH_MEMORY_BYTES ||
            batch_usage.file_count > get_max_streams_per_worker()) {
            g_ptr_array_add(batches, batch = g_ptr_array_new());
            batch_usage = usage;
        }
        while (first < next)
            g_ptr_array_add(batch, sources->pdata[first++]);
    }
    return batches;
}

uint64_t partition_get_total_bytes(GPtrArray *sources)
{
    g_autoptr(GArray) streams = list_all_streams(sources);
    uint64_t size = 0;
    for (guint i = 0; i < streams->len; i++)
        size += g_array_index(streams, struct source_stream, i).size;
    return size;
}
