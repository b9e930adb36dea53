/* The text table printer. */
#include <math.h>
#include <stdlib.h>

#include "tests/support/cmocka_support.h"
#include "tools/format/table.h"

static void assert_cell(enum cell_format format, double value, bool uses_upper_bound,
                        const char *expected)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    append_cell(text, format, (struct table_cell){value, uses_upper_bound});
    assert_string_equal(text->str, expected);
}

static void assert_table(const struct text_table *table, const char *expected)
{
    char *text = nullptr;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    table_print_text(table, out);
    fclose(out);
    assert_string_equal(text, expected);
    free(text);
}

TEST(each_format_marks_values_derived_from_upper_bounds)
{
    assert_cell(CELL_COUNT, 1303, true, "1,303");
    assert_cell(CELL_DURATION, 3150, true, "<=3.15 us");
    assert_cell(CELL_DURATION_CHANGE, -3150, true, "~-3.15 us");
    assert_cell(CELL_PERCENT, 12.5, true, "~12.5%");
    assert_cell(CELL_PERCENT_CHANGE, 12.5, true, "~+12.5%");
    assert_cell(CELL_RATE, 48.2, true, ">=48.2");
}

TEST(non_finite_value_prints_as_unmarked_dash)
{
    assert_cell(CELL_DURATION, NAN, true, "-");
    assert_cell(CELL_RATE, INFINITY, false, "-");
}

TEST(rates_have_three_significant_digits_and_no_exponent)
{
    assert_cell(CELL_RATE, 0.000415, false, "0.000415");
    assert_cell(CELL_RATE, 9.999, false, "10.0");
    assert_cell(CELL_RATE, 1684.2, false, "1684");
}

TEST(table_aligns_visible_columns_and_omits_hidden_ones)
{
    static const struct table_column columns[] = {
        CALLS_COLUMN, {.title = "TIME", .format = CELL_DURATION, .is_hidden = true}, TFLOPS_COLUMN};
    struct text_table *table = table_new(columns, G_N_ELEMENTS(columns), "NAME");
    assert_table(table, "");
    table_add_row(table, (struct table_cell[]){{7, false}, {1, false}, {NAN, false}}, "a");
    table_add_row(table, (struct table_cell[]){{100000, false}, {1, false}, {2, true}}, "b");
    assert_table(table, "  CALLS  TFLOP/s  NAME\n"
                        "      7        -  a\n"
                        "100,000   >=2.00  b\n");
    table_free(table);
}

RUN_TESTS(cmocka_unit_test(each_format_marks_values_derived_from_upper_bounds),
          cmocka_unit_test(non_finite_value_prints_as_unmarked_dash),
          cmocka_unit_test(rates_have_three_significant_digits_and_no_exponent),
          cmocka_unit_test(table_aligns_visible_columns_and_omits_hidden_ones))
