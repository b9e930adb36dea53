/* Option parsing that several commands share. */
#include "tools/cmd/options.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "inject/rule_parser.h"
#include "tools/common/message.h"

char **options_parse(const struct command_usage *usage, char **argv, const GOptionEntry *entries,
                     const GOptionEntry *extra_entries)
{
    g_autofree char *name = g_strchomp(g_strconcat("blastrace ", usage->name, nullptr));
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->examples);
    g_option_context_set_strict_posix(context, usage->ends_with_command);
    g_option_context_add_main_entries(context, entries, nullptr);
    if (extra_entries)
        g_option_context_add_main_entries(context, extra_entries, nullptr);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, name);
    g_strv_builder_addv(builder, (const char **)argv);
    g_auto(GStrv) remaining_argv = g_strv_builder_end(builder);
    g_autoptr(GError) error = nullptr;
    if (!g_option_context_parse_strv(context, &remaining_argv, &error)) {
        log_message("%s. `%s --help` lists the options.", error->message, name);
        return nullptr;
    }
    return g_strdupv(remaining_argv + 1 + (g_strcmp0(remaining_argv[1], "--") == 0));
}

bool options_parse_choice(const char *option, const char *value, const char *choices,
                          int *choice_index)
{
    g_auto(GStrv) names = g_strsplit(choices, "|", -1);
    g_autofree char *trimmed_value = g_strstrip(g_strdup(value ? value : names[0]));
    for (*choice_index = 0; names[*choice_index]; ++*choice_index)
        if (g_ascii_strcasecmp(trimmed_value, names[*choice_index]) == 0)
            return true;
    g_autofree char *choice_list = g_strjoinv(", ", names);
    return log_error("%s '%s': expected one of %s.", option, value, choice_list);
}

bool options_parse_count(const char *option, const char *value, unsigned max_count, unsigned *count)
{
    if (!value)
        return true;
    g_autofree char *digits = g_strstrip(g_strdup(value));
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(digits, 10, 1, max_count, &number, nullptr))
        return log_error("%s '%s': expected a number from 1 to %u.", option, value, max_count);
    *count = number;
    return true;
}

bool options_parse_selector(const char *option, const char *value,
                            const struct field_schema *schema, struct selector *selector)
{
    struct parse_error error;
    if (selector_parse(selector, value, schema, &error))
        return true;
    parse_error_print(&error, option, value);
    return false;
}

static bool parse_rules(struct rule_list *rules, const char *input_name, const char *text)
{
    struct parse_error error;
    if (rule_list_parse(rules, text, &error))
        return true;
    parse_error_print(&error, input_name, text);
    return false;
}

bool options_add_rules(struct rule_list *rules, char **rule_texts)
{
    const char *environment_rules = g_getenv("BLASTRACE_INJECT");
    if (environment_rules && !parse_rules(rules, "BLASTRACE_INJECT", environment_rules))
        return false;
    for (; rule_texts && *rule_texts; rule_texts++) {
        size_t previous_count = rules->count;
        if (!parse_rules(rules, "rule", *rule_texts))
            return false;
        if (rules->count == previous_count)
            return log_error("a rule is empty. Expected SELECTOR[:KEY=VALUE]..., such as "
                             "cublasSgemm:when=3:error=ALLOC_FAILED.");
    }
    size_t total_length = 0;
    for (size_t i = 0; i < rules->count; i++)
        total_length += strlen(rules->items[i].text) + (i > 0);
    return total_length <= MAX_LEXER_INPUT_LENGTH ||
           log_error("the rules total %zu bytes, which is over the limit of 64 KiB.", total_length);
}

static bool parse_time(const char *option, const char *text, int64_t *time_ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"", 1e9},  {"ns", 1},     {"us", 1e3},  {"ms", 1e6},
                 {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}};
    if (!text)
        return true;
    char *end = nullptr;
    double number = g_ascii_strtod(text, &end);
    g_autofree char *unit = g_strstrip(g_strdup(end));
    for (size_t i = 0; end != text && i < G_N_ELEMENTS(units); i++) {
        double scaled_ns = number * units[i].ns;
        if (g_ascii_strcasecmp(unit, units[i].name) == 0 && scaled_ns >= 0 && scaled_ns < 9e18) {
            *time_ns = (int64_t)(scaled_ns + 0.5);
            return true;
        }
    }
    return log_error(
        "%s '%s': expected a time from the start of the trace, such as 1.5, 200ms or 2min.", option,
        text);
}

bool options_parse_input(const struct command_usage *usage, char **argv,
                         const GOptionEntry *entries, struct trace_input *input)
{
    g_autofree char *where = nullptr;
    g_autofree char *from = nullptr;
    g_autofree char *to = nullptr;
    const GOptionEntry filter_entries[] = {
        STRING_OPTION("where", &where, "SELECTOR",
                      "Select calls, as in '@matmul(m>=64,gpu_ns>1e6)'"),
        STRING_OPTION("from", &from, "TIME",
                      "Select calls that returned at or after TIME from the trace's start"),
        STRING_OPTION("to", &to, "TIME", "Select calls that returned at or before TIME"),
        G_OPTION_ENTRY_NULL};
    *input = (struct trace_input){.filter = FILTER_NONE};
    if (!(input->directories = options_parse(usage, argv, entries, filter_entries)))
        return false;
    if (!*input->directories) {
        g_strfreev(input->directories);
        input->directories = g_strdupv((char *[]){DEFAULT_TRACE_DIRECTORY, nullptr});
    }
    if (where && !options_parse_selector("--where", where, &filter_field_schema, &input->where))
        return false;
    input->filter.where = where ? &input->where : nullptr;
    return parse_time("--from", from, &input->filter.from_ns) &&
           parse_time("--to", to, &input->filter.to_ns) &&
           (input->filter.from_ns <= input->filter.to_ns ||
            log_error("--from '%s' is later than --to '%s'.", from, to));
}

void options_clear_input(struct trace_input *input)
{
    g_strfreev(input->directories);
    selector_clear(&input->where);
}

int options_flush_stdout(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    if (errno != EPIPE)
        log_message("cannot write the output: %s.", g_strerror(errno));
    return EXIT_BAD_INPUT;
}
