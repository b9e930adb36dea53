/* Explains why a trace lacks events, as warnings for its manifest. */
#pragma once

#include "tools/record/trace_output.h"

#define KEEP_LAST_ADVICE                                                                           \
    "For a long job, `record --keep-last SIZE` keeps only the most recent events."
#define PARTIAL_WRITE_WARNING                                                                      \
    "A process ended in the middle of writing an event, so its last events are missing."

/*
 * Call after the LTTng session has stopped with that result. Returns nullptr if nothing was lost.
 */
const char *loss_reasons_describe_cause(const struct trace_output *output,
                                        enum sessiond_result result, bool was_truncated,
                                        bool has_other_warnings);
/* Adds the losses under --keep-last, where no event count can reveal them to a reader. */
void loss_reasons_add_retention_warnings(const struct run_directory *run,
                                         const struct process_states *states, GPtrArray *warnings);
/* Adds every warning that is known before the run ends, including the coverage warnings. */
void loss_reasons_add_current_warnings(struct run_directory *run,
                                       const struct process_states *states, GPtrArray *warnings);
