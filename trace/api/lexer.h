/*
 * Reads the tokens of selectors, rules and option values. Each lexer_read_* function advances
 * *cursor past the token and the whitespace after it, and returns false if there is no valid token.
 */
#pragma once

#include "trace/api/parse_error.h"

enum {
    MAX_LEXER_INPUT_LENGTH = 64 * 1024, /* of a selector or a list of rules */
    LEXER_WORD_SIZE = 128,
    LEXER_VALUE_SIZE = 1024,
};

const char *lexer_skip_spaces(const char *text);
/* Reads printable ASCII up to whitespace or one of delimiters. The word may be empty. */
bool lexer_read_word(const char **cursor, const char *delimiters, char word[LEXER_WORD_SIZE],
                     struct parse_error *error);
/* Reads a word, or a double-quoted string in which a backslash escapes the next character. */
bool lexer_read_value(const char **cursor, const char *delimiters, char value[LEXER_VALUE_SIZE],
                      struct parse_error *error);
/* Uses strtold's syntax in the C locale, whatever the program's locale. */
bool lexer_read_number(const char **cursor, long double *number);
/*
 * Reads a duration such as 1.5s or 200 ms. A number without a unit is multiplied by
 * default_unit_ns, and is invalid if that is 0.
 */
bool lexer_read_duration(const char **cursor, long double default_unit_ns,
                         long double *duration_ns);
