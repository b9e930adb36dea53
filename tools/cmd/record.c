/* The record command, and `blastrace -- CMD`, which also prints the report. */
#include "tools/record/record.h"
#include "tools/cmd/commands.h"
#include "tools/cmd/options.h"
#include "tools/common/message.h"
#include "tools/record/relay.h"
#include "tools/report/report.h"
#include "trace/config/settings.h"

#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"

static void print_report(const char *trace_directory)
{
    struct aggregate *aggregate = aggregate_new_for_report(
        (char *[]){(char *)trace_directory, nullptr}, &FILTER_NONE, GROUP_BY_FUNCTION);
    if (!aggregate)
        return;
    g_autofree char *calls = format_count(aggregate->total.call_count, "call");
    log_message("%s to cuBLAS and cuSOLVER:", calls);
    report_print_table(aggregate, stderr);
    aggregate_free(aggregate);
}

/* The preload parses these two options; this reports an error before the program starts. */
static bool validate_settings(const char *only, const char *gpu_time)
{
    struct selector selector = {};
    bool is_valid =
        !only || options_parse_selector("--only", only, FIELD_SCHEMA_BEFORE_CALL, &selector);
    selector_clear(&selector);
    struct parse_error error;
    enum gpu_time_mode mode;
    if (!is_valid || !gpu_time || settings_parse_gpu_time(gpu_time, &mode, &error))
        return is_valid;
    parse_error_print(&error, "--gpu-time", gpu_time);
    return false;
}

static bool validate_relay(const char *relay_url, bool prints_report)
{
    if (relay_url && prints_report)
        return log_error("--relay '%s' writes no local trace to report on. Use `blastrace record`.",
                         relay_url);
    return !relay_url || relay_validate_address(relay_url);
}

/* Rejects `blastrace --standin record -- CMD`, which would trace a program named "record". */
static bool validate_option_order(char **argv, char **command)
{
    size_t command_index = g_strv_length(argv) - g_strv_length(command);
    return !*command || !subcommand_find(*command) || strcmp(argv[command_index - 1], "--") == 0 ||
           log_error("options go after the command's name, as in `blastrace %s %s ...`.", *command,
                     *argv);
}

static bool parse_keep_last(const char *text, uint64_t *bytes)
{
    static const char unit_prefixes[] = "KMGT";
    enum { MIN_BYTES = 4 << 20 };
    if (!text)
        return true;
    char *end = nullptr;
    double size = g_ascii_strtod(text, &end);
    g_autofree char *unit = g_strstrip(g_ascii_strup(end, -1));
    const char *prefix = *unit ? strchr(unit_prefixes, *unit) : nullptr;
    const char *suffix = unit + (prefix != nullptr);
    size *= prefix ? (double)(UINT64_C(1024) << (10 * (prefix - unit_prefixes))) : 1;
    if (end == text || !(size < 1e18) ||
        !(!*suffix || strcmp(suffix, "B") == 0 || (prefix && strcmp(suffix, "IB") == 0)))
        return log_error("--keep-last '%s': expected a size, such as 64M or 2G.", text);
    if (size < MIN_BYTES)
        return log_error("--keep-last '%s': the minimum is 4M.", text);
    *bytes = (uint64_t)size;
    return true;
}

static void add_variable(GPtrArray *environment, const char *name, const char *value)
{
    if (value)
        g_ptr_array_add(environment, g_strconcat(name, "=", value, nullptr));
}

