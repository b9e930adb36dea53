/* Builds and prints the lines of text that accompany a command's output. */
#pragma once

#include <stdio.h>

#include "tools/read/reader.h"

#define STANDIN_WARNING "The CPU stand-in replaced NVIDIA's libraries, so there is no GPU time."
#define UPPER_BOUND_WARNING                                                                        \
    "Times marked <= were measured with CUDA events. They are upper bounds, and for small calls "  \
    "can be 4 times too long."

/* Returns an empty array that owns its strings. */
GPtrArray *warnings_new(void);
/* Appends STANDIN_WARNING if uses_standin, then each of messages after "Warning: ". Every line
 * starts with prefix. */
void warnings_add_messages(GPtrArray *warnings, bool uses_standin, const GPtrArray *messages,
                           const char *prefix);
/* Appends result's recording intervals, then its warnings as warnings_add_messages() does. */
void warnings_add_from_result(GPtrArray *warnings, const struct read_result *result,
                              const char *prefix);
/* Prints a blank line and then each warning, or nothing if there is none. */
void warnings_print(const GPtrArray *warnings, FILE *out);
/* Writes each warning to stderr with log_message(). */
void warnings_log(const GPtrArray *warnings);
/* Writes the lines of warnings_add_from_result() to stderr, without "Warning: ". */
void warnings_log_result(const struct read_result *result);
bool result_has_warnings(const struct read_result *result);

/* Joins the distinct values of a string field of struct traced_process, as in "a, b, c, d and 2
 * more". The caller frees the string, which is empty if no process has a value. */
char *join_process_field(const struct read_result *result, size_t field_offset);
#define JOIN_PROCESS_FIELD(result, field)                                                          \
    join_process_field(result, offsetof(struct traced_process, field))
