/* Reads words, quoted strings, numbers and durations. */
#include "trace/api/lexer.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

const char *lexer_skip_spaces(const char *text)
{
    return text + strspn(text, WHITESPACE_CHARACTERS);
}

bool lexer_read_word(const char **cursor, const char *delimiters, char word[LEXER_WORD_SIZE],
                     struct parse_error *error)
{
    const char *start = lexer_skip_spaces(*cursor);
    size_t length = 0;
    for (; start[length] && !strchr(delimiters, start[length]) &&
           !strchr(WHITESPACE_CHARACTERS, start[length]);
         length++) {
        if (length == LEXER_WORD_SIZE - 1)
            return parse_error_set(error, start, "the word is longer than the limit of %d bytes.",
                                   LEXER_WORD_SIZE - 1);
        if (start[length] < ' ' || start[length] > '~')
            return parse_error_set(error, start + length, "byte 0x%02x is not printable ASCII.",
                                   (unsigned char)start[length]);
    }
    memcpy(word, start, length);
    word[length] = '\0';
    *cursor = lexer_skip_spaces(start + length);
    return true;
}

bool lexer_read_value(const char **cursor, const char *delimiters, char value[LEXER_VALUE_SIZE],
                      struct parse_error *error)
{
    const char *start = lexer_skip_spaces(*cursor);
    if (*start != '"')
        return lexer_read_word(cursor, delimiters, value, error);
    size_t length = 0;
    const char *next = start + 1;
    for (; *next != '"'; next++) {
        next += *next == '\\';
        if (!*next)
            return parse_error_set(error, start, "the string has no closing quote.");
        if (length == LEXER_VALUE_SIZE - 1)
            return parse_error_set(error, start,
                                   "the value is longer than the limit of 1,023 bytes.");
        value[length++] = *next;
    }
    value[length] = '\0';
    *cursor = lexer_skip_spaces(next + 1);
    return true;
}

bool lexer_read_number(const char **cursor, long double *number)
{
    char *end = nullptr;
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
    *number = strtold_l(*cursor, &end, c_locale);
    freelocale(c_locale);
    bool is_number = end != *cursor;
    *cursor = lexer_skip_spaces(end);
    return is_number;
}

bool lexer_read_duration(const char **cursor, long double default_unit_ns, long double *duration_ns)
{
    static const struct {
        char name[4];
        double ns;
    } units[] = {{"ns", 1},  {"us", 1e3},   {"\xc2\xb5s", 1e3}, {"ms", 1e6},
                 {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}};
    if (!lexer_read_number(cursor, duration_ns))
        return false;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        size_t length = strlen(units[i].name);
        if (strncasecmp(*cursor, units[i].name, length) == 0) {
            *cursor = lexer_skip_spaces(*cursor + length);
            *duration_ns *= units[i].ns;
            return true;
        }
    }
    *duration_ns *= default_unit_ns;
    return default_unit_ns > 0;
}
