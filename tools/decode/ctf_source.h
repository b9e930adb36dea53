/* Reads the events of several CTF traces in timestamp order, using libbabeltrace2. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

/* One CTF trace directory. */
struct ctf_source {
    char *directory;
    void *owner; /* opaque to this module */
    /* Optional. Called for each stream that cannot be decoded to its end. */
    void (*on_damage)(const char *stream_path, uint64_t complete_packet_count);
    GHashTable *stream_names; /* the file names of the streams to read; nullptr for all */
    /* Optional. If Babeltrace rejects `directory`, returns a directory to try instead, or nullptr.
     */
    const char *(*create_repaired_copy)(const struct ctf_source *source);

    /* The remaining members are outputs of ctf_sources_read(). */
    const char *repaired_directory; /* the result of create_repaired_copy() */
    bool is_rejected;               /* Babeltrace cannot open it */
    const char *host;               /* interned */
    int64_t clock_offset_ns;        /* added to the trace's clock to get Unix time */
    uint64_t discarded_event_count; /* as counted by LTTng */
    bool is_damaged;                /* some or all of it could not be read */
};

/* `time_ns` is Unix time. Returns false to stop reading. */
typedef bool ctf_event_handler(const bt_event *event, int64_t time_ns, struct ctf_source *source,
                               void *context);

/*
 * Calls `handle_event` for each event. A damaged stream ends early without affecting the others.
 * Logs an error and returns false if Babeltrace's ctf plugin is missing.
 */
bool ctf_sources_read(GPtrArray *sources, ctf_event_handler *handle_event, void *context);
