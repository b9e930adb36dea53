/* Prints the result of one check of `blastrace doctor`. */
#include <stdio.h>

#include "tools/common/color.h"
#include "tools/common/message.h"
#include "tools/doctor/doctor.h"

int doctor_print_result(enum doctor_result result, const char *format, ...)
{
    static const char *const labels[] = {"ok", "note", "PROBLEM"};
    static const enum color colors[] = {COLOR_SUCCESS, COLOR_WARNING, COLOR_ERROR};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *sanitized = sanitize_text(text);
    printf("%s%-8s%s %s\n", color_get_escape(colors[result]), labels[result],
           color_get_escape(COLOR_RESET), sanitized);
    fflush(stdout); /* the test recording forks, and writes to stderr between results */
    return result == DOCTOR_PROBLEM;
}
