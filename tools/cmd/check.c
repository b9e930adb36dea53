/* The check command. */
#include "tools/check/check.h"

#include "tools/cmd/commands.h"
#include "tools/cmd/options.h"
#include "tools/common/message.h"

#define FORMAT_CHOICES "text|json"
enum { TEXT_FORMAT, JSON_FORMAT };

static const struct command_usage usage = {
    .name = "check",
    .operands = "[DIR...]",
    .summary =
        "Explains why calls failed, and finds API misuse and inefficiencies. Exits with 1 if it\n"
        "finds an error.",
    .examples = "Examples:\n"
                "  blastrace check\n"
                "  blastrace check --where '!cusolverDn?potrf'\n"
                "  blastrace check --format json | jq '.findings[].id'\n"};

static int print_findings(const struct trace_input *input, int format)
{
    struct check_result result;
    int status = EXIT_BAD_INPUT;
    if (check_traces(input->directories, &input->filter, &result)) {
        (format == JSON_FORMAT ? check_print_json : check_print_text)(&result, stdout);
        status = options_flush_stdout();
    }
    check_result_clear(&result);
    return status == 0 ? result.error_count > 0 : status;
}

int cmd_check(char **argv)
{
    g_autofree char *format_name = nullptr;
    const GOptionEntry entries[] = {STRING_OPTION("format", &format_name, FORMAT_CHOICES,
                                                  "Output format; JSON includes every finding"),
                                    G_OPTION_ENTRY_NULL};
    struct trace_input input;
    int format = 0;
    bool is_valid = options_parse_input(&usage, argv, entries, &input) &&
                    options_parse_choice("--format", format_name, FORMAT_CHOICES, &format);
    int status = is_valid ? print_findings(&input, format) : EXIT_BAD_INPUT;
    options_clear_input(&input);
    return status;
}
