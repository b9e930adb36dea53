/* Option parsing that several commands share. A function that fails first logs the reason. */
#pragma once

#include <glib.h>

#include "inject/rule.h"
#include "tools/read/filter.h"

#define DEFAULT_TRACE_DIRECTORY "blastrace.data"

/* The values of --format for the commands that print a table. */
#define TABLE_FORMAT_CHOICES "table|csv|json"
enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

/* The parts of a command's --help. */
struct command_usage {
    const char *name;
    const char *operands;
    const char *summary;
    const char *examples;
    bool ends_with_command; /* option parsing stops at the first operand */
};

/* Returns the operands, to free with g_strfreev(), or nullptr on failure. extra_entries may be
 * nullptr. */
char **options_parse(const struct command_usage *usage, char **argv, const GOptionEntry *entries,
                     const GOptionEntry *extra_entries);
/* Finds value, ignoring case, in choices, such as "table|csv|json". If value is nullptr, selects
 * the first choice. */
bool options_parse_choice(const char *option, const char *value, const char *choices,
                          int *choice_index);
/* Parses an integer from 1 to max_count. If value is nullptr, leaves *count unchanged. */
bool options_parse_count(const char *option, const char *value, unsigned max_count,
                         unsigned *count);
/* The caller clears selector, even on failure. */
bool options_parse_selector(const char *option, const char *value,
                            const struct field_schema *schema, struct selector *selector);
/* Appends the rules in BLASTRACE_INJECT, then those in rule_texts, which may be nullptr. */
bool options_add_rules(struct rule_list *rules, char **rule_texts);

/* The operands and the --where, --from and --to options of a command that reads traces. */
struct trace_input {
    char **directories;
    struct selector where;
    struct call_filter filter;
};

/* Call options_clear_input() afterwards, even on failure. */
bool options_parse_input(const struct command_usage *usage, char **argv,
                         const GOptionEntry *entries, struct trace_input *input);
void options_clear_input(struct trace_input *input);
/* Returns 0, or EXIT_BAD_INPUT if any write to stdout failed. */
int options_flush_stdout(void);

#define NO_OPTIONS ((GOptionEntry[]){G_OPTION_ENTRY_NULL})
#define FLAG_OPTION(name, variable, help) {name, 0, 0, G_OPTION_ARG_NONE, variable, help, nullptr}
/* G_OPTION_ARG_FILENAME, so that GLib does not convert the bytes from the locale's encoding. */
#define STRING_OPTION(name, variable, placeholder, help)                                           \
    {name, 0, 0, G_OPTION_ARG_FILENAME, variable, help, placeholder}
#define STANDIN_OPTION(variable)                                                                   \
    FLAG_OPTION("standin", variable, "Emulate NVIDIA's libraries on the CPU")
