/* The entry point of the blastrace command: dispatches to a subcommand. */
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "tools/cmd/commands.h"
#include "tools/common/message.h"
#include "trace/api/lexer.h"

static void log_unknown_command(const char *argument)
{
    g_autofree char *name = g_strndup(argument, LEXER_WORD_SIZE);
    struct suggestion suggestion = {.word = name};
    for (const struct subcommand *command = subcommands; command->name; command++)
        suggestion_add_candidate(&suggestion, command->name);
    if (suggestion.best_match[0])
        log_message("'%s' is not a command of blastrace. Did you mean %s?", name,
                    suggestion.best_match);
    else
        log_message("'%s' is not a command of blastrace. To trace it, run: blastrace -- %s", name,
                    name);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, ""); /* not LC_NUMERIC: JSON and CSV need '.' as the decimal point */
    if (argc == 3 && strcmp(argv[1], "help") == 0 && argv[2][0] != '-') {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (argc < 2 || strcmp(argv[1], "help") == 0)
        return cmd_record_and_report((char *[]){argc < 2 ? nullptr : "--help", nullptr});
    if (strcmp(argv[1], "--version") == 0)
        return puts("blastrace " BLASTRACE_VERSION) < 0;
    if (argv[1][0] == '-')
        return cmd_record_and_report(argv + 1);

    const struct subcommand *command = subcommand_find(argv[1]);
    if (command)
        return command->run(argv + 2);
    log_unknown_command(argv[1]);
    return EXIT_INTERNAL_ERROR;
}
