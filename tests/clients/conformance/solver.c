/* The equations of the LAPACK routines, and the functions that must satisfy each. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/clients/conformance/equations.h"

static bool has_parameter(const struct test_case *test, const char *parameter)
{
    return strstr(test->routine->parameters, parameter);
}

static int get_integer_element(struct matrix vector, int index)
{
    return (int)lround(creal(vector.at[index][0]));
}

/*
 * "info" is a device array with one element per batch index. "arg_status" is the single info
 * argument of a batched routine, which reports an invalid argument.
 */
static void prepare_info(const struct test_case *test)
{
    create_vector("info", 1, 1, INTEGER | UNPADDED)->at[0][0] = INFO_SENTINEL;
    if (has_parameter(test, "arg_status"))
        create_vector("arg_status", 1, 1, INTEGER | (test->is_solver ? 0 : ON_HOST))->at[0][0] =
            INFO_SENTINEL;
}

/* Checks the info arguments. Returns false if the matrix is singular, so there is no result. */
static bool expect_info(const struct test_case *test)
{
    if (has_parameter(test, "info"))
        expect_integer(test->batch_index ? "info at batch index > 0" : "info",
                       get_integer_element(read_output("info"), 0), get_expected_info(test));
    if (has_parameter(test, "arg_status") && test->batch_index == 0)
        expect_integer("arg_status", get_integer_element(read_output("arg_status"), 0), 0);
    return !test->is_singular;
}

static void prepare_potrf(const struct test_case *test)
{
    create_matrix("A", test->n, test->n, HERMITIAN | DIAGONALLY_DOMINANT)
        ->at[SINGULAR_COLUMN - 1][SINGULAR_COLUMN - 1] *= test->is_singular ? -1 : 1;
    prepare_info(test);
}

static struct matrix reconstruct_from_cholesky(const struct test_case *test, struct matrix stored)
{
    struct matrix factor = matrix_extract_triangle(test->uplo, stored);
    return matrix_multiply_on_side(test->uplo == 'L' ? 'L' : 'R', factor,
                                   matrix_apply_op('C', factor));
}

EQUATION(potrf, prepare_potrf)
{
    if (expect_info(test))
        expect_matrix_near("L L'", reconstruct_from_cholesky(test, read_output("A")),
                           get_input("A"));
    if (test->is_singular || has_parameter(test, "batch"))
        allow_writes("A");
}

static void prepare_cholesky(const struct test_case *test)
{
    create_matrix("A", test->n, test->n, HERMITIAN | DIAGONALLY_DOMINANT)
        ->at[SINGULAR_COLUMN - 1][SINGULAR_COLUMN - 1] *= !test->is_singular;
    create_matrix("B", test->n, test->nrhs, 0);
    prepare_info(test);
}

EQUATION(potrs, prepare_cholesky)
{
    expect_info(test);
    expect_matrix_near(
        "A X", matrix_multiply(reconstruct_from_cholesky(test, get_input("A")), read_output("B")),
        get_input("B"));
    if (has_parameter(test, "batch") &&
        test->n > 0) { /* potrsBatched overwrites the other triangle */
        expect_output("A", get_input("A"));
        EXPECT(operand_was_modified("A"), true);
        allow_writes("A");
    }
}

EQUATION(potri, prepare_cholesky)
{
    if (expect_info(test))
        expect_matrix_near(
            "A inv(A)",
            matrix_multiply(reconstruct_from_cholesky(test, get_input("A")), read_output("A")),
            matrix_make_identity(test->n));
    else
        EXPECT(isfinite(matrix_get_max_difference(read_output("A"), get_input("A"))), false);
    allow_writes("A");
}

static int get_row_count(const struct test_case *test)
{
    return has_parameter(test, "m n") ? test->m : test->n;
}

static void prepare_pivots(int count, int rows)
{
    struct matrix *pivots = create_vector("pivots", count, 1, INDEX_TYPE | UNPADDED);
    for (int i = 0; i < count; i++)
        pivots->at[i][0] = min_int(rows, i + 1 + (i + 2) % 3);
}

