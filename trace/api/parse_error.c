/* Formats parse errors, and ranks spelling suggestions by edit distance. */
#include "trace/api/parse_error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

bool parse_error_set(struct parse_error *error, const char *position, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->position = position;
    return false;
}

void parse_error_print(const struct parse_error *error, const char *input_name, const char *input)
{
    enum { MAX_EXCERPT_LENGTH = 200 };
    char excerpt[MAX_EXCERPT_LENGTH + 1];
    snprintf(excerpt, sizeof excerpt, "%s", input);
    for (char *c = excerpt; *c; c++)
        *c = iscntrl((unsigned char)*c) ? ' ' : *c;
    bool is_truncated = strnlen(input, MAX_EXCERPT_LENGTH + 1) > MAX_EXCERPT_LENGTH;

    char position[48] = "";
    if (error->position && error->position > input + strspn(input, WHITESPACE_CHARACTERS))
        snprintf(position, sizeof position, ", character %td", error->position - input + 1);
    fprintf(stderr, "blastrace: %s '%s%s'%s: %s\n", input_name, excerpt, is_truncated ? "..." : "",
            position, error->message);
}

/* Returns the case-insensitive Levenshtein distance. */
static size_t compute_edit_distance(const char *from, const char *to)
{
    size_t row[SUGGESTION_SIZE];
    size_t length = strnlen(to, SUGGESTION_SIZE - 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; from[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t substitution_cost = diagonal + (tolower(from[i]) != tolower(to[j - 1]));
            diagonal = row[j];
            row[j] = MIN(substitution_cost, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void suggestion_add_candidate(struct suggestion *suggestion, const char *candidate)
{
    const char *word = suggestion->word;
    size_t edit_count = compute_edit_distance(word, candidate);
    /* A tie goes to the candidate that starts with word. */
    size_t distance = 2 * edit_count + (strncasecmp(word, candidate, strlen(word)) != 0);
    bool is_close = edit_count <= MAX(2, strlen(candidate) / 3) ||
                    (strlen(word) > 3 && strcasestr(candidate, word));
    if (is_close && (!suggestion->best_match[0] || distance < suggestion->distance)) {
        snprintf(suggestion->best_match, sizeof suggestion->best_match, "%s", candidate);
        suggestion->distance = distance;
    }
}
