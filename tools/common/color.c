/* ANSI color escape sequences for stdout. */
#include "tools/common/color.h"

#include <glib.h>
#include <unistd.h>

const char *color_get_escape(enum color color)
{
    static const char *const escapes[] = {"\033[0m", "\033[32m", "\033[33m", "\033[31m"};
    static int is_enabled = -1;
    if (is_enabled < 0) {
        const char *no_color = g_getenv("NO_COLOR");
        is_enabled = isatty(STDOUT_FILENO) && !(no_color && *no_color) &&
                     g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    }
    return is_enabled ? escapes[color] : "";
}
