/* Collects the NaN and Inf results that --check-numerics recorded. */
#pragma once

#include "tools/read/process_table.h"

/* The first call of one origin whose result had a NaN or Inf. The string pointers are interned. */
struct non_finite_output {
    uint64_t call_count; /* with this origin; complete only for ORIGIN_CALL */
    int64_t time_ns;
    const struct traced_process *process;
    const struct api_function *function;
    uint64_t call_id;
    const char *site;
    const char *range; /* the NVTX range, or nullptr */
    char element[96];  /* such as "C[3,0]" */
    const char *input; /* the input parameter that was not finite, or nullptr */
    bool is_nan;
    bool is_injected;
};

/* Decodes a blastrace:non_finite event. It does not set `time_ns` or `range`. */
struct non_finite_output non_finite_decode_event(const struct traced_process *process,
                                                 const union value *values);
/* Counts the event, and stores it if it is the earliest of its origin. */
void non_finite_handle_event(struct non_finite_output first_outputs[ORIGIN_COUNT],
                             const struct traced_process *process, const char *range,
                             const union value *values, int64_t time_ns);
/*
 * Appends a message for each relevant origin. If one of `processes` was checked and no call created
 * a NaN or Inf, it appends a message that states so.
 */
void non_finite_add_messages(GPtrArray *messages,
                             const struct non_finite_output first_outputs[ORIGIN_COUNT],
                             const GPtrArray *processes);
