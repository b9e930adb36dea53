/* The doctor command. */
#include "tools/doctor/doctor.h"

#include <stdio.h>

#include "tools/cmd/commands.h"
#include "tools/cmd/options.h"
#include "tools/common/message.h"

static const struct command_usage usage = {
    .name = "doctor",
    .operands = "[-- CMD...]",
    .summary =
        "Checks that tracing works on this machine, and that CMD's calls can be traced. CMD is\n"
        "not run. Exits with 1 if there is a problem.",
    .examples = "Examples:\n"
                "  blastrace doctor\n"
                "  blastrace doctor -- ./solver\n",
    .ends_with_command = true};

int cmd_doctor(char **argv)
{
    if (g_strcmp0(argv[0], DOCTOR_PROBE_OPTION) == 0)
        return doctor_run_probe();
    g_auto(GStrv) command = options_parse(&usage, argv, NO_OPTIONS, nullptr);
    if (!command)
        return EXIT_BAD_INPUT;
    int problem_count = doctor_check_machine();
    problem_count += *command ? doctor_check_command(command) : 0;
    return problem_count > 0;
}
