/* Builds the environment of a recording's LTTng daemons and of lttng-control. */
#pragma once

/* Logs an error and returns nullptr on failure. Free the result with g_strfreev(). */
char **sessiond_environment_build(const char *run_directory);
