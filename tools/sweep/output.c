/* Formats each fault point, with the command that reproduces it. */
#include "tools/sweep/output.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "tools/common/color.h"
#include "tools/common/files.h"
#include "tools/common/message.h"
#include "tools/format/table.h"
#include "tools/format/warnings.h"

#define FOR_EACH_POINT(results)                                                                    \
    for (const struct fault_point *point = (results)->points->items;                               \
         point < (results)->points->items + (results)->points->count; point++)

bool sweep_results_is_failure(const struct sweep_results *results, const struct fault_point *point)
{
    return results->failing_verdict_mask >> point->verdict & 1 && !fault_point_is_warning(point) &&
           !point->is_accepted;
}

size_t sweep_results_count_failures(const struct sweep_results *results)
{
    size_t count = 0;
    FOR_EACH_POINT(results)
        count += sweep_results_is_failure(results, point);
    return count;
}

static void append_shell_argument(GString *command, const char *argument)
{
    g_autofree char *sanitized = sanitize_text(argument);
    g_autofree char *quoted = g_shell_quote(argument);
    g_autofree char *escaped = g_strescape(argument, nullptr);
    bool is_shell_safe =
        *argument &&
        !argument[strspn(argument, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:@%")];
    if (strcmp(sanitized, argument) == 0) {
        g_string_append_printf(command, " %s", is_shell_safe ? argument : quoted);
        return;
    }
    /* Bash's $'...' quoting can represent control characters and invalid UTF-8. */
    g_autoptr(GString) ansi_c_quoted = g_string_new(escaped);
    g_string_replace(ansi_c_quoted, "'", "\\'", 0);
    g_string_append_printf(command, " $'%s'", ansi_c_quoted->str);
}

static char *format_reproduce_command(const struct sweep_results *results,
                                      const struct fault_point *point)
{
    GString *command = g_string_new("blastrace inject");
    append_shell_argument(command, point->rules);
    g_string_append(command, results->execution_options->uses_standin ? " --standin --" : " --");
    for (char **argument = results->execution_options->command; *argument; argument++)
        append_shell_argument(command, *argument);
    return g_string_free(command, FALSE);
}

static char *format_point_title(const struct sweep_results *results,
                                const struct fault_point *point)
{
    g_autofree char *call = results->points->is_per_call || point->call_number > 1
                                ? g_strdup_printf(", call %" PRIu64, point->call_number)
                                : g_strdup("");
    return g_strdup_printf(
        "%s%s: %s%s, at %s", point->site->function->name, call, fault_point_get_error_name(point),
        point->kind == FAULT_PERSISTENT ? " (persistent)" : "", point->site->call_chain);
}

static const char *get_exemption_suffix(const struct fault_point *point)
{
    if (fault_point_is_warning(point))
        return " (cleanup call: warning only)";
    return point->is_accepted ? " (accepted)" : "";
}

static unsigned count_runs(const struct sweep_results *results)
{
    unsigned run_count = 1; /* the baseline run */
    FOR_EACH_POINT(results)
        run_count += point->run_count;
    return run_count;
}

static size_t count_verdicts(const struct sweep_results *results, enum verdict verdict)
{
    size_t count = 0;
    FOR_EACH_POINT(results)
        count += point->verdict == verdict;
    return count;
}

/* True if `point` neither fails the sweep nor shows correct error handling. */
static bool is_neutral(const struct sweep_results *results, const struct fault_point *point)
{
    return !sweep_results_is_failure(results, point) && point->verdict != VERDICT_REPORTED &&
           point->verdict != VERDICT_RECOVERED;
}

static void print_point(const struct sweep_results *results, const struct fault_point *point)
{
    g_autofree char *name = format_point_title(results, point);
    g_autofree char *command = format_reproduce_command(results, point);
    enum color color = is_neutral(results, point) ? COLOR_WARNING : COLOR_SUCCESS;
    printf("%s%-12s%s  %s\n%14s%s%s\n%14s%s\n",
           color_get_escape(sweep_results_is_failure(results, point) ? COLOR_ERROR : color),
           verdict_names[point->verdict], color_get_escape(COLOR_RESET), name, "", point->evidence,
           get_exemption_suffix(point), "", command);
}

void sweep_results_print_table(const struct sweep_results *results)
{
    /* Failures are printed last, so that they stay visible on a terminal. */
    for (int is_failure = 0; is_failure < 2; is_failure++)
        for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
            FOR_EACH_POINT(results)
                if (point->verdict == verdict &&
                    sweep_results_is_failure(results, point) == is_failure)
                    print_point(results, point);
    g_autofree char *points = format_count(results->points->count, "point");
    g_autofree char *run_count = format_count(count_runs(results), "run");
    printf("\n%s in %s", points, run_count);
    const char *separator = ":";
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (count_verdicts(results, verdict) == 0)
            continue;
        printf("%s %zu %s", separator, count_verdicts(results, verdict), verdict_names[verdict]);
        separator = ",";
    }
    size_t failure_count = sweep_results_count_failures(results);
    if (failure_count > 0)
        printf(". %zu of them fail%s the sweep.\n", failure_count, failure_count == 1 ? "s" : "");
    else
        printf(". None fails the sweep.\n");
    g_autoptr(GPtrArray) warnings = warnings_new();
    warnings_add_messages(warnings, results->execution_options->uses_standin, results->warnings,
                          "");
    warnings_print(warnings, stdout);
}

void sweep_results_print_json(const struct sweep_results *results)
{
    json_t *points = json_array();
    json_t *counts = json_object();
    FOR_EACH_POINT(results) {
        g_autofree char *command = format_reproduce_command(results, point);
        json_array_append_new(
            points,
            json_pack("{ss ss ss sI ss ss? ss ss ss sb sb sb}", "function",
                      point->site->function->name, "site", point->site->location, "callers",
                      point->site->call_chain, "call", (json_int_t)point->call_number, "fault",
                      fault_kind_names[point->kind], "status",
                      point->kind == FAULT_INFO ? nullptr : fault_point_get_error_name(point),
                      "verdict", verdict_names[point->verdict], "evidence", point->evidence,
                      "reproduce", command, "warning", fault_point_is_warning(point), "accepted",
                      point->is_accepted, "fails", sweep_results_is_failure(results, point)));
    }
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_object_set_new(counts, verdict_names[verdict],
                            json_integer((json_int_t)count_verdicts(results, verdict)));
    json_auto_t *document =
        json_pack("{so so si sb so}", "points", points, "verdicts", counts, "runs",
                  (int)count_runs(results), "standin", results->execution_options->uses_standin,
                  "warnings", strings_to_json(results->warnings));
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
}

static void append_test_case(GString *xml, const struct sweep_results *results,
                             const struct fault_point *point)
{
    g_autofree char *name = format_point_title(results, point);
    g_autofree char *command = format_reproduce_command(results, point);
    const char *verdict = verdict_names[point->verdict];
    const char *element = is_neutral(results, point) ? "skipped" : "failure";
    g_autofree char *outcome =
        g_markup_printf_escaped("    <%s message=\"%s: %s%s\"/>\n", element, verdict,
                                point->evidence, get_exemption_suffix(point));
    g_autofree char *start_tag = g_markup_printf_escaped(
        "  <testcase classname=\"%s\" name=\"%s\">\n", point->site->function->name, name);
    g_autofree char *end_tags =
        g_markup_printf_escaped("    <system-out>%s: %s\n%s</system-out>\n  </testcase>\n", verdict,
                                point->evidence, command);
    bool has_outcome_element =
        is_neutral(results, point) || sweep_results_is_failure(results, point);
    g_string_append_printf(xml, "%s%s%s", start_tag, has_outcome_element ? outcome : "", end_tags);
}

bool sweep_results_write_junit(const struct sweep_results *results, const char *path)
{
    size_t skipped_count = 0;
    FOR_EACH_POINT(results)
        skipped_count += is_neutral(results, point);
    g_autoptr(GString) xml = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    g_string_append_printf(xml,
                           "<testsuite name=\"blastrace sweep%s\" tests=\"%zu\" failures=\"%zu\" "
                           "errors=\"0\" skipped=\"%zu\">\n",
                           results->execution_options->uses_standin ? " on the stand-in" : "",
                           results->points->count, sweep_results_count_failures(results),
                           skipped_count);
    FOR_EACH_POINT(results)
        append_test_case(xml, results, point);
    g_string_append(xml, "</testsuite>\n");
    return file_write_text(path, xml->str);
}
