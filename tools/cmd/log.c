/* The log command. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cmd/commands.h"
#include "tools/cmd/options.h"
#include "tools/common/color.h"
#include "tools/common/message.h"
#include "tools/common/progress.h"
#include "tools/format/call.h"
#include "tools/format/warnings.h"

#define FORMAT_CHOICES "text|json"
enum { TEXT_FORMAT, JSON_FORMAT };

static const struct command_usage usage = {
    .name = "log",
    .operands = "[DIR...]",
    .summary = "Prints each call in a trace with its arguments, in the order that they returned.",
    .examples = "Examples:\n"
                "  blastrace log --failed\n"
                "  blastrace log --where 'cusolverDn*' --from 2s --to 3s\n"
                "  blastrace log --format json | jq .args.m\n"};

struct log_printer {
    gboolean only_failed;
    int format;
    GString *line;
    uint64_t excluded_count;
    /* Calls whose GPU time or non-zero devInfo arrived after their line was printed. */
    uint64_t late_gpu_time_count;
    uint64_t late_failure_count;
};

static void print_line(struct log_printer *printer, const struct traced_call *call)
{
    bool is_highlighted = printer->format != JSON_FORMAT && traced_call_has_failed(call);
    g_string_assign(printer->line, is_highlighted ? color_get_escape(COLOR_ERROR) : "");
    (printer->format == JSON_FORMAT ? append_call_json : append_call_text)(printer->line, call);
    if (is_highlighted)
        g_string_append(printer->line, color_get_escape(COLOR_RESET));
    g_string_append_c(printer->line, '\n');
    fwrite_unlocked(printer->line->str, 1, printer->line->len, stdout);
}

static void handle_call(struct traced_call *call, void *context)
{
    struct log_printer *printer = context;
    if (!printer->only_failed || traced_call_has_failed(call))
        print_line(printer, call);
}

static void handle_late_dev_info(const struct traced_call *call, void *context)
{
    struct log_printer *printer = context;
    if (printer->only_failed && traced_call_has_failed(call))
        print_line(printer, call); /* out of order, but otherwise --failed would omit it */
    else
        printer->late_failure_count += traced_call_has_failed(call);
}

static void handle_late_gpu_run(const struct traced_call *call, const struct gpu_run *,
                                void *context)
{
    struct log_printer *printer = context;
    printer->late_gpu_time_count += !printer->only_failed || traced_call_has_failed(call);
}

static void handle_counted_calls(const struct traced_process *, const struct api_function *,
                                 uint64_t call_count, bool is_excluded, void *context)
{
    ((struct log_printer *)context)->excluded_count += is_excluded ? call_count : 0;
}

/* Detects a closed pipe without a write, which a selective --where could delay by minutes. */
static bool is_stdout_closed(void *)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (fflush(stdout) != 0 || ferror(stdout))
        return true;
    if (poll(&output, 1, 0) != 1)
        return false;
    raise(SIGPIPE);
    return true;
}

static int print_log(const struct trace_input *input, struct log_printer *printer)
{
    static char buffer[64 * 1024];
    if (!isatty(STDOUT_FILENO))
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    /* The reader of a pipe may write to the terminal, in the middle of the progress line. */
    struct stat output;
    if (fstat(STDOUT_FILENO, &output) != 0 || !S_ISREG(output.st_mode))
        progress_disable();
    struct trace_visitor visitor = {.waits_for_async_fields = true,
                                    .on_call = handle_call,
                                    .on_gpu_run = handle_late_gpu_run,
                                    .on_dev_info = handle_late_dev_info,
                                    .on_counted_calls = handle_counted_calls,
                                    .should_cancel = is_stdout_closed,
                                    .context = printer};
    struct read_result *result = reader_read_traces(input->directories, &input->filter, &visitor);
    int status = options_flush_stdout();
    if (!result)
        return EXIT_BAD_INPUT;
    warnings_log_result(result);
    g_autofree char *excluded_calls = format_count(printer->excluded_count, "other call");
    if (printer->only_failed && printer->excluded_count > 0)
        log_message("--only excluded %s, which may also have failed.", excluded_calls);
    g_autofree char *late_gpu_time_calls = format_count(printer->late_gpu_time_count, "call");
    if (printer->late_gpu_time_count > 0)
        log_message("The GPU time of %s arrived too late for this log. `blastrace report` "
                    "includes it.",
                    late_gpu_time_calls);
    g_autofree char *late_failure_calls = format_count(printer->late_failure_count, "call");
    if (printer->late_failure_count > 0)
        log_message("The non-zero devInfo of %s arrived too late for this log. `blastrace log "
                    "--failed` includes it.",
                    late_failure_calls);
    read_result_free(result);
    return status;
}

int cmd_log(char **argv)
{
    g_autofree char *format_name = nullptr;
    g_autoptr(GString) line = g_string_new(nullptr);
    struct log_printer printer = {.line = line};
    const GOptionEntry entries[] = {
        FLAG_OPTION("failed", &printer.only_failed, "Select calls that failed or never returned"),
        STRING_OPTION("format", &format_name, FORMAT_CHOICES,
                      "Output format; JSON has one object per line"),
        G_OPTION_ENTRY_NULL};
    struct trace_input input;
    bool is_valid = options_parse_input(&usage, argv, entries, &input) &&
                    options_parse_choice("--format", format_name, FORMAT_CHOICES, &printer.format);
    int status = is_valid ? print_log(&input, &printer) : EXIT_BAD_INPUT;
    options_clear_input(&input);
    return status;
}
