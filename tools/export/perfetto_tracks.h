/* Maps threads, NVTX ranges and GPU streams to tracks. The Trace Event Format identifies a track
 * only by a pid and a tid. */
#pragma once

#include "tools/read/process_table.h"

enum track_kind { TRACK_CALLS, TRACK_RANGES, TRACK_STREAM };
enum { MAX_TRACK_DEPTH = 8 };

struct track_key {
    const struct traced_process *process;
    uint64_t kind; /* enum track_kind, widened so that memcmp() sees no padding */
    int64_t id;    /* the tid, or the device ordinal for TRACK_STREAM */
    uint64_t stream;
};

struct track {
    struct track_key key;
    uint32_t pid;
    uint32_t tid;
    /* TRACK_CALLS only; both are indexed by call depth. */
    int64_t last_end_ns[MAX_TRACK_DEPTH];     /* of the latest call at this depth or less */
    int64_t nested_start_ns[MAX_TRACK_DEPTH]; /* of the calls whose caller has not returned */
    /* TRACK_STREAM only. */
    int64_t idle_from_ns;   /* the end of the last slice dropped from recent_slices */
    GArray *recent_slices;  /* sorted by time */
    struct track *overflow; /* takes the slices that would overlap on this track */
};

struct track_table;

/* Creating a track appends the metadata events that name it to out, each followed by a comma. */
struct track_table *track_table_new(GString *out);
/* Creates the track if it does not exist. */
struct track *track_table_get(struct track_table *tracks, struct track_key key);
/* Returns the first of the stream's tracks on which the slice overlaps no other. */
const struct track *track_table_allocate_slice(struct track_table *tracks, struct track_key key,
                                               int64_t start_ns, int64_t end_ns);
/* Adds a track under a synthetic process, which is identified by the address of process. */
struct track track_table_add_custom(struct track_table *tracks, const char *process,
                                    const char *name);
void track_table_free(struct track_table *tracks);
