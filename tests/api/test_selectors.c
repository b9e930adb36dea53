/* Tests the parsing and matching of selectors. */
#include "tests/support/call_builder.h"
#include "tests/support/cmocka_support.h"
#include "trace/api/selector.h"

enum { FIELD_STATUS, FIELD_SITE, FIELD_GPU_NS, FIELD_COUNT };

static bool read_field(const void *subject, size_t schema_index, union value *value)
{
    const union value values[FIELD_COUNT] = {
        [FIELD_STATUS] = {.i = ((const struct call *)subject)->status},
        [FIELD_SITE] = {.string = "solve (a.c:4)"}};
    *value = values[schema_index];
    return schema_index != FIELD_GPU_NS;
}

static const struct selector_field schema_fields[] = {
    [FIELD_STATUS] = {.name = "status", .type = TYPE_INT32, .is_status = true},
    [FIELD_SITE] = {.name = "site", .type = TYPE_STRING},
    [FIELD_GPU_NS] = {.name = "gpu_ns", .type = TYPE_UINT64}};
static const struct field_schema after_call_schema = {true, schema_fields, FIELD_COUNT, read_field};

/* The call has returned status 7, which is CUBLAS_STATUS_INVALID_VALUE. */
static bool matches_call(const char *text, const char *function_name, const char *assignments)
{
    struct selector selector;
    struct parse_error error;
    struct call call = build_call(function_name, assignments);
    call.status = 7;
    if (!selector_parse(&selector, text, &after_call_schema, &error))
        fail_msg("'%s': %s", text, error.message);
    bool result = selector_matches(&selector, &call, &call);
    selector_clear(&selector);
    return result;
}

static void assert_parse_error(const char *text, long expected_column, const char *expected_message)
{
    struct selector selector;
    struct parse_error error = {};
    assert_false(selector_parse(&selector, text, FIELD_SCHEMA_BEFORE_CALL, &error));
    if (!strstr(error.message, expected_message))
        fail_msg("'%s': %s", text, error.message);
    assert_int_equal(error.position - text + 1, expected_column);
    selector_clear(&selector);
}

TEST(comparison_operators_match_c)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int iteration = 0; iteration < 100; iteration++) {
        int m = g_rand_int_range(random, -2, 3);
        int limit = g_rand_int_range(random, -2, 3);
        const char *const operators[] = {"=", "!=", "<", "<=", ">", ">="};
        const bool expected[] = {m == limit, m != limit, m<limit, m <= limit, m> limit, m >= limit};
        g_autofree char *text =
            g_strdup_printf("cublasSgemm( m %s %d )", operators[iteration % 6], limit);
        g_autofree char *values = g_strdup_printf("m=%d", m);
        assert_int_equal(matches_call(text, "cublasSgemm_v2", values), expected[iteration % 6]);
    }
}

TEST(numbers_are_compared_exactly_in_the_field_type)
{
    assert_true(matches_call("*(n>9007199254740992)", "cublasSaxpy_v2_64", "n=9007199254740993"));
    assert_true(matches_call("*(x=0x7f00)", "cublasSaxpy_v2", "x=32512"));
    assert_true(matches_call("*(alpha=0.1)", "cublasSgemm", "alpha=0.1"));
    assert_true(matches_call("*(alpha_value=nan)", "cublasDgemm_v2", "alpha_value=nan"));
    assert_false(matches_call("*(alpha_value<1)", "cublasDgemm_v2", "alpha_value=nan"));
}

TEST(every_label_spelling_matches_enum_and_character_arguments)
{
    static const char *const spellings[] = {"@matmul(transa=T)", "@matmul(TRANSA=t)",
                                            "@matmul(transa=\"cublas_op_t\")"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        assert_true(matches_call(spellings[i], "cublasSgemm_v2", "transa=1"));
        assert_true(matches_call(spellings[i], "cublasLtMatmul", "transa=1"));
        assert_true(matches_call(spellings[i], "cublasSgemm", "transa=116"));
        assert_false(matches_call(spellings[i], "cublasSgemm", "transa=78"));
        assert_false(matches_call(spellings[i], "cublasSgemm_v2", "transa=2"));
    }
    assert_true(matches_call("*(uplo=UPPER)", "cublasSsymv", "uplo=85"));
    assert_true(matches_call("*(uplo=U)", "cusolverDnSpotrf", "uplo=1"));
    assert_true(matches_call("*(Atype=R_16BF)", "cublasGemmEx", "Atype=14"));
}