static void prepare_factorization_input(const struct test_case *test, unsigned flags)
{
    struct matrix *a = create_matrix("A", get_row_count(test), test->n, flags);
    for (int i = 0; test->is_singular && i < a->rows; i++)
        a->at[i][SINGULAR_COLUMN - 1] = 0;
    prepare_info(test);
}

/* Variant 1 passes a null pivot array, which disables pivoting. */
static void prepare_getrf(const struct test_case *test)
{
    prepare_factorization_input(test, test->variant == 1 ? DIAGONALLY_DOMINANT : 0);
    if (test->variant != 1)
        prepare_pivots(min_int(get_row_count(test), test->n), get_row_count(test));
}

static struct matrix reconstruct_from_lu(struct matrix lu, struct matrix pivots)
{
    int steps = min_int(lu.rows, lu.cols);
    struct matrix lower = matrix_resize(matrix_extract_triangle('L', lu), lu.rows, steps);
    for (int i = 0; i < steps; i++)
        lower.at[i][i] = 1;
    struct matrix a =
        matrix_multiply(lower, matrix_resize(matrix_extract_triangle('U', lu), steps, lu.cols));
    for (int i = pivots.rows - 1; i >= 0; i--) {
        bool is_in_range =
            get_integer_element(pivots, i) > i && get_integer_element(pivots, i) <= lu.rows;
        EXPECT(is_in_range, true);
        a = is_in_range ? matrix_swap_rows(a, i, get_integer_element(pivots, i) - 1) : a;
    }
    return a;
}

EQUATION(getrf, prepare_getrf)
{
    struct matrix pivots = operand_find("pivots") ? read_output("pivots") : matrix_make_identity(0);
    struct matrix lu = read_output("A");
    if (expect_info(test))
        expect_matrix_near("P L U", reconstruct_from_lu(lu, pivots), get_input("A"));
}

static void prepare_lu(const struct test_case *test)
{
    prepare_factorization_input(test, DIAGONALLY_DOMINANT);
    prepare_pivots(test->n, test->n);
    create_matrix("B", test->n, test->nrhs, 0);
    create_matrix("C", test->n, test->n, 0);
}

EQUATION(getrs, prepare_lu)
{
    struct matrix a = reconstruct_from_lu(get_input("A"), get_input("pivots"));
    expect_info(test);
    expect_matrix_near("op(A) X",
                       matrix_multiply(matrix_apply_op(test->trans, a), read_output("B")),
                       get_input("B"));
}

EQUATION(inverse, prepare_lu)
{
    struct matrix a = has_parameter(test, "pivots")
                          ? reconstruct_from_lu(get_input("A"), get_input("pivots"))
                          : get_input("A");
    struct matrix c = read_output("C");
    if (expect_info(test))
        expect_matrix_near("A inv(A)", matrix_multiply(a, c), matrix_make_identity(test->n));
}

static void prepare_laswp(const struct test_case *test)
{
    create_matrix("A", test->m, test->n, 0);
    prepare_pivots(test->m, test->m);
}

EQUATION(laswp, prepare_laswp)
{
    struct matrix a = get_input("A");
    for (int step = 1; step < test->m - 1; step++) {
        int row = test->incx > 0 ? step : test->m - 1 - step;
        a = matrix_swap_rows(a, row, get_integer_element(get_input("pivots"), row) - 1);
    }
    expect_output("A", a);
}

/* Returns v with v[row] = 1, zeros above it, and stored[i][column] for i > row. */
static struct matrix make_householder_vector(struct matrix stored, int row, int column)
{
    struct matrix v = {.rows = stored.rows, .cols = 1};
    for (int i = row; i < stored.rows; i++)
        v.at[i][0] = i == row ? 1 : stored.at[i][column];
    return v;
}

