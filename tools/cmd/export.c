/* The export command. */
#include "tools/export/export.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cmd/commands.h"
#include "tools/cmd/options.h"
#include "tools/common/message.h"
#include "tools/common/progress.h"

#define FORMAT_CHOICES "perfetto|html"
enum { PERFETTO_FORMAT, HTML_FORMAT };

static const struct command_usage usage = {
    .name = "export",
    .operands = "[DIR...] -o FILE",
    .summary =
        "Writes a timeline for Perfetto, or one HTML page with the report's tables and charts.",
    .examples = "Examples:\n"
                "  blastrace export --format html -o report.html\n"
                "  blastrace export --format perfetto --from 10s --to 11s -o timeline.json\n"};

static bool export_to_stream(FILE *out, const struct trace_input *input, int format)
{
    return (format == HTML_FORMAT ? export_html : export_perfetto)(input->directories,
                                                                   &input->filter, out);
}

static bool truncate_at_offset(FILE *out)
{
    struct stat file_status;
    return fstat(fileno(out), &file_status) == 0 &&
           (!S_ISREG(file_status.st_mode) || ftruncate(fileno(out), ftello(out)) == 0);
}

/* Truncates an existing file only after the export, so that a mistyped DIR leaves it intact. */
static bool export_to_file(const char *path, const struct trace_input *input, int format)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool is_new_file = fd >= 0;
    if (!is_new_file && errno == EEXIST)
        fd = open(path, O_WRONLY | O_CLOEXEC);
    FILE *out = fd >= 0 ? fdopen(fd, "w") : nullptr;
    if (!out)
        return log_error("cannot write %s: %s.", path, g_strerror(errno));
    bool is_read = export_to_stream(out, input, format);
    bool is_written = fflush(out) == 0 && !ferror(out) &&
                      ((!is_read && ftello(out) <= 0) || truncate_at_offset(out));
    if (fclose(out) != 0 || !is_written)
        is_written = log_error("cannot write %s: %s.", path, g_strerror(errno));
    if (is_new_file && !(is_read && is_written))
        unlink(path);
    return is_read && is_written;
}

static int export_to_path(const char *path, const struct trace_input *input, int format)
{
    if (!g_str_equal(path, "-"))
        return export_to_file(path, input, format) ? 0 : EXIT_BAD_INPUT;
    if (isatty(STDOUT_FILENO))
        progress_disable();
    bool is_read = export_to_stream(stdout, input, format);
    return options_flush_stdout() == 0 && is_read ? 0 : EXIT_BAD_INPUT;
}

static const char *infer_format_name(const char *path)
{
    if (g_str_has_suffix(path, ".json"))
        return "perfetto";
    return g_str_has_suffix(path, ".html") ? "html" : nullptr;
}

int cmd_export(char **argv)
{
    g_autofree char *format_name = nullptr;
    g_autofree char *output_path = nullptr;
    const GOptionEntry entries[] = {
        STRING_OPTION("format", &format_name, FORMAT_CHOICES,
                      "Output format (default: from FILE's .json or .html suffix)"),
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path,
         "Write to FILE, or to standard output if FILE is -", "FILE"},
        G_OPTION_ENTRY_NULL};
    struct trace_input input;
    int format = 0;
    bool is_valid = options_parse_input(&usage, argv, entries, &input);
    const char *effective_format =
        format_name || !output_path ? format_name : infer_format_name(output_path);
    if (is_valid && effective_format &&
        !options_parse_choice("--format", effective_format, FORMAT_CHOICES, &format))
        is_valid = false;
    else if (is_valid && !(output_path && effective_format))
        is_valid = log_error("export needs --format and --output, as in `blastrace export --format "
                             "html -o report.html`.");
    int status =
        is_valid && output_path ? export_to_path(output_path, &input, format) : EXIT_BAD_INPUT;
    options_clear_input(&input);
    return status;
}
