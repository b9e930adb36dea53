/* The replay command. */
#include "tools/cmd/commands.h"
#include "tools/cmd/options.h"
#include "tools/common/files.h"
#include "tools/common/message.h"
#include "tools/format/warnings.h"
#include "tools/replay/emit_c.h"
#include "tools/replay/labels.h"
#include "tools/replay/measure.h"
#include "tools/replay/output.h"

enum { MAX_TOP_OR_REPEAT = 1000000 };

static const struct command_usage usage = {
    .name = "replay",
    .operands = "[DIR...]",
    .summary = "Re-runs each distinct call in a trace on generated data, and times it.",
    .examples = "Examples:\n"
                "  blastrace replay --top 10\n"
                "  blastrace record -o new -- blastrace replay\n"
                "  blastrace replay --where '*(status!=0)' --emit-c bug.c\n"};

static int measure_and_print(struct replay_plan *plan, const struct measure_options *options,
                             int format)
{
    int status = measure_plan(plan, options);
    if (status != 0)
        return status;
    if (format == FORMAT_TABLE)
        replay_print_table(plan, stdout);
    else
        replay_print_data(plan, format == FORMAT_CSV, stdout);
    status = options_flush_stdout();
    if (format == FORMAT_CSV)
        replay_log_warnings(plan);
    for (guint i = 0; status == 0 && i < plan->entries->len; i++) {
        const struct plan_entry *entry = plan->entries->pdata[i];
        status = entry->failure_reason && !entry->fails_as_traced ? EXIT_CALL_FAILED : 0;
    }
    return status;
}

static bool write_file_or_stdout(const char *path, const GString *text)
{
    if (!g_str_equal(path, "-"))
        return file_write_text(path, text->str);
    fputs(text->str, stdout);
    return options_flush_stdout() == 0;
}

static int emit_program(const struct replay_plan *plan, const char *path, unsigned repeat_count)
{
    g_autoptr(GPtrArray) labels = replay_plan_format_labels(plan);
    uint64_t emitted_count = 0;
    for (guint i = 0; i < plan->entries->len; i++) {
        const struct plan_entry *entry = plan->entries->pdata[i];
        emitted_count += !entry->skip_reason;
        if (entry->skip_reason)
            log_message("skipped %s: %s.", (const char *)labels->pdata[i], entry->skip_reason);
    }
    warnings_log(plan->trace_result->warnings);
    if (emitted_count == 0) {
        log_message("--emit-c '%s': there is no call to write.", path);
        return EXIT_BAD_INPUT;
    }
    g_autoptr(GString) program = emit_c_program(plan, repeat_count);
    if (!write_file_or_stdout(path, program))
        return EXIT_BAD_INPUT;
    g_autofree char *calls = format_count(emitted_count, "distinct call");
    if (!g_str_equal(path, "-"))
        log_message("wrote %s to %s.", calls, path);
    return 0;
}

int cmd_replay(char **argv)
{
    g_autofree char *path = nullptr;
    g_autofree char *top_text = nullptr;
    g_autofree char *repeat_text = nullptr;
    g_autofree char *cache_name = nullptr;
    g_autofree char *format_name = nullptr;
    gboolean standin = FALSE;
    const GOptionEntry entries[] = {
        STRING_OPTION("emit-c", &path, "FILE",
                      "Write the calls as a C program instead of running them"),
        STRING_OPTION("top", &top_text, "N", "Select the N distinct calls that took the most time"),
        STRING_OPTION("repeat", &repeat_text, "N",
                      "Time each call N times (default: 25, or fewer for long ones)"),
        STRING_OPTION("cache", &cache_name, CACHE_STATE_NAMES,
                      "GPU cache state of the inputs: just written, just used, or evicted"),
        STRING_OPTION("format", &format_name, TABLE_FORMAT_CHOICES,
                      "Output format; CSV and JSON include kernel names"),
        STANDIN_OPTION(&standin),
        G_OPTION_ENTRY_NULL};
    struct trace_input input;
    struct measure_options options = {};
    unsigned top_count = UINT_MAX;
    int cache_state = 0;
    int format = 0;
    bool is_valid =
        options_parse_input(&usage, argv, entries, &input) &&
        options_parse_count("--top", top_text, MAX_TOP_OR_REPEAT, &top_count) &&
        options_parse_count("--repeat", repeat_text, MAX_TOP_OR_REPEAT, &options.repeat_count) &&
        options_parse_choice("--cache", cache_name, CACHE_STATE_NAMES, &cache_state) &&
        options_parse_choice("--format", format_name, TABLE_FORMAT_CHOICES, &format);
    options.cache_state = cache_state;
    options.uses_standin = standin;
    struct replay_plan *plan =
        is_valid ? replay_plan_new(input.directories, &input.filter, top_count) : nullptr;
    int status = !plan  ? EXIT_BAD_INPUT
                 : path ? emit_program(plan, path, options.repeat_count)
                        : measure_and_print(plan, &options, format);
    replay_plan_free(plan);
    options_clear_input(&input);
    return status;
}
