/* Tests standin_implements_function against the stand-in's exports. */
#include "tests/support/cmocka_support.h"
#include "tools/elf/standin_exports.h"

static bool is_implemented(const char *name)
{
    return standin_implements_function(api_find_function(name));
}

TEST(test_generated_and_custom_functions_are_implemented)
{
    assert_true(is_implemented("cublasZher2k_v2_64"));
    assert_true(is_implemented("cublasAlloc"));
    assert_true(is_implemented("cusolverDnXgesvd_bufferSize"));
}

TEST(test_unsupported_stubs_are_not_implemented)
{
    assert_false(is_implemented("cublasLtMatmul"));
    assert_false(is_implemented("cublasXtSgemm"));
    assert_false(is_implemented("cusolverDnDsygvd"));
}

RUN_TESTS(cmocka_unit_test(test_generated_and_custom_functions_are_implemented),
          cmocka_unit_test(test_unsupported_stubs_are_not_implemented))
