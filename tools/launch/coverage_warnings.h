/*
 * Explains why a run may have made calls that were not traced. Each warning is a g_strdup string.
 */
#pragma once

#include "tools/launch/run_directory.h"

/* Waits up to 2 s for processes that outlive the command, and warns of those that remain. */
void coverage_wait_for_leftover_processes(const struct run_directory *run, GPtrArray *warnings);
/* Warns if a launcher ran but no rank did here, so that its ranks may be on other machines. */
void coverage_warn_of_remote_ranks(const struct run_directory *run, GPtrArray *warnings);
/* Adds the processes' own warnings, and those about their executables and libraries. */
void coverage_add_warnings(const struct run_directory *run, const struct process_states *states,
                           GPtrArray *warnings);
