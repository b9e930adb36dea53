/* The sweep command. */
#include "tools/sweep/sweep.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tools/cmd/commands.h"
#include "tools/cmd/options.h"
#include "tools/common/message.h"
#include "tools/launch/child_process.h"
#include "tools/sweep/accept_file.h"

static const struct command_usage usage = {
    .name = "sweep",
    .operands = "-- CMD...",
    .summary =
        "Runs CMD once per cuBLAS or cuSOLVER call site and possible fault, and reports how the\n"
        "program handled each fault. It needs no LTTng. The verdicts are:\n\n"
        "  reported                 the program exited with an error message\n"
        "  recovered                it retried, fell back or printed a warning\n"
        "  ignored, crashed, hung   these fail the sweep, with exit status 1\n"
        "  unreached, unsupported, inconclusive   the error handling could not be evaluated",
    .examples = "Examples:\n"
                "  blastrace sweep -- ./solver\n"
                "  blastrace sweep --standin -j 4 --accept known.txt --junit sweep.xml -- ctest\n",
    .ends_with_command = true};

enum { MAX_JOBS = 256 };

/* The unparsed option values; nullptr for an option that is absent. */
struct sweep_arguments {
    char *only, *points, *expect, *fail_on, *accept, *write_accept, *jobs, *shard, *timeout, *junit,
        *format;
};

static bool parse_shard_part(const char *text, guint64 max_value, unsigned *value)
{
    g_autofree char *digits = g_strstrip(g_strdup(text));
    guint64 number = 0;
    bool is_valid = g_ascii_string_to_unsigned(digits, 10, 1, max_value, &number, nullptr);
    *value = number;
    return is_valid;
}

static bool parse_shard(const char *text, struct sweep_options *sweep)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    return (g_strv_length(parts) == 2 &&
            parse_shard_part(parts[1], G_MAXUINT, &sweep->shard_count) &&
            parse_shard_part(parts[0], sweep->shard_count, &sweep->shard_number)) ||
           log_error("--shard '%s': expected I/N with I from 1 to N, as in 2/4.", text);
}

static bool parse_timeout(const char *text, uint64_t *timeout_ns)
{
    const char *end = text;
    long double duration_ns = 0;
    if (!lexer_read_duration(&end, 1e9, &duration_ns) || *end ||
        !(duration_ns >= 1e6 && duration_ns < 1e18))
        return log_error("--timeout '%s': expected a number of seconds, such as 30.", text);
    *timeout_ns = (uint64_t)duration_ns;
    return true;
}

static bool parse_verdicts(const char *text, unsigned *verdict_mask)
{
    g_autoptr(GString) choices = g_string_new("none");
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        g_string_append_printf(choices, "|%s", verdict_names[verdict]);
    g_auto(GStrv) names = g_strsplit(*text ? text : " ", ",", -1);
    *verdict_mask = 0;
    for (char **name = names; *name; name++) {
        int choice_index = 0;
        if (!options_parse_choice("--fail-on", *name, choices->str, &choice_index))
            return false;
        *verdict_mask |= 1U << choice_index >> 1; /* "none" is choice 0, and sets no bit */
    }
    return true;
}

/* Rejects an unwritable path before the runs, which can take an hour. */
static bool check_writable(const char *option, const char *path)
{
    if (!path)
        return true;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return log_error("%s: cannot write %s: %s.", option, path, g_strerror(EISDIR));
    g_autofree char *directory = g_path_get_dirname(path);
    return access(path, W_OK) == 0 || (errno == ENOENT && access(directory, W_OK) == 0) ||
           log_error("%s: cannot write %s: %s.", option, path, g_strerror(errno));
}

static bool parse_scalar_options(const struct sweep_arguments *arguments,
                                 struct sweep_options *sweep)
{
    int granularity = 0;
    int format = 0;
    bool is_valid =
        options_parse_choice("--points", arguments->points, "auto|site|call", &granularity) &&
        options_parse_choice("--format", arguments->format, "table|json", &format) &&
        options_parse_count("-j", arguments->jobs, MAX_JOBS, &sweep->job_count) &&
        (!arguments->shard || parse_shard(arguments->shard, sweep)) &&
        (!arguments->timeout || parse_timeout(arguments->timeout, &sweep->execution.timeout_ns)) &&
        (!arguments->fail_on || parse_verdicts(arguments->fail_on, &sweep->failing_verdict_mask)) &&
        check_writable("--write-accept", arguments->write_accept) &&
        check_writable("--junit", arguments->junit);
    sweep->granularity = granularity;
    sweep->prints_json = format == 1;
    return is_valid;
}

