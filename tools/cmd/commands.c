/* The table of subcommands. */
#include "tools/cmd/commands.h"

#include <glib.h>

const struct subcommand subcommands[] = {
    {"record", cmd_record, "Run CMD and save a trace of its calls"},
    {"start", cmd_start, "Start or resume a paused recording"},
    {"stop", cmd_stop, "Pause a recording, so that its trace can be read"},
    {"snapshot", cmd_snapshot, "Save the recent calls of a --keep-last recording"},
    {"report", cmd_report, "Summarize a trace: calls, errors and GPU time"},
    {"log", cmd_log, "Print each call in a trace, with its arguments"},
    {"check", cmd_check, "Explain why calls failed, and find API misuse and inefficiencies"},
    {"diff", cmd_diff, "Compare the time per call in two traces"},
    {"export", cmd_export, "Export a trace as a Perfetto timeline or an HTML page"},
    {"replay", cmd_replay, "Re-run and time a trace's calls on generated data"},
    {"inject", cmd_inject, "Run CMD and inject faults into its calls"},
    {"sweep", cmd_sweep, "Inject a fault at each of CMD's call sites, and find unhandled errors"},
    {"list", cmd_list, "List the functions, their parameters and their injectable faults"},
    {"doctor", cmd_doctor, "Check that this machine, or one command, can be traced"},
    {},
};

const struct subcommand *subcommand_find(const char *name)
{
    for (const struct subcommand *command = subcommands; command->name; command++)
        if (g_str_equal(name, command->name))
            return command;
    return nullptr;
}

char *subcommands_format_help(void)
{
    /* tools/package/completion.bash and write-manual parse the list under "Commands". */
    GString *help =
        g_string_new("Traces a program's cuBLAS and cuSOLVER calls, and injects faults into them.\n"
                     "With no command, records CMD and prints the report on stderr.\n\n"
                     "Commands (each has its own --help):");
    for (const struct subcommand *command = subcommands; command->name; command++)
        g_string_append_printf(help, "\n  %-8s %s", command->name, command->summary);
    return g_string_free(help, FALSE);
}
