/* Builds the environment in which the traced command starts. */
#pragma once

#include "tools/launch/options.h"

/* Returns nullptr, after a message, on failure. Free the result with g_strfreev(). */
char **environment_build_for_command(const struct launch_options *options,
                                     const char *run_directory);

/*
 * Appends the installed file `name`, given by its path under lib/, to a colon-separated list.
 * Returns false, after a message, on failure.
 */
bool environment_append_library_path(GString *list, const char *name, const char *run_directory);
/*
 * If the user's LD_PRELOAD has loaded LTTng-UST into this process, it is registered with another
 * daemon than the run's. This then executes blastrace again, with LD_PRELOAD saved for the traced
 * command alone.
 */
void environment_reexec_without_lttng(void);
