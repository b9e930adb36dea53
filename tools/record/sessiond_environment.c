/* Builds the environment of a recording's LTTng daemons and of lttng-control. */
#include "tools/record/sessiond_environment.h"

#include "tools/common/install_paths.h"
#include "tools/launch/environment.h"
#include "trace/config/environment.h"
#include "trace/loader/bundled.h"

#define SHIM_LIBRARY "blastrace/private-daemon.so"
/* By default, the daemons wait indefinitely for a relay that has stopped responding. */
#define NETWORK_TIMEOUT_MS "10000"

/*
 * Keeps only the variables for paths and timeouts. The others could make the daemons log debug
 * output, abort on errors, use another clock, or accept other programs' registrations.
 */
static char **unset_lttng_variables(char **environment)
{
    static const char *const preserved_names[] = {
        "LTTNG_CONSUMERD64_BIN",    "LTTNG_CONSUMERD64_LIBDIR",     "LTTNG_SESSION_CONFIG_XSD_PATH",
        "LTTNG_APP_SOCKET_TIMEOUT", "LTTNG_NETWORK_SOCKET_TIMEOUT", nullptr};
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "LTTNG_") && !g_strv_contains(preserved_names, *name))
            environment = g_environ_unsetenv(environment, *name);
    return environment;
}

char **sessiond_environment_build(const char *run_directory)
{
    g_autoptr(GString) shim_path = g_string_new(nullptr);
    g_autoptr(GString) bundled_path = g_string_new(nullptr);
    g_autofree char *bundled_consumer = install_find_bundled_file("lttng-consumerd");
    if (!environment_append_library_path(shim_path, SHIM_LIBRARY, run_directory) ||
        (bundled_consumer &&
         !environment_append_library_path(bundled_path, BUNDLED_DIRECTORY, run_directory)))
        return nullptr;
    char **environment = unset_lttng_variables(g_get_environ());
    environment = g_environ_setenv(environment, "LD_PRELOAD", shim_path->str, TRUE);
    if (bundled_consumer) {
        environment = g_environ_setenv(environment, "PATH", bundled_path->str, TRUE);
        environment =
            g_environ_setenv(environment, "LTTNG_CONSUMERD64_BIN", bundled_consumer, TRUE);
        environment =
            g_environ_setenv(environment, "LTTNG_SESSION_CONFIG_XSD_PATH", bundled_path->str, TRUE);
    }
    environment = g_environ_unsetenv(environment, RUN_DIRECTORY_VARIABLE);
    environment =
        g_environ_setenv(environment, "LTTNG_NETWORK_SOCKET_TIMEOUT", NETWORK_TIMEOUT_MS, FALSE);
    return g_environ_setenv(environment, "LTTNG_HOME", run_directory, TRUE);
}
