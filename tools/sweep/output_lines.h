/* Stores a process's output as a set of lines, compared without times, paths and numbers. */
#pragma once

#include <glib.h>
#include <pthread.h>

struct output_lines {
    pthread_mutex_t lock; /* not a GMutex, which TSan does not intercept */
    GHashTable *by_normalized_text;
    GPtrArray *items; /* of struct output_line, in order of first occurrence */
};

struct output_line {
    char *normalized_text;
    char *text;    /* the first occurrence */
    bool has_time; /* it contains a time unit, a weekday or a month */
};

struct output_lines *output_lines_new(void);
void output_lines_free(struct output_lines *lines);
/* Reads fd until end of file, and copies the data to forward_fd unless that is -1. Thread-safe. */
void output_lines_read(struct output_lines *lines, int fd, int forward_fd);
/* Returns the element of `lines` with the same normalized_text as `line`, or nullptr. */
const struct output_line *output_lines_find(const struct output_lines *lines,
                                            const struct output_line *line);
/* Returns the number of lines of `expected` that are not in `lines`. */
guint output_lines_count_missing(const struct output_lines *lines,
                                 const struct output_lines *expected);
