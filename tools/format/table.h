/* Prints rows as an aligned text table, as CSV or as JSON. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* Each comment shows an exact value, then a value that derives from an upper bound. */
enum cell_format {
    CELL_COUNT,           /* "1,303" */
    CELL_DURATION,        /* "3.15 us", "<=3.15 us" */
    CELL_DURATION_CHANGE, /* "+3.15 us", "~+3.15 us" */
    CELL_PERCENT,         /* "12.5%", "~12.5%" */
    CELL_PERCENT_CHANGE,  /* "+12.5%", "~+12.5%" */
    CELL_RATE,            /* "48.2", ">=48.2" */
};

struct table_cell {
    double value;          /* a duration is in ns; NaN or infinity prints as "-" */
    bool uses_upper_bound; /* value derives from a time that is only an upper bound */
};

struct table_column {
    const char *title;
    enum cell_format format;
    bool is_hidden;
};

/* Initializers for the columns that several commands print. */
#define CALLS_COLUMN {.title = "CALLS", .format = CELL_COUNT}
#define CHANGE_COLUMN {.title = "CHANGE", .format = CELL_PERCENT_CHANGE}
#define TFLOPS_COLUMN {.title = "TFLOP/s", .format = CELL_RATE}

/* The row count at which callers summarize the remainder: libsmartcols needs 1 KB per row. */
enum { MAX_TABLE_ROWS = 2000 };

void append_cell(GString *text, enum cell_format format, struct table_cell cell);

/* Right-aligned numeric columns, followed by one label column of unlimited width. */
struct text_table;

/* columns must outlive the table. */
struct text_table *table_new(const struct table_column columns[], size_t column_count,
                             const char *label_title);
/* cells has one element per column, hidden or not. label must have no control characters. */
void table_add_row(struct text_table *table, const struct table_cell cells[], const char *label);
size_t table_get_row_count(const struct text_table *table);
/* Prints nothing, not even the titles, if the table has no rows. */
void table_print_text(const struct text_table *table, FILE *out);
void table_free(struct text_table *table);

/* Returns a new reference to a flat object, whose keys are also the CSV header. */
typedef json_t *table_row_to_json(const void *row, const void *context);

/* The rows of a CSV or JSON document. */
struct table_data {
    const GPtrArray *rows;
    table_row_to_json *row_to_json;
    const void *context;
};

/* Prints an object with "rows", followed by extra_members, which must not be empty. */
void table_print_json(const struct table_data *data, const json_t *extra_members, FILE *out);
/* Appends extra_members to every line. sample_row only supplies the header's keys. */
void table_print_csv(const struct table_data *data, const void *sample_row, json_t *extra_members,
                     FILE *out);

/* Returns JSON null unless is_known. */
json_t *count_to_json(bool is_known, uint64_t count);
/* Returns JSON null for NaN and infinity. */
json_t *real_to_json(double number);
json_t *strings_to_json(const GPtrArray *strings);
