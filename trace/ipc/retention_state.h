/*
 * The part of the control block for --keep-last. LTTng's consumer then writes many small stream
 * files, and evicts the oldest that no snapshot has pinned. Times are on the trace clock.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* One pin for each kind of failure that gets a snapshot, and one for `blastrace snapshot`. */
enum { MAX_FAILURE_SNAPSHOTS = 3, REQUEST_PIN_INDEX = MAX_FAILURE_SNAPSHOTS, RETENTION_PIN_COUNT };

struct retention_state {
    uint64_t max_bytes;  /* 0 without --keep-last */
    uint64_t file_bytes; /* the maximum size of one stream file */
    _Atomic uint64_t evicted_until_ns;
    /* Pinned files are evicted too, once they exceed what the snapshots can hold. */
    _Atomic uint64_t pinned_evicted_until_ns;
    atomic_bool has_evicted_state_events; /* process, module, warning or capture events */
    _Atomic uint64_t last_write_ns;       /* when the consumer last wrote a packet */
    _Atomic uint64_t last_packet_ns;      /* the timestamp at which that packet begins */
    _Atomic uint64_t pinned_until_ns[RETENTION_PIN_COUNT]; /* 0 for an unused pin */
    _Atomic uint64_t failure_kinds[MAX_FAILURE_SNAPSHOTS]; /* 0 for an unclaimed pin */
};

/* An interval that is not evicted until pinned_until_ns[index] is reset to 0. */
struct retention_pin {
    int32_t index;
    uint64_t start_ns;
    uint64_t end_ns;
};

/* The kind of a failed call is computed from its status and library. */
#define FAILURE_KIND_PROCESS_DEATH UINT64_MAX
#define FAILURE_KIND_DEV_INFO (UINT64_MAX - 1)

/* nullptr unless this process is traced with --keep-last. */
extern struct retention_state *current_retention_state;

/*
 * Returns the pin index for failure_kind, which must not be 0. Returns -1 if that kind has claimed
 * a pin before, or all pins are claimed.
 */
int retention_claim_pin(struct retention_state *retention, uint64_t failure_kind);
/* Pins all retained events up to the present. */
struct retention_pin retention_pin_current_data(struct retention_state *retention, int index);
