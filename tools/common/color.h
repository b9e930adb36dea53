/* ANSI color escape sequences for stdout. */
#pragma once

enum color { COLOR_RESET, COLOR_SUCCESS, COLOR_WARNING, COLOR_ERROR };

/* Returns "" if stdout is not a terminal, NO_COLOR is set, or TERM is "dumb". */
const char *color_get_escape(enum color color);
