/* Tests the rule parser and the evaluation of when=. */
#include <glib.h>
#include <string.h>

#include "inject/rule_parser.h"
#include "tests/support/cmocka_support.h"

static struct fault_rule parse_single_rule(const char *text)
{
    struct rule_list rules = {};
    struct parse_error error = {};
    if (!rule_list_parse(&rules, text, &error))
        fail_msg("'%s': %s", text, error.message);
    assert_int_equal(rules.count, 1);
    struct fault_rule rule = rules.items[0];
    rule.text = rule.site = nullptr;
    rule.selector.patterns = nullptr;
    rule_list_clear(&rules);
    return rule;
}

static void assert_rejected(const char *text, long column, const char *message)
{
    struct rule_list rules = {};
    struct parse_error error = {};
    assert_false(rule_list_parse(&rules, text, &error));
    if (!strstr(error.message, message))
        fail_msg("'%.80s': %s", text, error.message);
    assert_int_equal(error.position ? error.position - text + 1 : 0, column);
    rule_list_clear(&rules);
}

TEST(parser_ignores_whitespace_and_case)
{
    struct fault_rule canonical =
        parse_single_rule("cublasSgemm,@solver:when=3+10:error=ALLOC_FAILED");
    struct fault_rule respelled =
        parse_single_rule(" CUBLASSGEMM , @Solver :WHEN = 3 + 10\t: Error=alloc_failed ;\r\n");
    assert_memory_equal(&canonical, &respelled, sizeof canonical);
    canonical = parse_single_rule(
        "@solver(n>=4):prob=0.5:seed=7:rank=2:site=f:info=-3:poison=inf:delay=1.5ms");
    respelled = parse_single_rule(
        "@solver ( N >= 4 ) : prob = 50 % : seed = 7 : rank = 2 : site = \" f \" : "
        "info = -3 : poison = INF : delay = 1500 US\n");
    assert_memory_equal(&canonical, &respelled, sizeof canonical);
    assert_int_equal(canonical.delay_ns, 1500000);
    assert_false(canonical.fails_call);
}

TEST(status_name_resolves_per_library)
{
    struct fault_rule rule = parse_single_rule("*:error=INTERNAL_ERROR");
    assert_int_equal(rule_get_status(&rule, api_find_function("cublasSgemm_v2")), 14);
    assert_int_equal(rule_get_status(&rule, api_find_function("cusolverDnSpotrf")), 7);
}

TEST(glob_excludes_functions_without_the_status)
{
    struct fault_rule rule = parse_single_rule("*:error=ZERO_PIVOT");
    assert_true(function_set_contains(&rule.selector.may_match, API_cusolverDnSpotrf));
    assert_false(function_set_contains(&rule.selector.may_match, API_cublasSgemm_v2));
}

