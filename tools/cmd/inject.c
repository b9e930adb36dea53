/* The inject command. */
#include <string.h>

#include "tools/cmd/commands.h"
#include "tools/cmd/options.h"
#include "tools/common/message.h"
#include "tools/record/record.h"

static const struct command_usage usage = {
    .name = "inject",
    .operands = "RULE... -- CMD...",
    .summary =
        "Runs CMD and injects faults into the calls that a RULE matches. It needs no LTTng.\n"
        "If a rule never fires, the run fails.\n\n"
        "  RULE = SELECTOR[:KEY=VALUE]...   such as @matmul(m>=4096,transa=T):when=10\n\n"
        "Keys that select among the matching calls:\n"
        "  when=3, 3+, 3..5, 3+10   the 3rd; the 3rd and later; a range; every 10th from the 3rd\n"
        "  prob=0.01, seed=7        with this probability; the same seed selects the same calls\n"
        "  rank=2                   in this rank of a parallel job\n"
        "  site=\"solve.c:42\"        from this source line, function or library\n"
        "Keys that set the fault (default: return the status that `blastrace list` shows):\n"
        "  error=ALLOC_FAILED       skip the real call and return this status\n"
        "  sticky=1                 also fail every later call that needs the GPU\n"
        "  info=3                   return success and write 3 to devInfo\n"
        "  poison=nan, poison=inf   return success and write this value to one output element\n"
        "  delay=50ms               delay the call and the later work on its stream",
    .examples = "Examples:\n"
                "  blastrace inject cublasAlloc:when=2:error=ALLOC_FAILED -- java -jar app.jar\n"
                "  blastrace inject 'cusolverDn?potrf:info=3' -- ./solver\n"
                "  blastrace inject '@matmul:when=100+' -- python3 train.py\n"};

int cmd_inject(char **argv)
{
    gboolean standin = FALSE;
    const GOptionEntry entries[] = {STANDIN_OPTION(&standin), G_OPTION_ENTRY_NULL};
    size_t separator_index = 0;
    while (argv[separator_index] && strcmp(argv[separator_index], "--") != 0)
        separator_index++;
    char **command = argv + separator_index + (argv[separator_index] != nullptr);
    argv[separator_index] = nullptr;
    g_auto(GStrv) rule_texts = options_parse(&usage, argv, entries, nullptr);
    if (!rule_texts)
        return EXIT_INTERNAL_ERROR;

    struct launch_options options = {.command = command, .standin = standin};
    bool is_valid =
        (*command || log_error("no command to run. Give it after --, as in `blastrace inject "
                               "cublasSgemm -- ./solver`.")) &&
        options_add_rules(&options.rules, rule_texts) &&
        (options.rules.count > 0 ||
         log_error("no rule. Give one before --, such as cublasSgemm:when=3."));
    int status = is_valid ? record_run_command(&options) : EXIT_INTERNAL_ERROR;
    rule_list_clear(&options.rules);
    return status;
}
