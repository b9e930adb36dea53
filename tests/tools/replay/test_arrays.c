/* Tests the data that `blastrace replay` generates for operands. */
#include "tests/support/cmocka_support.h"
#include "tools/replay/embedded/arrays.h"

TEST(encode_scalar_matches_each_format_specification)
{
    assert_int_equal(encode_scalar(-1.5, SCALAR_DOUBLE), 0xbff8000000000000);
    assert_int_equal(encode_scalar(-1.5, SCALAR_FLOAT), 0xbfc00000);
    assert_int_equal(encode_scalar(-1.5, SCALAR_BFLOAT16), 0xbfc0);
    assert_int_equal(encode_scalar(-1.5, SCALAR_HALF), 0xbe00);
    assert_int_equal(encode_scalar(-1.5, SCALAR_E5M2), 0xbe);
    assert_int_equal(encode_scalar(-1.5, SCALAR_E4M3), 0xbc);
    assert_int_equal(encode_scalar(1, SCALAR_E8M0), 0x7f);
    assert_int_equal(encode_scalar(65504, SCALAR_HALF), 0x7bff);
    assert_int_equal(encode_scalar(INFINITY, SCALAR_HALF), 0x7c00);
    assert_int_equal(encode_scalar(-0.0, SCALAR_FLOAT), 0x80000000);
    assert_int_equal(encode_scalar(0x3p-24, SCALAR_HALF), 3);
    assert_int_equal((int32_t)encode_scalar(-7, SCALAR_INT32), -7);
}

TEST(random_fill_has_mean_0_and_variance_1)
{
    enum { COUNT = 100000 };
    float *values = (float *)generate_host_data(&(struct array){.scalar_type = SCALAR_FLOAT},
                                                FILL_RANDOM, COUNT);
    double sum = 0;
    double sum_of_squares = 0;
    for (int i = 0; i < COUNT; i++) {
        sum += values[i];
        sum_of_squares += values[i] * values[i];
    }
    free(values);
    /* Each tolerance is six standard errors. */
    assert_true(fabs(sum / COUNT) < 0.02);
    assert_true(fabs(sum_of_squares / COUNT - 1) < 0.025);
}

TEST(complex_ones_have_zero_imaginary_parts)
{
    double *ones = (double *)generate_host_data(
        &(struct array){.scalar_type = SCALAR_DOUBLE, .is_complex = true}, FILL_ONES, 2);
    assert_memory_equal(ones, ((double[]){1, 0, 1, 0}), 4 * sizeof *ones);
    free(ones);
}

RUN_TESTS(cmocka_unit_test(encode_scalar_matches_each_format_specification),
          cmocka_unit_test(random_fill_has_mean_0_and_variance_1),
          cmocka_unit_test(complex_ones_have_zero_imaginary_parts))
