/* Runs in a worker process: converts Babeltrace's events to flat records in a shm_queue. */
#pragma once

#include "tools/decode/ctf_source.h"
#include "tools/decode/shm_queue.h"
#include "trace/api/value.h"

enum { MAX_RECORD_VALUES = 250 };

enum encoded_record_kind {
    /*
     * Precedes the first event of its class. Has the CLASS_ values, then MEMBER_ values per member.
     */
    RECORD_CLASS,
    RECORD_EVENT,         /* has one value per member of its class */
    RECORD_SOURCE_RESULT, /* one per source, after all events */
    RECORD_NO_PLUGIN,     /* replaces RECORD_SOURCE_RESULT if the ctf plugin is missing */
};
enum { CLASS_NAME, CLASS_SOURCE, CLASS_HOST, CLASS_CLOCK_OFFSET, CLASS_VALUE_COUNT };
enum { MEMBER_NAME, MEMBER_TYPE, MEMBER_VALUE_COUNT };
enum {
    SOURCE_RESULT_SOURCE,
    SOURCE_RESULT_DISCARDED_COUNT,
    SOURCE_RESULT_IS_DAMAGED,
    SOURCE_RESULT_VALUE_COUNT
};

/*
 * Strings and lists are stored after `values`, which point to them; the queue is mapped at the same
 * address in both processes. The first element of a list is its length.
 */
struct encoded_record {
    uint32_t size;
    uint16_t kind;
    uint16_t value_count;
    uint32_t class_index;
    uint32_t size_in_trace; /* approximate; includes the events skipped before this one */
    int64_t time_ns;
    union value values[];
};

/* Encodes blastrace's events in timestamp order. Records identify a source by its `owner`. */
void record_encoder_run(GPtrArray *sources, struct shm_queue *queue);
