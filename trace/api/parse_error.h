/* Errors in selectors, rules and option values, and spelling suggestions for their messages. */
#pragma once

#include <stddef.h>

#define WHITESPACE_CHARACTERS " \t\r\n"

struct parse_error {
    const char *position; /* points into the input; nullptr if the error has no position */
    char message[512];
};

/* Always returns false, so that a parser can return the result. */
[[gnu::format(printf, 3, 4)]]
bool parse_error_set(struct parse_error *error, const char *position, const char *format, ...);
/* Writes "blastrace: INPUT_NAME 'INPUT'[, character N]: MESSAGE" to stderr. */
void parse_error_print(const struct parse_error *error, const char *input_name, const char *input);

enum { SUGGESTION_SIZE = 128 };

/* Finds the candidate with the smallest edit distance to a misspelled word. Initialize word. */
struct suggestion {
    const char *word;
    char best_match[SUGGESTION_SIZE]; /* empty if no candidate was close enough */
    size_t distance;
};

void suggestion_add_candidate(struct suggestion *suggestion, const char *candidate);