TEST(parse_error_has_message_and_column)
{
    assert_rejected("cublasSgem:when=3", 1, "Did you mean cublasSgemm?");
    assert_rejected("cublasSgemm:when=0", 18, "call number of at least 1");
    assert_rejected("cublasSgemm:when=-1", 18, "call number of at least 1");
    assert_rejected("cublasSgemm:when=99999999999999999999", 18, "call number of at least 1");
    assert_rejected("cublasSgemm:when=5..3", 21, "ends before it starts");
    assert_rejected("cublasSgemm:when=3+0", 20, "call number of at least 1");
    assert_rejected("cublasSgemm:when=3x", 19, "expected ':'");
    assert_rejected("cublasSgemm when=3", 13, "expected ':'");
    assert_rejected("cublasSgemm:when", 17, "expected '='");
    assert_rejected("cublasSgemm:wen=3", 13, "unknown key 'wen'");
    assert_rejected("cublasSgemm:when=1:when=2", 20, "given twice");
    assert_rejected("cublasSgemm:error=ALOC_FAILED", 19, "Did you mean ALLOC_FAILED?");
    assert_rejected("cublasSgemm:error=SUCCESS", 19, "not a failure");
    assert_rejected("cublasSgemm:error=ZERO_PIVOT", 1, "cuBLAS does not have that status");
    assert_rejected("cusolverDnSpotrf:error=CUBLAS_STATUS_ALLOC_FAILED", 1,
                    "cuSOLVER does not have");
    assert_rejected("cublasGetStatusName", 1, "reports no status");
    assert_rejected("cublasSbdmm", 1, "no public prototype");
    assert_rejected("cublasSgemm;:when=1", 13, "is missing");
    assert_rejected("cublasSgemm\xc2\xa0:when=1", 12, "not printable ASCII");
    assert_rejected("cublasSgemm:prob=0,5", 18, "prob= must be greater than 0");
    assert_rejected("cublasSgemm:prob=nan", 18, "prob= must be greater than 0");
    assert_rejected("cublasSgemm:seed=1", 13, "without prob=");
    assert_rejected("cublasSgemm:rank=1.5", 18, "rank= must be a non-negative integer");
    assert_rejected("cublasSgemm:site=a.c:4", 18, "in double quotes");
    assert_rejected("cublasSgemm:sticky=2", 20, "1 or 0");
    assert_rejected("cublasSgemm:info=1", 1,
                    "cublasSgemm does not support this fault, because it has no devInfo");
    assert_rejected("cusolverDnSpotrf:info=0", 23, "non-zero integer");
    assert_rejected("cublasSgemm:poison=zero", 20, "nan or inf, not 'zero'");
    assert_rejected("cublasIsamax:poison=nan", 1, "no result of a known floating-point type");
    assert_rejected("cublasSgemm:delay=50", 19, "with a unit");
    g_autofree char *oversized_text = g_strnfill(MAX_LEXER_INPUT_LENGTH + 1, ' ');
    assert_rejected(oversized_text, 0, "64 KiB");
}

TEST(when_range_and_step_select_expected_calls)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        int first = g_rand_int_range(random, 1, 20);
        int last = first + g_rand_int_range(random, 0, 40);
        int step = g_rand_int_range(random, 1, 8);
        g_autofree char *text = g_strdup_printf("cublasInit:when=%d..%d+%d", first, last, step);
        struct fault_rule rule = parse_single_rule(text);
        for (int call = 1, next = first; call < 80; call++) {
            assert_int_equal(rule_fires_on_match(&rule, call), call == next && call <= last);
            next += call == next ? step : 0;
        }
    }
}

TEST(random_input_parses_or_reports_an_error)
{
    static const char *const tokens[] = {
        "cublasSgemm", "@matmul", "!",  ",", ":",  ";",     "when",  "error",  "=",
        "3",           "..",      "+",  " ", "*",  "[",     "(",     "\\",     "ALLOC_FAILED",
        "\xff",        ")",       "m",  "<", "\"", "site=", "prob=", "delay=", "ms",
        "(m>1)",       "info=",   "0x", "e9"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new(round % 2 ? "cublasInit:" : "");
        for (int count = g_rand_int_range(random, 1, 7); count > 0; count--)
            g_string_append(text, tokens[g_rand_int_range(random, 0, G_N_ELEMENTS(tokens))]);
        struct rule_list rules = {};
        struct parse_error error = {};
        if (rule_list_parse(&rules, text->str, &error)) {
            for (size_t i = 0; i < rules.count; i++)
                assert_int_equal(parse_single_rule(rules.items[i].text).first_match,
                                 rules.items[i].first_match);
        } else {
            assert_true(g_str_has_suffix(error.message, ".") ||
                        g_str_has_suffix(error.message, "?"));
            assert_in_range(error.position - text->str, 0, text->len);
        }
        rule_list_clear(&rules);
    }
}

RUN_TESTS(cmocka_unit_test(parser_ignores_whitespace_and_case),
          cmocka_unit_test(status_name_resolves_per_library),
          cmocka_unit_test(glob_excludes_functions_without_the_status),
          cmocka_unit_test(parse_error_has_message_and_column),
          cmocka_unit_test(when_range_and_step_select_expected_calls),
          cmocka_unit_test(random_input_parses_or_reports_an_error))
