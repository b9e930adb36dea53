/* Removes the events that cannot be decoded because their metadata never reached the disk. */
#include "tools/record/undeclared_events.h"

#include "tools/decode/ctf_source.h"
#include "tools/storage/discovery.h"
#include "tools/storage/repair.h"

static void truncate_damaged_stream(const char *path, uint64_t valid_packet_count)
{
    repair_stream_file(path, valid_packet_count);
}

static bool ignore_event(const bt_event *, int64_t, struct ctf_source *, void *)
{
    return true;
}

void truncate_undeclared_events(const char *trace_directory)
{
    g_autoptr(GPtrArray) directories = discover_ctf_directories(trace_directory);
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < directories->len; i++) {
        struct ctf_source source = {.directory = directories->pdata[i],
                                    .on_damage = truncate_damaged_stream};
        g_ptr_array_add(sources, g_memdup2(&source, sizeof source));
    }
    ctf_sources_read(sources, ignore_event, nullptr);
}
