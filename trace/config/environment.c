/* Reads the BLASTRACE_* variables, including the path of the run directory. */
#include "trace/config/environment.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/base/string_prefix.h"

enum { MAX_SAVED_VARIABLES = 32 };

static char *saved_variables[MAX_SAVED_VARIABLES]; /* as NAME=VALUE */
static const char *run_directory;

static const char *find_saved_value(const char *name)
{
    size_t name_length = strlen(name);
    for (size_t i = 0; i < MAX_SAVED_VARIABLES && saved_variables[i]; i++)
        if (starts_with(saved_variables[i], name) && saved_variables[i][name_length] == '=')
            return saved_variables[i] + name_length + 1;
    return nullptr;
}

static void save_variables(void)
{
    const char *path = secure_getenv(RUN_DIRECTORY_VARIABLE);
    if (!path || strlen(path) > MAX_RUN_DIRECTORY_LENGTH)
        return;
    size_t count = 0;
    for (char **variable = environ; *variable && count < MAX_SAVED_VARIABLES; variable++)
        if (starts_with(*variable, "BLASTRACE_"))
            saved_variables[count++] = strdup(*variable);
    run_directory = find_saved_value(RUN_DIRECTORY_VARIABLE);
}

const char *get_run_directory(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, save_variables);
    return run_directory;
}

const char *get_setting_variable(const char *name)
{
    return get_run_directory() ? find_saved_value(name) : secure_getenv(name);
}