/* Returns the product of the Householder reflectors that start `shift` rows below the diagonal. */
static struct matrix multiply_reflectors(struct matrix stored, struct matrix tau, int shift)
{
    struct matrix q = matrix_make_identity(stored.rows);
    for (int j = 0; j < tau.rows && j + shift < stored.rows; j++) {
        struct matrix v = make_householder_vector(stored, j + shift, j);
        q = matrix_multiply(
            q,
            matrix_add(matrix_make_identity(q.rows),
                       matrix_scale(-tau.at[j][0], matrix_multiply(v, matrix_apply_op('C', v)))));
    }
    expect_unitary("Q", q);
    return q;
}

static void prepare_geqrf(const struct test_case *test)
{
    create_matrix("A", test->m, test->n, 0);
    create_vector("tau", min_int(test->m, test->n), 1, 0);
    prepare_info(test);
}

EQUATION(geqrf, prepare_geqrf)
{
    expect_info(test);
    expect_matrix_near("Q R",
                       matrix_multiply(multiply_reflectors(read_output("A"), read_output("tau"), 0),
                                       matrix_extract_triangle('U', read_output("A"))),
                       get_input("A"));
}

static void prepare_reflectors(const struct test_case *test, int rows, int cols)
{
    struct matrix *a = create_matrix("A", rows, cols, 0);
    struct matrix *tau = create_vector("tau", test->k, 1, 0);
    for (int j = 0; j < test->k; j++) {
        struct matrix v = make_householder_vector(*a, j, j);
        tau->at[j][0] = 2 / matrix_multiply(matrix_apply_op('C', v), v).at[0][0];
    }
    prepare_info(test);
}

static void prepare_orgqr(const struct test_case *test)
{
    prepare_reflectors(test, test->m, test->n);
}

EQUATION(orgqr, prepare_orgqr)
{
    expect_info(test);
    expect_output("A", matrix_resize(multiply_reflectors(get_input("A"), get_input("tau"), 0),
                                     test->m, test->n));
}

static void prepare_ormqr(const struct test_case *test)
{
    prepare_reflectors(test, test->side == 'L' ? test->m : test->n, test->k);
    create_matrix("C", test->m, test->n, 0);
}

EQUATION(ormqr, prepare_ormqr)
{
    struct matrix q = multiply_reflectors(get_input("A"), get_input("tau"), 0);
    expect_info(test);
    expect_output(
        "C", matrix_multiply_on_side(test->side, matrix_apply_op(test->trans, q), get_input("C")));
}

static void prepare_gels(const struct test_case *test)
{
    prepare_factorization_input(test, DIAGONALLY_DOMINANT);
    create_matrix("C", test->m, test->nrhs, 0);
}

EQUATION(gels, prepare_gels)
{
    struct matrix a = get_input("A");
    struct matrix x = matrix_resize(read_output("C"), test->n, test->nrhs);
    allow_writes("A");
    if (expect_info(test))
        expect_matrix_near("A' A X",
                           matrix_multiply(matrix_apply_op('C', a), matrix_multiply(a, x)),
                           matrix_multiply(matrix_apply_op('C', a), get_input("C")));
}

static void prepare_reduction(const struct test_case *test)
{
    create_matrix("A", get_row_count(test), test->n, test->routine->flags & STRUCTURE_MASK);
    create_vector("d", test->n, 1, REAL);
    create_vector("e", test->n, 1, REAL);
    create_vector("tau", test->n, 1, 0);
    create_vector("taup", test->n, 1, 0);
    prepare_info(test);
}

static struct matrix read_output_without_last(const char *name)
{
    struct matrix vector = read_output(name);
    return matrix_resize(vector, vector.rows - (vector.rows > 0), 1);
}

EQUATION(gebrd, prepare_reduction)
{
    struct matrix b =
        matrix_add(matrix_make_diagonal(read_output("d"), test->m, test->n, 0, 0),
                   matrix_make_diagonal(read_output_without_last("e"), test->m, test->n, 0, 1));
    struct matrix q = multiply_reflectors(read_output("A"), read_output("tau"), 0);
    struct matrix p =
        multiply_reflectors(matrix_apply_op('C', read_output("A")), read_output("taup"), 1);
    expect_info(test);
    expect_matrix_near("Q B P'", matrix_multiply(q, matrix_multiply(b, matrix_apply_op('C', p))),
                       get_input("A"));
}

