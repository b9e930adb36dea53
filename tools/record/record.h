/* Runs a command under the preload and a supervisor: the common part of `record` and `inject`. */
#pragma once

#include "tools/launch/options.h"

/* Returns the exit status for blastrace. */
int record_run_command(const struct launch_options *options);
