/* Tests the shortening of C++ names, and glob matching against them. */
#include "tests/support/cmocka_support.h"
#include "tools/elf/demangle.h"

#include <glib.h>

TEST(demangle_omits_return_type_and_parameters)
{
    static const char *const cases[][2] = {
        {"solve.constprop.0", "solve"},
        {"_Z5solveid.cold", "solve"},
        {"_ZN12_GLOBAL__N_15solveEv", "(anonymous namespace)::solve"},
        {"_Z5solveIfEjT_", "solve<float>"},
        {"_Z5solveIfEPKcT_", "solve<float>"},
        {"_Z5solveIiEDTplfp_fp_ET_", "solve<int>"},
        {"_ZNK6MatrixmlERKS_", "Matrix::operator*"},
        {"_ZNK6MatrixltERKS_", "Matrix::operator<"},
        {"_ZNK6MatrixcvbEv", "Matrix::operator bool"},
        {"_ZlsIfER6MatrixS1_T_", "operator<< <float>"},
        {"_ZZNK6Solver4stepEiENKUlfE0_clEf", "Solver::step::{lambda#2}::operator()"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = cpp_name_demangle(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
}

TEST(glob_does_not_match_partial_word_or_template_argument)
{
    assert_true(cpp_name_matches("step", "a::Solver<b::Dense>::step"));
    assert_false(cpp_name_matches("tep", "a::Solver<b::Dense>::step"));
    assert_false(cpp_name_matches("Dense*", "a::Solver<b::Dense>::step"));
    assert_false(cpp_name_matches("Solver", "a::Solver<b::Dense>::step"));
}

RUN_TESTS(cmocka_unit_test(demangle_omits_return_type_and_parameters),
          cmocka_unit_test(glob_does_not_match_partial_word_or_template_argument))