/* The upper form of a symmetric factorization is the lower form with all indexes reversed. */
static struct matrix convert_to_lower(const struct test_case *test, struct matrix a)
{
    struct matrix result = a;
    FOR_EACH_ELEMENT(i, j, a)
        result.at[i][j] = test->uplo == 'L' ? a.at[i][j] : a.at[a.rows - 1 - i][a.cols - 1 - j];
    return result;
}

EQUATION(sytrd, prepare_reduction)
{
    struct matrix subdiagonal = matrix_make_diagonal(
        convert_to_lower(test, read_output_without_last("e")), test->n, test->n, 1, 0);
    struct matrix tridiagonal =
        matrix_make_diagonal(convert_to_lower(test, read_output("d")), test->n, test->n, 0, 0);
    tridiagonal =
        matrix_add(tridiagonal, matrix_add(subdiagonal, matrix_apply_op('T', subdiagonal)));
    struct matrix q =
        multiply_reflectors(convert_to_lower(test, read_output("A")),
                            convert_to_lower(test, read_output_without_last("tau")), 1);
    expect_info(test);
    expect_matrix_near("Q T Q'",
                       matrix_multiply(q, matrix_multiply(tridiagonal, matrix_apply_op('C', q))),
                       convert_to_lower(test, get_input("A")));
    allow_writes("A");
}

static void prepare_sytrf(const struct test_case *test)
{
    struct matrix *a = create_matrix("A", test->n, test->n,
                                     SYMMETRIC | (test->is_singular ? DIAGONALLY_DOMINANT : 0));
    for (int i = 0; i < test->n; i++) {
        a->at[i][i] *= test->variant % 2 ? 0 : 1; /* a zero diagonal forces 2x2 pivot blocks */
        if (test->is_singular)
            a->at[i][SINGULAR_COLUMN - 1] = a->at[SINGULAR_COLUMN - 1][i] = 0;
    }
    prepare_pivots(test->n, test->n);
    prepare_info(test);
}

EQUATION(sytrf, prepare_sytrf)
{
    struct matrix stored = convert_to_lower(test, read_output("A"));
    struct matrix pivots = convert_to_lower(test, read_output("pivots"));
    struct matrix l = matrix_make_identity(test->n);
    struct matrix d = matrix_scale(0, l);
    for (int k = 0, width = 1; k < test->n; k += width) {
        int pivot = get_integer_element(pivots, k);
        width = pivot < 0 && k + 1 < test->n ? 2 : 1;
        int row = test->uplo == 'L' ? abs(pivot) - 1 : test->n - abs(pivot);
        struct matrix step = matrix_make_identity(test->n);
        for (int j = k; j < k + width; j++)
            for (int i = k; i < test->n; i++)
                (i < k + width ? &d : &step)->at[i][j] = stored.at[i][j];
        l = matrix_multiply(
            l, matrix_swap_rows(step, k + width - 1, row >= 0 && row < test->n ? row : 0));
    }
    if (expect_info(test))
        expect_matrix_near("L D L'",
                           matrix_multiply(l, matrix_multiply(d, matrix_apply_op('T', l))),
                           convert_to_lower(test, get_input("A")));
    allow_writes("A");
}

/* Needs no eigenvectors: trace(A^p) for p = 1..n determines the eigenvalues. */
static void expect_eigenvalues(struct matrix a, struct matrix values)
{
    struct matrix d = matrix_make_diagonal(values, values.rows, values.rows, 0, 0);
    double scale = 1 / (1 + matrix_get_max_difference(d, matrix_scale(0, d)));
    struct matrix powers[] = {matrix_make_identity(a.rows), matrix_make_identity(d.rows)};
    for (int exponent = 1; exponent <= values.rows; exponent++) {
        complex_double traces[2] = {};
        for (int matrix_index = 0; matrix_index < 2; matrix_index++) {
            powers[matrix_index] =
                matrix_multiply(powers[matrix_index], matrix_scale(scale, matrix_index ? d : a));
            for (int i = 0; i < powers[matrix_index].rows; i++)
                traces[matrix_index] += powers[matrix_index].at[i][i];
        }
        expect_matrix_near("trace(A^p)", matrix_from_scalar(traces[1]),
                           matrix_from_scalar(traces[0]));
    }
}

