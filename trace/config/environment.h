/* Reads the BLASTRACE_* variables, including the path of the run directory. */
#pragma once

/*
 * Names the run directory: the private directory in which the command and the traced processes keep
 * the channels of trace/ipc. Those need no LTTng, and their contents survive SIGKILL.
 */
#define RUN_DIRECTORY_VARIABLE "BLASTRACE_RUN"

enum { MAX_RUN_DIRECTORY_LENGTH = 200 };

/*
 * Returns nullptr unless the process runs under the blastrace command. The first call saves the
 * variables; later calls are async-signal-safe.
 */
const char *get_run_directory(void);
/* Like getenv, but under the command returns the saved value, which the program cannot change. */
const char *get_setting_variable(const char *name);