static int parse_and_record(const struct command_usage *usage, char **argv, bool prints_report)
{
    g_autofree char *output_directory = nullptr;
    g_autofree char *gpu_time = nullptr;
    g_autofree char *relay_url = nullptr;
    g_autofree char *job_name = nullptr;
    g_autofree char *keep_last = nullptr;
    g_autofree char *capture_range = nullptr;
    g_auto(GStrv) selectors = nullptr;
    g_auto(GStrv) rule_texts = nullptr;
    gboolean all = FALSE;
    gboolean nested = FALSE;
    gboolean no_dev_info = FALSE;
    gboolean no_ranges = FALSE;
    gboolean check_numerics = FALSE;
    gboolean paused = FALSE;
    gboolean standin = FALSE;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_directory,
         "Write the trace to DIR; %h is the host, %p the pid, %t the time", "DIR"},
        {"only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selectors,
         "Record only these functions, and count the others", "SELECTOR"},
        FLAG_OPTION("all", &all, "Also record the calls that build cublasLt descriptors"),
        FLAG_OPTION("nested", &nested,
                    "Also record the calls that NVIDIA's libraries make to each other"),
        STRING_OPTION("gpu-time", &gpu_time, "auto|kernels|events|off",
                      "Source of GPU times: CUPTI kernel records or CUDA events"),
        FLAG_OPTION("no-dev-info", &no_dev_info, "Do not copy solvers' devInfo from the GPU"),
        FLAG_OPTION("no-ranges", &no_ranges, "Do not record the program's NVTX ranges"),
        FLAG_OPTION("check-numerics", &check_numerics,
                    "Find the first call that outputs NaN or Inf; synchronizes at each call"),
        FLAG_OPTION("paused", &paused, "Record nothing until `blastrace start`"),
        STRING_OPTION("capture-range", &capture_range, "cuda",
                      "Record only between the program's cudaProfilerStart and cudaProfilerStop"),
        STRING_OPTION(
            "keep-last", &keep_last, "SIZE",
            "Keep only the last SIZE of the trace, such as 64M, and save it when a call fails"),
        {"inject", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &rule_texts, "Inject faults; may be repeated",
         "RULE"},
        STRING_OPTION("relay", &relay_url, "URL",
                      "Stream the trace to the lttng-relayd at net://HOST"),
        STRING_OPTION("job", &job_name, "NAME",
                      "Share DIR with the other recordings that have this NAME"),
        STANDIN_OPTION(&standin),
        G_OPTION_ENTRY_NULL};
    g_auto(GStrv) command = options_parse(usage, argv, entries, nullptr);
    g_autofree char *only = selectors ? g_strjoinv(",", selectors) : nullptr;
    uint64_t keep_last_bytes = 0;
    bool is_valid =
        command && validate_settings(only, gpu_time) && validate_relay(relay_url, prints_report) &&
        (!prints_report || validate_option_order(argv, command)) &&
        parse_keep_last(keep_last, &keep_last_bytes) &&
        options_parse_choice("--capture-range", capture_range, "cuda", &(int){}) &&
        (!relay_url || !keep_last ||
         log_error("--keep-last cannot be combined with --relay: it cannot delete data "
                   "that the relay has received.")) &&
        (*command || log_error("no command to run. Give it after --, as in `blastrace -- python3 "
                               "job.py`, or see `blastrace --help`.")) &&
        (!output_directory || *output_directory ||
         log_error("--output is empty: expected a directory name."));
    if (!is_valid)
        return EXIT_INTERNAL_ERROR;

    g_autoptr(GPtrArray) environment = g_ptr_array_new_with_free_func(g_free);
    add_variable(environment, "BLASTRACE_ONLY", only);
    add_variable(environment, "BLASTRACE_GPU_TIME", gpu_time);
    add_variable(environment, "BLASTRACE_ALL", all ? "1" : nullptr);
    add_variable(environment, "BLASTRACE_NESTED", nested ? "1" : nullptr);
    add_variable(environment, "BLASTRACE_DEV_INFO", no_dev_info ? "0" : nullptr);
    add_variable(environment, "BLASTRACE_CHECK_NUMERICS", check_numerics ? "1" : nullptr);
    if (check_numerics)
        log_message("--check-numerics waits for the GPU at each call, so the job will run slower.");
    /* NVTX supports one tool per process. The soname resolves to the library that is already
     * preloaded. */
    bool receives_nvtx_ranges = !no_ranges && !g_getenv(NVTX_VARIABLE);
    add_variable(environment, NVTX_VARIABLE, receives_nvtx_ranges ? "libblastrace.so" : nullptr);
    /* `blastrace start` cannot find a temporary trace, and its snapshots would be deleted. */
    bool is_temporary = prints_report && !paused && !keep_last;
    struct launch_options options = {.command = command,
                                     .settings = environment,
                                     .standin = standin,
                                     .is_recording = true,
                                     .starts_paused = paused || capture_range,
                                     .uses_capture_range = capture_range,
                                     .keep_last_bytes = keep_last_bytes,
                                     .output_directory = output_directory || is_temporary
                                                             ? output_directory
                                                             : DEFAULT_TRACE_DIRECTORY,
                                     .relay_url = relay_url,
                                     .job_name = job_name,
                                     .show_trace = prints_report ? print_report : nullptr};
    int status = options_add_rules(&options.rules, rule_texts) ? record_run_command(&options)
                                                               : EXIT_INTERNAL_ERROR;
    rule_list_clear(&options.rules);
    return status;
}

int cmd_record(char **argv)
{
    static const struct command_usage usage = {
        .name = "record",
        .operands = "-- CMD...",
        .summary = "Runs CMD and writes a trace of its cuBLAS and cuSOLVER calls "
                   "to " DEFAULT_TRACE_DIRECTORY ".",
        .examples = "Examples:\n"
                    "  blastrace record -- python3 train.py\n"
                    "  blastrace record --keep-last 64M -- python3 train.py\n"
                    "  blastrace record -o traces/%h-%t --only @matmul -- ./solver\n",
        .ends_with_command = true};
    return parse_and_record(&usage, argv, false);
}

int cmd_record_and_report(char **argv)
{
    g_autofree char *help = subcommands_format_help();
    const struct command_usage usage = {.name = "",
                                        .operands = "-- CMD...",
                                        .summary = help,
                                        .examples =
                                            "Examples:\n"
                                            "  blastrace -- python3 train.py\n"
                                            "  blastrace inject cublasSgemm:when=3 -- ./solver\n",
                                        .ends_with_command = true};
    return parse_and_record(&usage, argv, true);
}