TEST(every_matmul_has_m_n_and_k)
{
    struct selector all_matmuls;
    struct selector sized_matmuls;
    struct parse_error error;
    assert_true(selector_parse(&all_matmuls, "@matmul", FIELD_SCHEMA_BEFORE_CALL, &error));
    assert_true(
        selector_parse(&sized_matmuls, "@matmul(m>0,n>0,k>0)", FIELD_SCHEMA_BEFORE_CALL, &error));
    assert_memory_equal(&all_matmuls.may_match, &sized_matmuls.may_match,
                        sizeof all_matmuls.may_match);
    selector_clear(&sized_matmuls);
}

TEST(patterns_form_a_union_minus_negated_patterns)
{
    assert_true(matches_call("cublasSgemm(m=1),cublasSgemm(m=2)", "cublasSgemm_v2", "m=2"));
    assert_false(matches_call("cublasSgemm(m=2,n=1)", "cublasSgemm_v2", "m=2"));
    assert_false(matches_call("!*(m=2),@matmul", "cublasSgemm_v2", "m=2"));
    assert_true(matches_call("!*(m=2)", "cublasSgemm_v2", "m=3"));
    assert_true(matches_call("!*(m=0)", "cublasSaxpy_v2", "n=1"));
    assert_false(matches_call("*(m=0)", "cublasSaxpy_v2", "n=1"));
}

TEST(schema_fields_match_and_unknown_values_match_only_null)
{
    assert_true(matches_call("*(status=INVALID_VALUE)", "cublasSaxpy_v2", "n=1"));
    assert_false(matches_call("*(status=INVALID_VALUE)", "cusolverDnSpotrf", "n=1"));
    assert_true(matches_call("*(site=\"*(a.c:4)\")", "cublasSaxpy_v2", "n=1"));
    assert_true(matches_call("*(gpu_ns=null,site!=null)", "cublasSaxpy_v2", "n=1"));
    assert_false(
        matches_call("*(gpu_ns!=5),*(gpu_ns<5),*(alpha_value=0)", "cublasSaxpy_v2", "n=1"));
}

TEST(parse_errors_have_a_message_and_a_position)
{
    assert_parse_error("cublasSgemm(ldaa>1)", 13, "Did you mean lda?");
    assert_parse_error("cublasSaxpy(transa=T)", 13, "no matching function has 'transa'");
    assert_parse_error("cublasSgemm(alpha_value=1)", 13, "only after the call");
    assert_parse_error("cublasSgemm(beta=0)", 13, "only after the call");
    assert_parse_error("cublasSdot(result<1)", 12, "only after the call");
    assert_parse_error("cublasSgemm(m~1)", 13, "no matching function");
    assert_parse_error("cublasSgemm(m 1)", 15, "expected =");
    assert_parse_error("cublasSgemm(m=big)", 15, "expected a number");
    assert_parse_error("cublasSgemm(m=1,5)", 17, "no matching function has '5'");
    assert_parse_error("cublasSgemm(m=)", 15, "expected a number");
    assert_parse_error("cublasGemmEx(Atype=R_16B)", 20, "of Atype. Did you mean R_16BF?");
    assert_parse_error("cublasSgemm(m<null)", 15, "null can only be compared with = or !=");
    assert_parse_error("cublasSgemm(m=1", 16, "expected ',' or ')'");
    assert_parse_error("cublasSgemm()", 13, "expected a condition");
    assert_parse_error("cublasSgemm(transa=\"T)", 20, "no closing quote");
}

RUN_TESTS(cmocka_unit_test(comparison_operators_match_c),
          cmocka_unit_test(numbers_are_compared_exactly_in_the_field_type),
          cmocka_unit_test(every_label_spelling_matches_enum_and_character_arguments),
          cmocka_unit_test(every_matmul_has_m_n_and_k),
          cmocka_unit_test(patterns_form_a_union_minus_negated_patterns),
          cmocka_unit_test(schema_fields_match_and_unknown_values_match_only_null),
          cmocka_unit_test(parse_errors_have_a_message_and_a_position))
