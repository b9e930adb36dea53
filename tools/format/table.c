/* Prints text tables with libsmartcols, and CSV and JSON with Jansson. */
#include "tools/format/table.h"

#include <libsmartcols.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/format/values.h"

#define JSON_DUMP_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

struct text_table {
    struct libscols_table *scols;
    const struct table_column *columns;
    size_t column_count;
};

/* Three significant digits and no exponent. 1.0005 allows for rounding up to a power of 10. */
static void append_rate(GString *text, double rate)
{
    int decimal_count = rate > 0 ? 2 - (int)floor(log10(rate * 1.0005)) : 0;
    g_string_append_printf(text, "%.*f", CLAMP(decimal_count, 0, 6), rate);
}

void append_cell(GString *text, enum cell_format format, struct table_cell cell)
{
    static const char *const upper_bound_prefixes[] = {
        [CELL_COUNT] = "",    [CELL_DURATION] = "<=",      [CELL_DURATION_CHANGE] = "~",
        [CELL_PERCENT] = "~", [CELL_PERCENT_CHANGE] = "~", [CELL_RATE] = ">="};
    if (!isfinite(cell.value)) {
        g_string_append_c(text, '-');
        return;
    }
    if (cell.uses_upper_bound)
        g_string_append(text, upper_bound_prefixes[format]);
    switch (format) {
    case CELL_COUNT: {
        g_autofree char *digits = format_thousands(round_to_uint64(cell.value));
        g_string_append(text, digits);
        break;
    }
    case CELL_DURATION:
        append_duration(text, round_to_uint64(cell.value));
        break;
    case CELL_DURATION_CHANGE:
        g_string_append_c(text, cell.value <= -0.5 ? '-' : '+');
        append_duration(text, round_to_uint64(fabs(cell.value)));
        break;
    case CELL_PERCENT:
        g_string_append_printf(text, "%.1f%%", cell.value);
        break;
    case CELL_PERCENT_CHANGE:
        g_string_append_printf(text, "%+.1f%%", cell.value);
        break;
    case CELL_RATE:
        append_rate(text, cell.value);
        break;
    }
}

struct text_table *table_new(const struct table_column columns[], size_t column_count,
                             const char *label_title)
{
    struct text_table table = {scols_new_table(), columns, column_count};
    scols_table_set_column_separator(table.scols, "  ");
    scols_table_set_termforce(table.scols, SCOLS_TERMFORCE_NEVER);
    scols_table_enable_noencoding(table.scols, 1); /* the reader has sanitized every label */
    for (size_t i = 0; i < column_count; i++)
        scols_table_new_column(table.scols, columns[i].title, 0,
                               columns[i].is_hidden ? SCOLS_FL_HIDDEN : SCOLS_FL_RIGHT);
    scols_table_new_column(table.scols, label_title, 0, 0);
    return g_memdup2(&table, sizeof table);
}

void table_add_row(struct text_table *table, const struct table_cell cells[], const char *label)
{
    struct libscols_line *line = scols_table_new_line(table->scols, nullptr);
    g_autoptr(GString) text = g_string_new(nullptr);
    for (size_t i = 0; i < table->column_count; i++) {
        append_cell(g_string_truncate(text, 0), table->columns[i].format, cells[i]);
        scols_line_set_data(line, i, text->str);
    }
    scols_line_set_data(line, table->column_count, label);
}

size_t table_get_row_count(const struct text_table *table)
{
    return scols_table_get_nlines(table->scols);
}

void table_print_text(const struct text_table *table, FILE *out)
{
    scols_table_set_stream(table->scols, out);
    scols_print_table(table->scols);
}

void table_free(struct text_table *table)
{
    scols_unref_table(table->scols);
    g_free(table);
}

/* Serializes one row at a time: a tree of all rows could take more memory than the reader does. */
void table_print_json(const struct table_data *data, const json_t *extra_members, FILE *out)
{
    fputs("{\n  \"rows\": [", out);
    for (guint i = 0; i < data->rows->len; i++) {
        json_auto_t *object = data->row_to_json(data->rows->pdata[i], data->context);
        fputs(i > 0 ? ",\n    " : "\n    ", out);
        json_dumpf(object, out, JSON_DUMP_FLAGS);
    }
    char *members = json_dumps(extra_members, JSON_DUMP_FLAGS | JSON_INDENT(2));
    fprintf(out, "\n  ],%s\n", members + strlen("{"));
    free(members);
}

static void print_csv_field(const json_t *value, FILE *out)
{
    const char *text = json_string_value(value);
    if (!text) {
        if (!json_is_null(value))
            json_dumpf(value, out, JSON_DUMP_FLAGS);
        return;
    }
    g_autoptr(GString) field = g_string_new(text);
    char first_character = text[strspn(text, " ")];
    if (first_character && strchr("=+-@", first_character))
        g_string_prepend_c(field, '\''); /* or a spreadsheet would evaluate it as a formula */
    g_string_replace(field, "\"", "\"\"", 0);
    const char *quote = strpbrk(text, ",\";") ? "\"" : "";
    fprintf(out, "%s%s%s", quote, field->str, quote);
}

static void print_csv_line(const struct table_data *data, const void *row, json_t *extra_members,
                           bool is_header, FILE *out)
{
    json_auto_t *object = data->row_to_json(row, data->context);
    json_object_update(object, extra_members);
    const char *separator = "";
    for (void *member = json_object_iter(object); member;
         member = json_object_iter_next(object, member), separator = ",") {
        fputs(separator, out);
        if (is_header)
            fputs(json_object_iter_key(member), out);
        else
            print_csv_field(json_object_iter_value(member), out);
    }
    fputc('\n', out);
}

void table_print_csv(const struct table_data *data, const void *sample_row, json_t *extra_members,
                     FILE *out)
{
    print_csv_line(data, sample_row, extra_members, true, out);
    for (guint i = 0; i < data->rows->len; i++)
        print_csv_line(data, data->rows->pdata[i], extra_members, false, out);
}

json_t *count_to_json(bool is_known, uint64_t count)
{
    return is_known ? json_integer((json_int_t)count) : json_null();
}

json_t *real_to_json(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *strings_to_json(const GPtrArray *strings)
{
    json_t *array = json_array();
    for (guint i = 0; i < strings->len; i++)
        json_array_append_new(array, json_string(strings->pdata[i]));
    return array;
}
