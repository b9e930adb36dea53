/* Writes messages to stderr, and formats the text in them. */
#include "tools/common/message.h"

#include <inttypes.h>
#include <stdio.h>

G_GNUC_PRINTF(1, 0) static void log_message_va(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *sanitized = sanitize_text(text);
    fprintf(stderr, "blastrace: %s\n", sanitized);
}

void log_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_message_va(format, arguments);
    va_end(arguments);
}

bool log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_message_va(format, arguments);
    va_end(arguments);
    return false;
}

char *sanitize_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *sanitized = g_string_new(nullptr);
    for (const char *c = valid; *c; c = g_utf8_next_char(c))
        g_string_append_unichar(sanitized,
                                g_unichar_iscntrl(g_utf8_get_char(c)) ? '?' : g_utf8_get_char(c));
    return g_string_free(sanitized, FALSE);
}

char *format_thousands(uint64_t number)
{
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "%" PRIu64, number);
    for (gssize index = (gssize)text->len - 3; index > 0; index -= 3)
        g_string_insert_c(text, index, ',');
    return g_string_free(text, FALSE);
}

char *format_count(uint64_t count, const char *noun)
{
    g_autofree char *number = format_thousands(count);
    return g_strconcat(number, " ", noun, count == 1 ? "" : "s", nullptr);
}
