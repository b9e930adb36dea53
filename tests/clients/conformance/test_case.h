/* A test case is one call of one function. Routine tables describe the cases to generate. */
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <string.h>

#include "tests/clients/conformance/matrix.h"
#include "tests/clients/conformance/runner.h"

/* Operand flags. */
enum {
    SYMMETRIC = 1 << 0,
    HERMITIAN = 1 << 1,
    TRIANGULAR = 1 << 2,
    BAND = 1 << 3,
    PACKED = 1 << 4,
    STRUCTURE_MASK = (1 << 5) - 1,
    DIAGONALLY_DOMINANT = 1 << 5, /* well conditioned, or positive definite */
    REAL = 1 << 6,
    INTEGER = 1 << 7,
    INDEX_TYPE = 1 << 8,  /* an integer as wide as the function's sizes */
    OUTPUT_TYPE = 1 << 9, /* has the output type of a mixed precision */
    SCALAR = 1 << 10,     /* in host or device memory, by the pointer mode */
    ON_HOST = 1 << 11,
    UNPADDED = 1 << 12, /* batch entries are contiguous */
};

/* Routine flags. A routine also carries the STRUCTURE_MASK flags of its main matrix. */
enum {
    API_V2 = 1 << 13,      /* NAME_v2 and NAME_v2_64 */
    API_LEGACY = 1 << 14,  /* NAME, with no handle */
    API_64 = 1 << 15,      /* NAME and NAME_64 */
    API_PLAIN = 1 << 16,   /* NAME */
    API_GENERIC = 1 << 17, /* cuSOLVER's generic API, cusolverDnX* */
    LEVEL1 = 1 << 18,      /* a negative size counts as 0, and any stride is valid */
    TALL = 1 << 19,        /* requires m >= n */
    CONJUGATES = 1 << 20,
    REAL_ALPHA = 1 << 21,
    REAL_BETA = 1 << 22,
    REPORTS_SINGULAR = 1 << 23,  /* info > 0 for a singular or indefinite matrix */
    NO_NULL_CHECK = 1 << 24,     /* NVIDIA's library dereferences a null alpha or result */
    IGNORES_ZERO_BETA = 1 << 25, /* NVIDIA's library propagates a NaN in C when beta is 0 */
    ALLOWS_ZERO_INC = 1 << 26,   /* accepts an increment of 0 */
};

enum {
    INFO_SENTINEL = 77,  /* the value of info before the call */
    SINGULAR_COLUMN = 3, /* the 1-based column at which factorization fails if is_singular */
};

struct call_result {
    int status;
    int info, other_info; /* for batch index 0, and for the other indexes */
};

struct test_case;

struct equation {
    /* Both are called once for each batch index. */
    void (*prepare)(const struct test_case *);
    void (*verify)(const struct test_case *);
};

/*
 * One row of a routine table. In `parameters`, ldA, incx, strideA and typeA are attributes of the
 * operand that they name, and *A is a pointer array. The legacy API takes &alpha by value and
 * returns >result.
 */
struct routine {
    const char *name; /* ? is the precision's letter, and # the same in lower case */
    const char *precisions;
    unsigned flags;
    const char *parameters;
    const struct equation *equation;
    const char *buffer_size_parameters; /* nullptr if there is no _bufferSize function */
    /*
     * Expected results that differ from the default, as CASE:STATUS[:INFO[:OTHER_INFO]], or CASE:-
     * to skip a case. If STATUS is 0, INFO defaults to 0 and OTHER_INFO to INFO; otherwise both
     * default to INFO_SENTINEL.
     */
    const char *overrides, *buffer_size_overrides;
};

struct precision {
    char letter;
    cudaDataType input, output, scalar;
    cublasComputeType_t compute;
    double tolerance;
};

struct test_case {
    const struct routine *routine;
    const struct precision *precision;
    const char *symbol;
    bool is_legacy, is_64_bit, is_solver, is_buffer_size_query;
    int m, n, k, kl, ku, nrhs, batch_count, incx, incy;
    int trans, transb, uplo, side, diag, jobz, jobu, jobvt, econ; /* as LAPACK's letters */
    int variant;
    bool has_device_scalars, has_zero_beta, is_singular;
    /* The name of the parameter that receives invalid_value, or nullptr. */
    const char *invalid_parameter;
    long invalid_value;
    struct call_result expected;
    int batch_index;
};

/* An enumerated parameter, such as trans or uplo. Its values are LAPACK's letters. */
struct option {
    const char *name;
    size_t offset;
    const char *valid_letters;
    const char *encoding; /* the letters in the order of NVIDIA's enumeration */
};

void run_routine_cases(const struct routine *routines, size_t count, bool is_solver);

const struct option *find_option(const char *name);
int *find_size_field(struct test_case *test, const char *name);
/* Calls the function on the uploaded operands, and returns its status. */
int test_case_call(struct test_case *test);

static inline bool has_flag(const struct test_case *test, unsigned flag)
{
    return test->routine->flags & flag;
}

static inline bool is_invalid_parameter(const struct test_case *test, const char *parameter)
{
    return test->invalid_parameter && strcmp(test->invalid_parameter, parameter) == 0;
}

static inline int get_expected_info(const struct test_case *test)
{
    return test->batch_index == 0 ? test->expected.info : test->expected.other_info;
}
