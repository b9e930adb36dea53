/* The diff command. */
#include "tools/diff/diff.h"

#include <math.h>

#include "tools/cmd/commands.h"
#include "tools/cmd/options.h"
#include "tools/common/message.h"
#include "tools/format/warnings.h"

enum { EXIT_SLOWER = 1 };

static const struct command_usage usage = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "Compares the time per call between two traces, matched by function and shape.",
    .examples = "Examples:\n"
                "  blastrace diff before after\n"
                "  blastrace diff main branch --where @matmul --fail-above 5\n"};

static bool parse_percent(const char *text, double *percent)
{
    if (!text)
        return true;
    char *end = nullptr;
    *percent = g_ascii_strtod(text, &end);
    g_autofree char *unit = g_strstrip(g_strdup(end));
    return (end != text && (!*unit || g_str_equal(unit, "%")) && isfinite(*percent) &&
            *percent >= 0) ||
           log_error("--fail-above '%s': expected a percentage, such as 5 or 2.5%%.", text);
}

/* Returns the exit status for --fail-above. */
static int check_regression(const struct comparison *comparison, double max_percent)
{
    const struct diff_row *total = &comparison->total;
    double percent = diff_row_get_change_percent(total);
    if (isnan(percent)) {
        log_message("cannot evaluate --fail-above %g: no shape has comparable times in both "
                    "traces.",
                    max_percent);
        return EXIT_BAD_INPUT;
    }
    if (percent <= max_percent)
        return 0;
    bool is_significant = diff_row_is_significant(total);
    log_message("NEW is %s%.1f%% slower, which is above --fail-above %g %s the noise of %.1f%%.",
                total->is_upper_bound ? "about " : "", percent, max_percent,
                is_significant ? "and beyond" : "but within", diff_row_get_noise_percent(total));
    return is_significant ? EXIT_SLOWER : 0;
}

/* max_percent is NaN without --fail-above. */
static int print_comparison(const struct comparison *comparison, int format, double max_percent)
{
    if (format == FORMAT_TABLE)
        diff_print_table(comparison, stdout);
    else if (format == FORMAT_JSON)
        diff_print_json(comparison, stdout);
    else
        diff_print_csv(comparison, stdout);
    int status = options_flush_stdout();
    g_autoptr(GPtrArray) warnings = comparison_get_warnings(comparison);
    if (format == FORMAT_CSV)
        warnings_log(warnings);
    return status != 0 || isnan(max_percent) ? status : check_regression(comparison, max_percent);
}

static int compare_traces(const struct trace_input *input, enum group_key grouping, int format,
                          double max_percent)
{
    unsigned group_keys = comparison_get_group_keys(grouping);
    struct aggregate *old = aggregate_new((char *[]){input->directories[DIFF_OLD], nullptr},
                                          &input->filter, group_keys);
    struct aggregate *new =
        old ? aggregate_new(&input->directories[DIFF_NEW], &input->filter, group_keys) : nullptr;
    int status = EXIT_BAD_INPUT;
    if (new) {
        struct comparison *comparison = comparison_new(old, new, grouping);
        status = print_comparison(comparison, format, max_percent);
        comparison_free(comparison);
    }
    aggregate_free(old);
    aggregate_free(new);
    return status;
}

int cmd_diff(char **argv)
{
    g_autofree char *grouping_name = nullptr;
    g_autofree char *format_name = nullptr;
    g_autofree char *fail_above = nullptr;
    const GOptionEntry entries[] = {
        STRING_OPTION("by", &grouping_name, GROUP_KEY_CHOICES,
                      "Group rows by this key (default: shape)"),
        STRING_OPTION("fail-above", &fail_above, "PERCENT",
                      "Exit with 1 if NEW's slowdown exceeds both PERCENT and the noise"),
        STRING_OPTION("format", &format_name, TABLE_FORMAT_CHOICES, "Output format"),
        G_OPTION_ENTRY_NULL};
    struct trace_input input;
    int grouping = 0;
    int format = 0;
    double max_percent = NAN;
    bool is_valid = options_parse_input(&usage, argv, entries, &input) &&
                    options_parse_choice("--by", grouping_name ? grouping_name : "shape",
                                         GROUP_KEY_CHOICES, &grouping) &&
                    options_parse_choice("--format", format_name, TABLE_FORMAT_CHOICES, &format) &&
                    parse_percent(fail_above, &max_percent) &&
                    (g_strv_length(input.directories) == DIFF_SIDE_COUNT ||
                     log_error("diff takes two traces, as in `blastrace diff OLD NEW`."));
    int status = is_valid ? compare_traces(&input, grouping, format, max_percent) : EXIT_BAD_INPUT;
    options_clear_input(&input);
    return status;
}
