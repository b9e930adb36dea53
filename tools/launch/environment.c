/* Builds the environment in which the traced command starts. */
#include "tools/launch/environment.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/install_paths.h"
#include "trace/config/environment.h"
#include "trace/loader/fork_lock.h"
#include "trace/loader/loaded_objects.h"
#include "trace/lttng/ust_loader.h"

void environment_reexec_without_lttng(void)
{
    static const char saved_name[] = "BLASTRACE_COMMANDS_PRELOAD";
    if (g_getenv(saved_name)) {
        g_setenv("LD_PRELOAD", g_getenv(saved_name), TRUE);
        g_unsetenv(saved_name);
        return;
    }
    struct loaded_object lttng_library;
    g_autofree char *executable = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *command_line = nullptr;
    size_t size = 0;
    if (!executable || !g_getenv("LD_PRELOAD") ||
        !loaded_objects_find_by_soname(LTTNG_SONAME, &lttng_library) ||
        !g_file_get_contents("/proc/self/cmdline", &command_line, &size, nullptr))
        return;
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    for (char *argument = command_line; argument < command_line + size;
         argument += strlen(argument) + 1)
        g_ptr_array_add(arguments, argument);
    g_ptr_array_add(arguments, nullptr);
    g_auto(GStrv) variables = g_environ_unsetenv(
        g_environ_setenv(g_get_environ(), saved_name, g_getenv("LD_PRELOAD"), TRUE), "LD_PRELOAD");
    execve(executable, (char **)arguments->pdata, variables);
}

/* LD_PRELOAD and PATH have no quoting, so a path that they would split is replaced by a symlink. */
bool environment_append_library_path(GString *list, const char *name, const char *run_directory)
{
    g_autofree char *path = install_get_library_path(name);
    if (access(path, R_OK) != 0)
        return log_error("cannot read %s: %s. Reinstall blastrace.", path, g_strerror(errno));
    if (strpbrk(path, " :$")) {
        char *link_path = g_build_filename(run_directory, strrchr(path, '/'), nullptr);
        bool is_linked = symlink(path, link_path) == 0 || errno == EEXIST;
        g_free(path);
        path = link_path;
        if (!is_linked)
            return log_error("cannot create the symlink %s: %s.", link_path, g_strerror(errno));
    }
    g_string_append_printf(list, "%s%s", list->len ? ":" : "", path);
    return true;
}

static bool append_preloads(GString *list, const struct launch_options *options,
                            const char *run_directory)
{
    static const char *const standins[] = {STANDIN_FILES};
    if (!environment_append_library_path(list, "libblastrace.so", run_directory))
        return false;
#ifdef SANITIZER_RUNTIME
    g_string_append(list, ":" SANITIZER_RUNTIME);
#endif
    const char *inherited = g_getenv("LD_PRELOAD");
    if (inherited && *inherited)
        g_string_append_printf(list, ":%s", inherited);
    for (size_t i = 0; options->standin && i < G_N_ELEMENTS(standins); i++)
        if (!environment_append_library_path(list, standins[i], run_directory))
            return false;
    return true;
}

static char *join_rules(const struct rule_list *rules)
{
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < rules->count; i++)
        g_string_append_printf(text, "%s%s", i ? ";" : "", rules->items[i].text);
    return g_string_free(text, FALSE);
}

/* Sanitizers use the last value of an option, so the user's value still takes precedence. */
static char **prepend_sanitizer_option(char **variables, const char *name, const char *option)
{
    const char *user_value = g_getenv(name);
    g_autofree char *value = g_strconcat(option, user_value ? ":" : "", user_value, nullptr);
    return g_environ_setenv(variables, name, value, TRUE);
}

/* In ms; -1 is infinite. If it expires, the program makes calls before they can be traced. */
static char **set_register_timeout(char **variables)
{
    static const char name[] = "LTTNG_UST_REGISTER_TIMEOUT";
    const char *user_value = g_getenv(name);
    int64_t timeout_ms = user_value ? g_ascii_strtoll(user_value, nullptr, 10) : 0;
    return g_environ_setenv(variables, name, G_STRINGIFY(UST_REGISTER_TIMEOUT_MS),
                            timeout_ms != -1 && timeout_ms < UST_REGISTER_TIMEOUT_MS);
}

char **environment_build_for_command(const struct launch_options *options,
                                     const char *run_directory)
{
    g_autoptr(GString) preloads = g_string_new(nullptr);
    if (!append_preloads(preloads, options, run_directory))
        return nullptr;
    char **variables = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preloads->str, TRUE);
    variables = g_environ_setenv(variables, RUN_DIRECTORY_VARIABLE, run_directory, TRUE);
    variables =
        g_environ_setenv(variables, "BLASTRACE_TRACE", options->is_recording ? "1" : "0", TRUE);
    for (guint i = 0; options->settings && i < options->settings->len; i++) {
        g_auto(GStrv) parts = g_strsplit(options->settings->pdata[i], "=", 2);
        variables = g_environ_setenv(variables, parts[0], parts[1], TRUE);
    }
    g_autofree char *rules = join_rules(&options->rules);
    if (*rules)
        variables = g_environ_setenv(variables, "BLASTRACE_INJECT", rules, TRUE);

    /* A program built with GCC's ASan aborts if a preload precedes the ASan runtime. */
    variables = prepend_sanitizer_option(variables, "ASAN_OPTIONS", "verify_asan_link_order=0");
    if (!options->is_recording)
        return variables;
    /* The parent has LTTng's threads, so TSan would abort a forked child that creates a thread. */
    variables = prepend_sanitizer_option(variables, "TSAN_OPTIONS", "die_after_fork=0");
    variables = g_environ_setenv(variables, "LTTNG_HOME", run_directory, TRUE);
    variables = g_environ_setenv(variables, "LTTNG_UST_ALLOW_BLOCKING", "1", TRUE);
    variables = set_register_timeout(variables);
    /* Events are joined to GPU times and recording intervals by CLOCK_MONOTONIC. */
    variables = g_environ_unsetenv(variables, "LTTNG_UST_CLOCK_PLUGIN");
    return g_environ_setenv(variables, "LTTNG_UST_WITHOUT_BADDR_STATEDUMP", "1", TRUE);
}
