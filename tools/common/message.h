/* The command's messages on stderr, and its exit statuses. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum {
    EXIT_BAD_INPUT = 2, /* from the commands that read a trace */
    EXIT_INTERNAL_ERROR = 125,
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
};

#define STANDIN_HINT "If no GPU is available, --standin emulates the libraries on the CPU."

/* Writes one sanitized line that starts with "blastrace: ". */
void log_message(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Like log_message(), and returns false, for `return log_error(...)`. */
bool log_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The caller frees the result of each function below. */

/* Replaces invalid UTF-8 and control characters, which a terminal would interpret. */
char *sanitize_text(const char *text);
/* Returns, for example, "1 call" or "1,303 calls". */
char *format_count(uint64_t count, const char *noun);
/* Returns, for example, "1,303". */
char *format_thousands(uint64_t number);
