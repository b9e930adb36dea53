/* The report command. */
#include "tools/report/report.h"

#include "tools/cmd/commands.h"
#include "tools/cmd/options.h"
#include "tools/common/message.h"
#include "tools/format/warnings.h"

static const struct command_usage usage = {
    .name = "report",
    .operands = "[DIR...]",
    .summary = "Summarizes a trace: calls, errors, GPU time and host time.",
    .examples = "Examples:\n"
                "  blastrace report\n"
                "  blastrace report --by site --where @matmul\n"
                "  blastrace report --by shape --format csv >shapes.csv\n"};

static int print_report(const struct trace_input *input, enum group_key grouping, int format)
{
    struct aggregate *aggregate =
        aggregate_new_for_report(input->directories, &input->filter, grouping);
    if (!aggregate)
        return EXIT_BAD_INPUT;
    if (format == FORMAT_TABLE)
        report_print_table(aggregate, stdout);
    else if (format == FORMAT_JSON)
        report_print_json(aggregate, stdout);
    else
        report_print_csv(aggregate, stdout);
    int status = options_flush_stdout();
    if (format == FORMAT_CSV)
        warnings_log_result(aggregate->read_result);
    aggregate_free(aggregate);
    return status;
}

int cmd_report(char **argv)
{
    g_autofree char *grouping_name = nullptr;
    g_autofree char *format_name = nullptr;
    const GOptionEntry entries[] = {STRING_OPTION("by", &grouping_name, GROUP_KEY_CHOICES,
                                                  "Group rows by this key (default: function)"),
                                    STRING_OPTION("format", &format_name, TABLE_FORMAT_CHOICES,
                                                  "Output format; CSV and JSON include every row"),
                                    G_OPTION_ENTRY_NULL};
    struct trace_input input;
    int grouping = 0;
    int format = 0;
    bool is_valid = options_parse_input(&usage, argv, entries, &input) &&
                    options_parse_choice("--by", grouping_name, GROUP_KEY_CHOICES, &grouping) &&
                    options_parse_choice("--format", format_name, TABLE_FORMAT_CHOICES, &format);
    int status = is_valid ? print_report(&input, grouping, format) : EXIT_BAD_INPUT;
    options_clear_input(&input);
    return status;
}
