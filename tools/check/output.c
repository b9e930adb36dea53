/* Prints the findings as text or JSON. */
#include <string.h>
#include <unistd.h>

#include "tools/check/check.h"
#include "tools/common/color.h"
#include "tools/common/message.h"
#include "tools/format/table.h"
#include "tools/format/values.h"
#include "tools/format/warnings.h"

/* MAX_FINDINGS_PER_HEADING applies only to text: JSON has every finding. */
enum { MAX_FINDINGS_PER_HEADING = 10, LINE_WIDTH = 100, INDENT_WIDTH = 2 };

static const char *get_severity_name(const struct finding *finding)
{
    return finding_is_error(finding) ? "error" : "warning";
}

static const char *get_heading(const struct finding *finding)
{
    return finding->diagnostic.is_waste ? "waste" : get_severity_name(finding);
}

/* Starts a new line. Wraps only on a terminal, so that grep can match an entire sentence. */
static void print_paragraph(const char *text, FILE *out)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t column = LINE_WIDTH;
    for (char **word = words; *word; word++) {
        size_t length = g_utf8_strlen(*word, -1);
        bool starts_line =
            column + 1 + length > LINE_WIDTH && (word == words || isatty(fileno(out)));
        fprintf(out, starts_line ? "\n  %s" : " %s", *word);
        column = length + (starts_line ? INDENT_WIDTH : column + 1);
    }
}

static void append_first_call(GString *text, const struct finding *finding)
{
    const struct traced_call *first_call = finding->first_call;
    g_string_append(text, finding->call_count > 1 ? "First at " : "At ");
    append_fixed_point(text, MAX(first_call->time_ns, 0) / 1000, 6);
    g_string_append_printf(text, " s in process %d", first_call->call.pid);
    if (first_call->process->rank >= 0)
        g_string_append_printf(text, " (rank %d)", first_call->process->rank);
    if (first_call->range)
        g_string_append_printf(text, ", in %s", first_call->range);
    if (first_call->call.function->layout->shape_indexes[0] >= 0)
        append_shape(APPEND_LITERAL(text, ", with "), &first_call->call);
    g_string_append_c(text, '.');
}

static void print_finding(const struct finding *finding, FILE *out)
{
    const struct traced_call *first_call = finding->first_call;
    g_autofree char *calls = format_count(finding->call_count, "call");
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text, "%s%s %s%s: %s",
                    color_get_escape(finding_is_error(finding) ? COLOR_ERROR : COLOR_WARNING),
                    get_heading(finding), finding->key.id, color_get_escape(COLOR_RESET), calls);
    g_string_append_printf(
        text, finding->key.function || finding->call_count == 1 ? " of %s" : ", first %s",
        first_call->call.function->name);
    g_string_append_printf(
        text, finding->key.function && !finding->key.site ? ", first from %s" : " from %s",
        traced_site_get_name(first_call->site));
    if (finding->time_spent_ns > 0) {
        append_duration(APPEND_LITERAL(text, ", "), finding->time_spent_ns);
        APPEND_LITERAL(text, " spent");
    }
    fputs(text->str, out);
    append_first_call(g_string_truncate(text, 0), finding);
    print_paragraph(text->str, out);
    print_paragraph(finding->message->str, out);
    print_paragraph(finding->diagnostic.remedy, out);
    fputs("\n\n", out);
}

void check_print_text(const struct check_result *result, FILE *out)
{
    const GPtrArray *findings = result->sorted_findings;
    uint64_t count_under_heading = 0;
    uint64_t omitted_count = 0;
    for (guint i = 0; i < findings->len; i++) {
        if (i > 0 &&
            strcmp(get_heading(findings->pdata[i]), get_heading(findings->pdata[i - 1])) != 0)
            count_under_heading = 0;
        if (count_under_heading++ < MAX_FINDINGS_PER_HEADING)
            print_finding(findings->pdata[i], out);
        else
            omitted_count++;
    }
    g_autofree char *errors = format_count(result->error_count, "error");
    g_autofree char *warnings = format_count(findings->len - result->error_count, "warning");
    g_autofree char *calls = format_count(result->call_count, "call");
    g_autofree char *omitted = format_thousands(omitted_count);
    fprintf(out, "%s and %s in %s.", errors, warnings, calls);
    if (omitted_count > 0)
        fprintf(out, " `--format json` also has the %s not shown.", omitted);
    fputc('\n', out);
    g_autoptr(GPtrArray) trace_warnings = warnings_new();
    warnings_add_from_result(trace_warnings, result->read_result, "");
    warnings_print(trace_warnings, out);
}

static json_t *first_call_to_json(const struct traced_call *first_call)
{
    const struct call *call = &first_call->call;
    g_autoptr(GString) shape = g_string_new(nullptr);
    append_shape(shape, call);
    g_autofree char *host = sanitize_text(first_call->process->host);
    return json_pack("{ss ss ss? sI ss so si si sI ss? ss?}", "function", call->function->name,
                     "site", traced_site_get_name(first_call->site), "status",
                     api_get_label(api_get_status_enum(call->function), call->status), "time_ns",
                     (json_int_t)first_call->time_ns, "host", host, "rank",
                     count_to_json(first_call->process->rank >= 0, first_call->process->rank),
                     "pid", call->pid, "tid", call->tid, "call_id", (json_int_t)call->id, "range",
                     first_call->range, "shape", shape->len > 0 ? shape->str : nullptr);
}

static json_t *finding_to_json(const struct finding *finding)
{
    return json_pack("{ss ss ss ss? sI ss ss so so}", "id", finding->key.id, "severity",
                     get_severity_name(finding), "function",
                     finding->first_call->call.function->name, "site", finding->key.site, "count",
                     (json_int_t)finding->call_count, "message", finding->message->str, "remedy",
                     finding->diagnostic.remedy, "at_stake_ns",
                     count_to_json(finding->time_spent_ns > 0, finding->time_spent_ns), "first",
                     first_call_to_json(finding->first_call));
}

void check_print_json(const struct check_result *result, FILE *out)
{
    const struct read_result *read_result = result->read_result;
    json_t *findings = json_array();
    for (guint i = 0; i < result->sorted_findings->len; i++)
        json_array_append_new(findings, finding_to_json(result->sorted_findings->pdata[i]));
    json_auto_t *root =
        json_pack("{so sI sI so sb}", "findings", findings, "calls", (json_int_t)result->call_count,
                  "lost_events", (json_int_t)read_result->lost_event_count, "warnings",
                  strings_to_json(read_result->warnings), "standin", read_result->uses_standin);
    json_dumpf(root, out, JSON_INDENT(2));
    fputc('\n', out);
}
