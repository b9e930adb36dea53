/* Parses the BLASTRACE_* variables that configure the recorder. */
#include "trace/config/settings.h"

#include <stdlib.h>
#include <string.h>

#include "trace/config/environment.h"

struct settings settings;

/* Returns the index of the keyword that text equals, ignoring case, or -1. */
static int find_keyword(const char *text, const char *const *keywords, int keyword_count)
{
    char word[LEXER_WORD_SIZE];
    struct parse_error ignored;
    if (!lexer_read_word(&text, "", word, &ignored) || *text)
        return -1;
    for (int i = 0; i < keyword_count; i++)
        if (strcasecmp(word, keywords[i]) == 0)
            return i;
    return -1;
}

bool settings_parse_gpu_time(const char *text, enum gpu_time_mode *mode, struct parse_error *error)
{
    static const char *const names[] = {"auto", "kernels", "events", "off"};
    int index = find_keyword(text, names, sizeof names / sizeof *names);
    *mode = (enum gpu_time_mode)index;
    return index >= 0 || parse_error_set(error, nullptr, "expected auto, kernels, events or off.");
}

static bool parse_gpu_time(const char *text, void *mode, struct parse_error *error)
{
    return settings_parse_gpu_time(text, mode, error);
}

static bool parse_boolean(const char *text, void *value, struct parse_error *error)
{
    static const char *const names[] = {"0", "1", "no", "yes", "off", "on", "false", "true"};
    int index = find_keyword(text, names, sizeof names / sizeof *names);
    *(bool *)value = index % 2 == 1;
    return index >= 0 || parse_error_set(error, nullptr, "expected 1 or 0.");
}

static bool parse_only(const char *text, void *selector, struct parse_error *error)
{
    settings.has_only = true;
    return selector_parse(selector, text, FIELD_SCHEMA_BEFORE_CALL, error);
}

static bool read_variable(const char *name,
                          bool (*parse)(const char *, void *, struct parse_error *), void *value)
{
    struct parse_error error;
    const char *text = get_setting_variable(name);
    if (!text || !*lexer_skip_spaces(text) || parse(text, value, &error))
        return true;
    parse_error_print(&error, name, text);
    return false;
}

bool settings_read(void)
{
    /* A manual LTTng session selects descriptor calls itself, by event name or log level. */
    settings = (struct settings){.is_tracing = true,
                                 .reads_dev_info = true,
                                 .records_descriptor_calls = !get_run_directory(),
                                 .rank = rank_read()};
    return read_variable("BLASTRACE_TRACE", parse_boolean, &settings.is_tracing) &&
           read_variable("BLASTRACE_ALL", parse_boolean, &settings.records_descriptor_calls) &&
           read_variable("BLASTRACE_NESTED", parse_boolean, &settings.records_nested_calls) &&
           read_variable("BLASTRACE_DEV_INFO", parse_boolean, &settings.reads_dev_info) &&
           read_variable("BLASTRACE_CHECK_NUMERICS", parse_boolean, &settings.checks_numerics) &&
           read_variable("BLASTRACE_GPU_TIME", parse_gpu_time, &settings.gpu_time) &&
           read_variable("BLASTRACE_ONLY", parse_only, &settings.only);
}
