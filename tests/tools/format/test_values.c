/* The formatting of durations, floating-point values and untrusted text. */
#include "tests/support/cmocka_support.h"
#include "tools/common/message.h"
#include "tools/format/values.h"

static void assert_duration(uint64_t duration_ns, const char *expected)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    append_duration(text, duration_ns);
    assert_string_equal(text->str, expected);
}

TEST(durations_have_three_significant_digits)
{
    assert_duration(0, "0 ns");
    assert_duration(999, "999 ns");
    assert_duration(1000, "1.00 us");
    assert_duration(3154, "3.15 us");
    assert_duration(9996, "10.0 us");
    assert_duration(999499, "999 us");
    assert_duration(999500, "1.00 ms");
    assert_duration(61250000000, "61.3 s");
    assert_duration(259200000000000, "259200 s");
}

TEST(floating_point_values_round_trip)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int iteration = 0; iteration < 20000; iteration++) {
        union value value = {.u = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random)};
        append_real(g_string_truncate(text, 0), TYPE_DOUBLE, value);
        assert_true(strtod(text->str, nullptr) == value.f64 || g_str_equal(text->str, "nan"));
        append_real(g_string_truncate(text, 0), TYPE_FLOAT, value);
        assert_true(strtof(text->str, nullptr) == value.f32 || g_str_equal(text->str, "nan"));
    }
    append_real(g_string_truncate(text, 0), TYPE_FLOAT, (union value){.f32 = 0.1F});
    assert_string_equal(text->str, "0.1");
}

TEST(sanitize_text_replaces_control_characters)
{
    g_autofree char *sanitized = sanitize_text("a\x1b[2J\nb\xff\xc2\x9b");
    assert_string_equal(sanitized, "a?[2J?b\xef\xbf\xbd?");
}

RUN_TESTS(cmocka_unit_test(durations_have_three_significant_digits),
          cmocka_unit_test(floating_point_values_round_trip),
          cmocka_unit_test(sanitize_text_replaces_control_characters))
