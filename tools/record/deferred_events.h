/*
 * Writes the events that processes could not: final counts, and unfinished or post-shutdown calls.
 */
#pragma once

#include "tools/launch/run_directory.h"

/*
 * Writes them for the processes collected so far, and removes their summaries from run->states.
 * relay_manifest, unless it is nullptr, is written as the last event.
 */
void deferred_events_write_exited(struct run_directory *run, const char *relay_manifest);
/* Writes the current counts of `running`, a result of process_states_copy_with_running. */
void deferred_events_write_running(struct run_directory *run, struct process_states *running);