static void expect_eigenvectors(struct matrix a, struct matrix vectors, struct matrix values)
{
    expect_unitary("eigenvectors", vectors);
    expect_matrix_near("V' A V",
                       matrix_multiply(matrix_apply_op('C', vectors), matrix_multiply(a, vectors)),
                       matrix_make_diagonal(values, vectors.cols, vectors.cols, 0, 0));
}

static void expect_sorted(struct matrix values, double direction)
{
    for (int i = 1; i < values.rows; i++)
        EXPECT(direction * creal(values.at[i][0] - values.at[i - 1][0]) >= 0, true);
}

static void prepare_syevd(const struct test_case *test)
{
    struct matrix *a = create_matrix("A", test->n, test->n, UNPADDED);
    *a = matrix_add(*a, matrix_apply_op('C', *a));
    FOR_EACH_ELEMENT(i, j, *a) /* the other triangle must not be read */
        a->at[i][j] = (test->uplo == 'L' ? i < j : i > j) ? 64 : a->at[i][j];
    create_vector("W", test->n, 1, REAL | UNPADDED);
    prepare_info(test);
}

EQUATION(syevd, prepare_syevd)
{
    struct matrix a = matrix_extract_triangle(test->uplo, get_input("A"));
    a = matrix_add(a, matrix_apply_op('C', a));
    for (int i = 0; i < test->n; i++)
        a.at[i][i] /= 2;
    expect_info(test);
    expect_sorted(read_output("W"), 1);
    expect_eigenvalues(a, read_output("W"));
    if (test->jobz == 'V')
        expect_eigenvectors(a, read_output("A"), read_output("W"));
    allow_writes("A");
}

static void prepare_svd(const struct test_case *test)
{
    int min_dimension = min_int(test->m, test->n);
    create_matrix("A", test->m, test->n, UNPADDED);
    create_vector("S", min_dimension, 1, REAL | UNPADDED);
    create_matrix("U", test->m, test->jobu == 'S' || test->econ == 'Y' ? min_dimension : test->m,
                  UNPADDED);
    create_matrix("V", test->n, test->econ == 'Y' ? min_dimension : test->n, UNPADDED);
    create_vector("rwork", min_dimension, 1, REAL);
    prepare_info(test);
}

static void expect_svd(const struct test_case *test, const struct matrix *u, const struct matrix *v)
{
    struct matrix a = get_input("A");
    struct matrix s = read_output("S");
    struct matrix squares = s;
    for (int i = 0; i < s.rows; i++)
        squares.at[i][0] *= cabs(s.at[i][0]);
    expect_info(test);
    expect_sorted(s, -1);
    expect_eigenvalues(matrix_multiply(matrix_apply_op('C', a), a), squares);
    if (u && s.rows > 0)
        expect_eigenvectors(matrix_multiply(a, matrix_apply_op('C', a)), *u, squares);
    if (v && s.rows > 0)
        expect_eigenvectors(matrix_multiply(matrix_apply_op('C', a), a), *v, squares);
    if (u && v)
        expect_matrix_near(
            "U S V'",
            matrix_multiply(*u, matrix_multiply(matrix_make_diagonal(s, u->cols, v->cols, 0, 0),
                                                matrix_apply_op('C', *v))),
            a);
}

EQUATION(gesvd, prepare_svd)
{
    struct matrix a = read_output("A");
    struct matrix u = test->jobu == 'A' || test->jobu == 'S' ? read_output("U") : a;
    struct matrix v = test->jobvt != 'N' ? matrix_apply_op('C', read_output("V")) : a;
    expect_svd(test, test->jobu != 'N' ? &u : nullptr, test->jobvt != 'N' ? &v : nullptr);
    allow_writes("rwork");
}

