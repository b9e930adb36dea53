/* The file utilities that log errors, and so need GLib. */
#include "tools/common/files.h"

#include <errno.h>
#include <stdio.h>

#include "tools/common/message.h"

bool file_write_text(const char *path, const char *text)
{
    FILE *out = fopen(path, "we");
    bool is_written = out && fputs(text, out) >= 0;
    return (out && fclose(out) == 0 && is_written) ||
           log_error("cannot write %s: %s.", path, g_strerror(errno));
}
