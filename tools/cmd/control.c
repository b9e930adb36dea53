/* The start, stop and snapshot commands, which send a request to a running recording. */
#include "tools/cmd/commands.h"
#include "tools/cmd/options.h"
#include "tools/common/message.h"
#include "tools/storage/control_requests.h"

static int send_request(const struct command_usage *usage, char **argv,
                        enum control_request request)
{
    g_auto(GStrv) directories = options_parse(usage, argv, NO_OPTIONS, nullptr);
    if (!directories)
        return EXIT_BAD_INPUT;
    if (g_strv_length(directories) > 1) {
        log_message("`blastrace %s` takes one directory, but %u were given.", usage->name,
                    g_strv_length(directories));
        return EXIT_BAD_INPUT;
    }
    const char *directory = directories[0] ? directories[0] : DEFAULT_TRACE_DIRECTORY;
    return control_request_send(directory, request) ? 0 : EXIT_BAD_INPUT;
}

int cmd_start(char **argv)
{
    static const struct command_usage usage = {
        .name = "start",
        .operands = "[DIR]",
        .summary = "Starts or resumes the paused recording that writes to DIR, on all its ranks.",
        .examples = "Example:\n"
                    "  blastrace record --paused -- python3 serve.py &\n"
                    "  blastrace start; sleep 5; blastrace stop; blastrace report\n"};
    return send_request(&usage, argv, CONTROL_REQUEST_START);
}

int cmd_stop(char **argv)
{
    static const struct command_usage usage = {
        .name = "stop",
        .operands = "[DIR]",
        .summary = "Pauses the recording that writes to DIR, on all its ranks. The program keeps\n"
                   "running, and the trace can be read. `blastrace start` resumes the recording.",
        .examples = "Example:\n"
                    "  blastrace stop traces/server && blastrace report traces/server\n"};
    return send_request(&usage, argv, CONTROL_REQUEST_STOP);
}

int cmd_snapshot(char **argv)
{
    static const struct command_usage usage = {
        .name = "snapshot",
        .operands = "[DIR]",
        .summary = "Saves the recent calls of a --keep-last recording as a trace in DIR/snapshots.",
        .examples =
            "Example:\n"
            "  blastrace record --keep-last 64M -- python3 train.py &\n"
            "  blastrace snapshot && blastrace report " DEFAULT_TRACE_DIRECTORY "/snapshots/1\n"};
    return send_request(&usage, argv, CONTROL_REQUEST_SNAPSHOT);
}