EQUATION(gesvdj, prepare_svd)
{
    struct matrix u = read_output("U");
    struct matrix v = read_output("V");
    expect_svd(test, test->jobz == 'V' ? &u : nullptr, test->jobz == 'V' ? &v : nullptr);
    if (has_parameter(test, "batch") && test->m < test->n)
        allow_padding_writes("A");
    allow_writes("A");
}

#define WORK " work lwork info"
#define X_WORK " compute work bytes hostwork hostbytes info"
#define X_SIZES " compute bytes hostbytes"
#define FACTORIZATION_FLAGS (API_PLAIN | REPORTS_SINGULAR)
/* A routine whose _bufferSize takes the same arguments. */
#define ROUTINE_WITH_WORKSPACE(name, precisions, flags, parameters, equation, ...)                 \
    ROUTINE(name, precisions, flags, parameters WORK, equation, parameters " lwork", __VA_ARGS__)
#define GENERIC_ROUTINE(name, flags, parameters, equation, ...)                                    \
    ROUTINE(name, "SDCZ", API_GENERIC | (flags), "params " parameters X_WORK, equation,            \
            "params " parameters X_SIZES, __VA_ARGS__)
#define JACOBI_ROUTINE(name, precisions, parameters, extra_parameters, equation, ...)              \
    ROUTINE(name, precisions, API_PLAIN, parameters WORK extra_parameters, equation,               \
            parameters " lwork" extra_parameters, __VA_ARGS__)
/* With a null handle, some of NVIDIA's functions crash and some succeed. */
#define SKIP_NULL_HANDLE "handle=null:- "
#define ACCEPTS_NULL_HANDLE "handle=null:0 "
#define NO_INFO_IF_EMPTY "m=0:0:77 n=0:0:77 "
/* A negative size causes a sticky CUDA error, and only devInfo reports an lda that is too small. */
#define GETRF_OVERRIDES "m<0:- n<0:- ldA=too_small:0:-4"
#define GETRS_OVERRIDES                                                                            \
    NO_INFO_IF_EMPTY "nrhs=0:0:77 trans=invalid:3 n<0:3 nrhs<0:3 ldA=too_small:3 ldB=too_small:3"
#define ORGQR_OVERRIDES "m=0:7:0 n=0:7:0"
#define XSYEV_OVERRIDES "jobz=invalid:3:-2 uplo=invalid:3:-3 n<0:3:-4 ldA=too_small:3:-7 "
#define EIGEN "jobz uplo n A ldA W"
#define X_EIGEN "jobz uplo n typeA A ldA typeW W"
#define SVD "m n A ldA S U ldU V ldV"

