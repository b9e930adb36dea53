/* Starts the recorder in a process, declares its events, and handles fork and exit. */
#pragma once

#include "trace/call_mode.h"

/* Call before each function's first call, after the settings are read and with no lock held. */
struct recording_policy recorder_prepare_function(const struct api_function *function);
/* Call before writing a capture event of the function. */
void recorder_declare_capture_event(const struct api_function *function);
/* Collects pending GPU times and writes the final counts. Call at process exit. */
void recorder_finalize(void);

void recorder_before_fork(void);
void recorder_after_fork_in_parent(void);
void recorder_after_fork_in_child(void);