static int run_sweep(const struct sweep_arguments *arguments, char **command, bool standin)
{
    const char *environment_rules = g_getenv("BLASTRACE_INJECT");
    struct sweep_options sweep = {
        .execution = {command, arguments->only, standin, 0},
        .failing_verdict_mask = 1U << VERDICT_IGNORED | 1U << VERDICT_CRASHED | 1U << VERDICT_HUNG,
        .accept_output_path = arguments->write_accept,
        .junit_path = arguments->junit,
        .job_count = 1,
        .shard_number = 1,
        .shard_count = 1};
    bool is_valid =
        (*command ||
         log_error("no command to run. Give it after --, as in `blastrace sweep -- ./solver`.")) &&
        (!environment_rules || !*lexer_skip_spaces(environment_rules) ||
         log_error("BLASTRACE_INJECT is set, but sweep generates its own rules. Unset it.")) &&
        parse_scalar_options(arguments, &sweep);
    if (!is_valid)
        return EXIT_INTERNAL_ERROR;

    g_autoptr(GError) error = nullptr;
    g_autoptr(GRegex) expected_message =
        arguments->expect ? g_regex_new(arguments->expect, 0, 0, &error) : nullptr;
    if (error) {
        log_message("--expect: %s.", error->message);
        return EXIT_INTERNAL_ERROR;
    }
    g_autoptr(GHashTable) accepted_entries =
        arguments->accept ? accept_file_read(arguments->accept) : nullptr;
    if (arguments->accept && !accepted_entries)
        return EXIT_INTERNAL_ERROR;
    struct selector only = {};
    int status = EXIT_INTERNAL_ERROR;
    sweep.expected_message = expected_message;
    sweep.accepted_entries = accepted_entries;
    sweep.only = arguments->only ? &only : nullptr;
    if ((!arguments->only ||
         options_parse_selector("--only", arguments->only, FIELD_SCHEMA_BEFORE_CALL, &only)) &&
        (status = child_process_check_executable(command[0])) == 0)
        status = sweep_run(&sweep);
    selector_clear(&only);
    return status;
}

/* Rewrites "-j4", which GLib rejects, as "-j" "4". The array borrows the strings of argv. */
static GPtrArray *split_jobs_option(char **argv)
{
    GPtrArray *split_argv = g_ptr_array_new();
    for (bool is_option = true; *argv; is_option &= strcmp(*argv++, "--") != 0) {
        bool is_joined = is_option && g_str_has_prefix(*argv, "-j") && g_ascii_isdigit((*argv)[2]);
        if (is_joined)
            g_ptr_array_add(split_argv, "-j");
        g_ptr_array_add(split_argv, *argv + (is_joined ? strlen("-j") : 0));
    }
    g_ptr_array_add(split_argv, nullptr);
    return split_argv;
}

int cmd_sweep(char **argv)
{
    struct sweep_arguments arguments = {};
    g_auto(GStrv) selectors = nullptr;
    gboolean standin = FALSE;
    const GOptionEntry entries[] = {
        {"only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selectors, "Sweep only these calls",
         "SELECTOR"},
        STRING_OPTION(
            "points", &arguments.points, "site|call",
            "One fault point per call site, or per call (the default for Java and Python)"),
        STRING_OPTION("expect", &arguments.expect, "REGEX",
                      "Count output as an error report only if it matches REGEX"),
        STRING_OPTION("fail-on", &arguments.fail_on, "VERDICT,...",
                      "The verdicts that fail the sweep, or none"),
        STRING_OPTION("accept", &arguments.accept, "FILE",
                      "Do not fail the sweep for the findings listed in FILE"),
        STRING_OPTION("write-accept", &arguments.write_accept, "FILE",
                      "Write this sweep's findings to FILE, for --accept"),
        {"jobs", 'j', 0, G_OPTION_ARG_FILENAME, &arguments.jobs, "Run N copies of CMD in parallel",
         "N"},
        STRING_OPTION("shard", &arguments.shard, "I/N",
                      "Test only shard I of N of the fault points"),
        STRING_OPTION("timeout", &arguments.timeout, "SECONDS",
                      "Classify a run as hung after SECONDS"),
        STRING_OPTION("junit", &arguments.junit, "FILE", "Also write the results as JUnit XML"),
        STRING_OPTION("format", &arguments.format, "table|json", "Output format"),
        STANDIN_OPTION(&standin),
        G_OPTION_ENTRY_NULL};
    g_autoptr(GPtrArray) split_argv = split_jobs_option(argv);
    g_auto(GStrv) command = options_parse(&usage, (char **)split_argv->pdata, entries, nullptr);
    arguments.only = selectors ? g_strjoinv(",", selectors) : nullptr;
    int status = command ? run_sweep(&arguments, command, standin) : EXIT_INTERNAL_ERROR;
    for (const GOptionEntry *entry = entries; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_FILENAME)
            g_free(*(char **)entry->arg_data);
    g_free(arguments.only);
    return status;
}