static const struct routine solver_routines[] = {
    ROUTINE_WITH_WORKSPACE("?potrf", "SDCZ", FACTORIZATION_FLAGS, "uplo n A ldA", &potrf,
                           SKIP_NULL_HANDLE, SKIP_NULL_HANDLE "uplo=invalid:3"),
    GENERIC_ROUTINE("Xpotrf", REPORTS_SINGULAR, "uplo n typeA A ldA", &potrf, SKIP_NULL_HANDLE,
                    SKIP_NULL_HANDLE "uplo=invalid:3"),
    ROUTINE("?potrfBatched", "SDCZ", FACTORIZATION_FLAGS, "uplo n *A ldA info batch", &potrf,
            .overrides = "uplo=invalid:3:1:0 n<0:3:2:0 ldA=too_small:3:4:0 n=0:0:2147483647 "
                         "batch=0:3 batch<0:3"),
    ROUTINE("?potrs", "SDCZ", API_PLAIN, "uplo n nrhs A ldA B ldB info", &potrs),
    ROUTINE("Xpotrs", "SDCZ", API_GENERIC, "params uplo n nrhs typeA A ldA typeB B ldB info",
            &potrs),
    ROUTINE(
        "?potrsBatched", "SDCZ", API_PLAIN, "uplo n nrhs *A ldA *B ldB arg_status batch", &potrs,
        .overrides =
            "uplo=invalid:3:1 n<0:3:2 nrhs=0:3:3 nrhs<0:3:3 ldA=too_small:3:5 ldB=too_small:3:7 "
            "batch=0:3:9 batch<0:3:9"),
    ROUTINE_WITH_WORKSPACE("?potri", "SDCZ", FACTORIZATION_FLAGS, "uplo n A ldA", &potri,
                           NO_INFO_IF_EMPTY "singular:0", ACCEPTS_NULL_HANDLE),
    ROUTINE("?getrf", "SDCZ", FACTORIZATION_FLAGS, "m n A ldA work pivots info", &getrf,
            "m n A ldA lwork", SKIP_NULL_HANDLE GETRF_OVERRIDES),
    ROUTINE("Xgetrf", "SDCZ", API_GENERIC | REPORTS_SINGULAR,
            "params m n typeA A ldA pivots" X_WORK, &getrf, "params m n typeA A ldA" X_SIZES,
            GETRF_OVERRIDES),
    ROUTINE("?getrs", "SDCZ", API_PLAIN, "trans n nrhs A ldA pivots B ldB info", &getrs,
            .overrides = GETRS_OVERRIDES),
    ROUTINE("Xgetrs", "SDCZ", API_GENERIC,
            "params trans n nrhs typeA A ldA pivots typeB B ldB info", &getrs,
            .overrides = GETRS_OVERRIDES),
    ROUTINE("?laswp", "SDCZ", API_PLAIN, "n A ldA first last pivots order", &laswp,
            .overrides = SKIP_NULL_HANDLE "n<0:0 ldA=too_small:-"),
    ROUTINE("?geqrf", "SDCZ", API_PLAIN, "m n A ldA tau" WORK, &geqrf, "m n A ldA lwork"),
    GENERIC_ROUTINE("Xgeqrf", 0, "m n typeA A ldA typetau tau", &geqrf),
    ROUTINE_WITH_WORKSPACE("?orgqr", "SD", API_PLAIN | TALL, "m n k A ldA tau", &orgqr,
                           ORGQR_OVERRIDES),
    ROUTINE_WITH_WORKSPACE("?ungqr", "CZ", API_PLAIN | TALL, "m n k A ldA tau", &orgqr,
                           ORGQR_OVERRIDES),
    ROUTINE_WITH_WORKSPACE("?ormqr", "SD", API_PLAIN, "side transT m n k A ldA tau C ldC", &ormqr,
                           "", ACCEPTS_NULL_HANDLE),
    ROUTINE_WITH_WORKSPACE("?unmqr", "CZ", API_PLAIN, "side transC m n k A ldA tau C ldC", &ormqr,
                           "", ACCEPTS_NULL_HANDLE),
    ROUTINE("?gebrd", "SDCZ", API_PLAIN | TALL, "m n A ldA d e tau taup" WORK, &gebrd, "m n lwork",
            "m=0:- n=0:-" /* NVIDIA's library aborts */),
    ROUTINE_WITH_WORKSPACE("?sytrd", "SD", API_PLAIN | HERMITIAN, "uplo n A ldA d e tau", &sytrd),
    ROUTINE_WITH_WORKSPACE("?hetrd", "CZ", API_PLAIN | HERMITIAN, "uplo n A ldA d e tau", &sytrd),
    ROUTINE("?sytrf", "SDCZ", FACTORIZATION_FLAGS, "uplo n A ldA pivots" WORK, &sytrf,
            "n A ldA lwork", NO_INFO_IF_EMPTY "lwork<0:3:-7"),
#if CUSOLVER_VERSION >= 12300
    ROUTINE("Xsytrf", "SDCZ", API_GENERIC | REPORTS_SINGULAR,
            "params uplo n typeA A ldA pivots" X_WORK, &sytrf,
            "params uplo n typeA A ldA pivots" X_SIZES),
#endif
    ROUTINE("?gesvd", "SDCZ", API_PLAIN | TALL, "jobu jobvt " SVD " work lwork rwork info", &gesvd,
            "m n lwork", "", ACCEPTS_NULL_HANDLE),
    GENERIC_ROUTINE("Xgesvd", TALL, "jobu jobvt m n typeA A ldA typeS S typeU U ldU typeV V ldV",
                    &gesvd, "", ACCEPTS_NULL_HANDLE "m<0:3"),
    JACOBI_ROUTINE("?gesvdj", "SDCZ", "jobz econ " SVD, " gesvdj", &gesvdj,
                   NO_INFO_IF_EMPTY "econ=invalid:-", SKIP_NULL_HANDLE "m<0:3 n<0:3"),
    JACOBI_ROUTINE("?gesvdjBatched", "SDCZ", "jobz " SVD, " gesvdj batch", &gesvdj,
                   "m=0:0:0:77 n=0:0:0:77 batch=0:0 lwork<0:3:-12"),
    ROUTINE_WITH_WORKSPACE("?syevd", "SD", API_PLAIN, EIGEN, &syevd, "", "n<0:3"),
    ROUTINE_WITH_WORKSPACE("?heevd", "CZ", API_PLAIN, EIGEN, &syevd, "", "n<0:3"),
    GENERIC_ROUTINE("Xsyevd", 0, X_EIGEN, &syevd, XSYEV_OVERRIDES),
#if CUSOLVER_VERSION >= 11701
    ROUTINE("XsyevBatched", "SDCZ", API_GENERIC, "params " X_EIGEN X_WORK " batch", &syevd,
            "params " X_EIGEN X_SIZES " batch",
            XSYEV_OVERRIDES "n=0:0:0:77 batch=0:3:-16 batch<0:3:-16"),
#endif
    JACOBI_ROUTINE("?syevj", "SD", EIGEN, " syevj", &syevd, "", "n<0:3"),
    JACOBI_ROUTINE("?heevj", "CZ", EIGEN, " syevj", &syevd, "", "n<0:3"),
    JACOBI_ROUTINE("?syevjBatched", "SD", EIGEN, " syevj batch", &syevd,
                   NO_INFO_IF_EMPTY "batch<0:0:77", "n<0:3 batch<0:3"),
    JACOBI_ROUTINE("?heevjBatched", "CZ", EIGEN, " syevj batch", &syevd,
                   NO_INFO_IF_EMPTY "batch<0:0:77", "n<0:3 batch<0:3"),
};

