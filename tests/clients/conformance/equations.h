/* Macros and checks shared by the routine tables in blas.c and solver.c. */
#pragma once

#include "tests/clients/conformance/operands.h"

/* Defines a struct equation. The block after the macro is the body of its verify function. */
#define EQUATION(name, prepare)                                                                    \
    static void verify_##name(const struct test_case *test);                                       \
    static const struct equation name = {prepare, verify_##name};                                  \
    static void verify_##name([[maybe_unused]] const struct test_case *test)

#define ROUTINE(...) {.name = __VA_ARGS__}

/* Checks that q^H q = I. For a rectangular q, this means that its columns are orthonormal. */
static inline void expect_unitary(const char *label, struct matrix q)
{
    expect_matrix_near(label, matrix_multiply(matrix_apply_op('C', q), q),
                       matrix_make_identity(q.cols));
}