static const struct routine blas_routines[] = {
    ROUTINE("?getrfBatched", "SDCZ", FACTORIZATION_FLAGS, "n *A ldA pivots info batch", &getrf,
            .overrides = NO_INFO_IF_EMPTY),
    ROUTINE("?getrsBatched", "SDCZ", API_PLAIN,
            "trans n nrhs *A ldA pivots *B ldB arg_status batch", &getrs,
            .overrides = "handle=null:1:0 batch=0:13:0 batch<0:-"),
    ROUTINE("?getriBatched", "SDCZ", FACTORIZATION_FLAGS, "n *A ldA pivots *C ldC info batch",
            &inverse, .overrides = NO_INFO_IF_EMPTY),
    ROUTINE("?matinvBatched", "SDCZ", FACTORIZATION_FLAGS, "n *A ldA *C ldC info batch", &inverse,
            .overrides = NO_INFO_IF_EMPTY),
    ROUTINE("?geqrfBatched", "SDCZ", API_PLAIN, "m n *A ldA *tau arg_status batch", &geqrf),
    ROUTINE("?gelsBatched", "SDCZ", FACTORIZATION_FLAGS | TALL,
            "transN m n nrhs *A ldA *C ldC arg_status info batch", &gels,
            .overrides =
                NO_INFO_IF_EMPTY "transN=invalid:15:0 m<0:7:-1 nrhs<0:7:-2 ldA=too_small:7:-5 "
                                 "ldC=too_small:7:-7 batch<0:7:-8"),
};

void run_solver_cases(void)
{
    run_routine_cases(blas_routines, ARRAY_LENGTH(blas_routines), false);
    run_routine_cases(solver_routines, ARRAY_LENGTH(solver_routines), true);
}
