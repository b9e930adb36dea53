/* The equations of the BLAS routines, and the functions that must satisfy each. */
#include <math.h>

#include "tests/clients/conformance/equations.h"

static unsigned get_structure(const struct test_case *test)
{
    return test->routine->flags & STRUCTURE_MASK;
}

static int get_adjoint_op(const struct test_case *test)
{
    return has_flag(test, CONJUGATES | HERMITIAN) ? 'C' : 'T';
}

static void prepare_alpha(const struct test_case *test)
{
    create_scalar("alpha", has_flag(test, REAL_ALPHA) ? REAL : 0);
}

/* If beta is 0, the output is filled with NaN, which must not reach the result. */
static void prepare_beta(const struct test_case *test, struct matrix *output)
{
    *create_scalar("beta", has_flag(test, REAL_BETA) ? REAL : 0) *= !test->has_zero_beta;
    FOR_EACH_ELEMENT(i, j, *output)
        output->at[i][j] =
            test->has_zero_beta && !has_flag(test, IGNORES_ZERO_BETA) ? NAN : output->at[i][j];
}

static void create_op_matrix(const char *name, int trans, int rows, int cols)
{
    create_matrix(name, trans == 'N' ? rows : cols, trans == 'N' ? cols : rows, 0);
}

static void expect_update(const char *name, struct matrix term)
{
    expect_output(name, matrix_add(matrix_scale(get_input_scalar("alpha"), term),
                                   matrix_scale(get_input_scalar("beta"), get_input(name))));
}

static void prepare_vectors(const struct test_case *test)
{
    prepare_alpha(test);
    create_vector("x", test->n, test->incx, 0);
    create_vector("y", test->n, test->incy, 0);
}

EQUATION(axpy, prepare_vectors)
{
    expect_output(
        "y", matrix_add(matrix_scale(get_input_scalar("alpha"), get_input("x")), get_input("y")));
}

EQUATION(copy, prepare_vectors)
{
    expect_output("y", get_input("x"));
}

EQUATION(swap, prepare_vectors)
{
    expect_output("x", get_input("y"));
    expect_output("y", get_input("x"));
}

/* Routines with a single vector treat it as empty if incx <= 0. */
EQUATION(scal, prepare_vectors)
{
    expect_output("x",
                  matrix_scale(test->incx > 0 ? get_input_scalar("alpha") : 1, get_input("x")));
}

static void prepare_dot(const struct test_case *test)
{
    prepare_vectors(test);
    create_scalar("result", 0);
}

EQUATION(dot, prepare_dot)
{
    expect_output("result", matrix_multiply(matrix_apply_op(get_adjoint_op(test), get_input("x")),
                                            get_input("y")));
}

static void prepare_norm(const struct test_case *test)
{
    prepare_vectors(test);
    create_scalar("result", REAL);
}

EQUATION(nrm2, prepare_norm)
{
    complex_double square =
        matrix_multiply(matrix_apply_op('C', get_input("x")), get_input("x")).at[0][0];
    expect_output("result", matrix_from_scalar(test->incx > 0 ? csqrt(square) : 0));
}

static double get_x_magnitude(int index)
{
    complex_double element = get_input("x").at[index][0];
    return fabs(creal(element)) + fabs(cimag(element));
}

EQUATION(asum, prepare_norm)
{
    double total = 0;
    for (int i = 0; test->incx > 0 && i < test->n; i++)
        total += get_x_magnitude(i);
    expect_output("result", matrix_from_scalar(total));
}

static void prepare_index_result(const struct test_case *test)
{
    prepare_vectors(test);
    create_scalar("result", INDEX_TYPE);
}

static void expect_first_extremum(const struct test_case *test, double sign)
{
    int best_index = 0;
    for (int i = 0; test->incx > 0 && i < test->n; i++)
        best_index =
            !best_index || sign * get_x_magnitude(i) > sign * get_x_magnitude(best_index - 1)
                ? i + 1
                : best_index;
    expect_output("result", matrix_from_scalar(best_index));
}

EQUATION(amax, prepare_index_result)
{
    expect_first_extremum(test, 1);
}

EQUATION(amin, prepare_index_result)
{
    expect_first_extremum(test, -1);
}

static void expect_rotated(struct matrix h)
{
    expect_output("x", matrix_add(matrix_scale(h.at[0][0], get_input("x")),
                                  matrix_scale(h.at[0][1], get_input("y"))));
    expect_output("y", matrix_add(matrix_scale(h.at[1][0], get_input("x")),
                                  matrix_scale(h.at[1][1], get_input("y"))));
}

static struct matrix make_givens_rotation(complex_double c, complex_double s)
{
    return (struct matrix){2, 2, {{c, s}, {-conj(s), c}}};
}

static struct matrix make_2_vector(complex_double first, complex_double second)
{
    return (struct matrix){2, 1, {{first}, {second}}};
}

static complex_double read_output_scalar(const char *name)
{
    return read_output(name).at[0][0];
}

static void prepare_rot(const struct test_case *test)
{
    prepare_vectors(test);
    *create_scalar("a", 0) *= test->variant != 3;
    create_scalar("b", 0);
    create_scalar("c", REAL);
    create_scalar("s", has_flag(test, REAL_ALPHA) ? REAL : 0);
}

EQUATION(rot, prepare_rot)
{
    expect_rotated(make_givens_rotation(get_input_scalar("c"), get_input_scalar("s")));
}

EQUATION(rotg, prepare_rot)
{
    struct matrix g = make_givens_rotation(read_output_scalar("c"), read_output_scalar("s"));
    expect_unitary("G", g);
    expect_matrix_near(
        "G (a, b)", matrix_multiply(g, make_2_vector(get_input_scalar("a"), get_input_scalar("b"))),
        make_2_vector(read_output_scalar("a"), 0));
    allow_writes("b");
}

/* param[0] is the flag that selects which elements of H are stored. */
static struct matrix make_modified_rotation(struct matrix param)
{
    double flag = creal(param.at[0][0]);
    struct matrix h = {2, 2, {{param.at[1][0], param.at[3][0]}, {param.at[2][0], param.at[4][0]}}};
    if (flag == 0)
        h.at[0][0] = h.at[1][1] = 1;
    if (flag == 1) {
        h.at[0][1] = 1;
        h.at[1][0] = -1;
    }
    return flag == -2 ? matrix_make_identity(2) : h;
}

static void prepare_rotm(const struct test_case *test)
{
    prepare_vectors(test);
    create_vector("param", 5, 1, SCALAR)->at[0][0] = 1 - test->variant % 4;
    *create_scalar("d1", 0) = 2;
    *create_scalar("d2", 0) = 0.5 + test->variant;
    create_scalar("x1", 0);
    create_scalar("y1", 0);
}

EQUATION(rotm, prepare_rotm)
{
    expect_rotated(make_modified_rotation(get_input("param")));
}

EQUATION(rotmg, prepare_rotm)
{
    struct matrix h = make_modified_rotation(read_output("param"));
    struct matrix weights = matrix_make_diagonal(
        make_2_vector(read_output_scalar("d1"), read_output_scalar("d2")), 2, 2, 0, 0);
    expect_matrix_near(
        "H (x1, y1)",
        matrix_multiply(h, make_2_vector(get_input_scalar("x1"), get_input_scalar("y1"))),
        make_2_vector(read_output_scalar("x1"), 0));
    expect_matrix_near(
        "H' D H", matrix_multiply(matrix_apply_op('T', h), matrix_multiply(weights, h)),
        matrix_make_diagonal(make_2_vector(get_input_scalar("d1"), get_input_scalar("d2")), 2, 2, 0,
                             0));
}

static int get_row_count(const struct test_case *test)
{
    return has_flag(test, SYMMETRIC | HERMITIAN) ? test->n : test->m;
}

static void prepare_mv(const struct test_case *test)
{
    prepare_alpha(test);
    create_matrix("A", get_row_count(test), test->n, get_structure(test));
    create_vector("x", test->trans == 'N' ? test->n : test->m, test->incx, 0);
    prepare_beta(test, create_vector("y", test->trans == 'N' ? get_row_count(test) : test->n,
                                     test->incy, OUTPUT_TYPE));
}

EQUATION(mv, prepare_mv)
{
    struct matrix x = get_input("x");
    for (int i = 0; is_invalid_parameter(test, "incx") && i < x.rows; i++)
        x.at[i][0] = x.at[0][0];
    if (is_invalid_parameter(test, "incy")) { /* incy is 0: all results race for y[0] */
        struct matrix y = read_output("y");
        y.at[0][0] = get_input("y").at[0][0];
        expect_matrix_near("y[1:]", y, get_input("y"));
    } else if (test->m > 0 && test->n > 0) {
        expect_update("y", matrix_multiply(matrix_apply_op(test->trans, get_input("A")), x));
    }
}

static void prepare_trv(const struct test_case *test)
{
    create_matrix("A", test->n, test->n, get_structure(test) | DIAGONALLY_DOMINANT);
    create_vector("x", test->n, test->incx, 0);
}

EQUATION(trmv, prepare_trv)
{
    expect_output("x",
                  matrix_multiply(matrix_apply_op(test->trans, get_input("A")), get_input("x")));
}

EQUATION(trsv, prepare_trv)
{
    expect_matrix_near(
        "op(A) x", matrix_multiply(matrix_apply_op(test->trans, get_input("A")), read_output("x")),
        get_input("x"));
}

static void prepare_rank_one(const struct test_case *test)
{
    prepare_alpha(test);
    create_matrix("A", get_row_count(test), test->n, get_structure(test));
    create_vector("x", get_row_count(test), test->incx, 0);
    create_vector("y", test->n, test->incy, 0);
}

/* Returns alpha * a * b^T, or alpha * a * b^H for a conjugating routine. */
static struct matrix compute_outer_product(const struct test_case *test, struct matrix a,
                                           struct matrix b)
{
    return matrix_scale(get_input_scalar("alpha"),
                        matrix_multiply(a, matrix_apply_op(get_adjoint_op(test), b)));
}

static struct matrix add_adjoint(const struct test_case *test, struct matrix a)
{
    return matrix_add(a, matrix_apply_op(get_adjoint_op(test), a));
}

EQUATION(ger, prepare_rank_one)
{
    expect_output("A", matrix_add(get_input("A"),
                                  compute_outer_product(test, get_input("x"), get_input("y"))));
}

EQUATION(syr, prepare_rank_one)
{
    expect_output("A", matrix_add(get_input("A"),
                                  compute_outer_product(test, get_input("x"), get_input("x"))));
}

EQUATION(syr2, prepare_rank_one)
{
    expect_output("A", matrix_add(get_input("A"),
                                  add_adjoint(test, compute_outer_product(test, get_input("x"),
                                                                          get_input("y")))));
}

static void prepare_gemm(const struct test_case *test)
{
    prepare_alpha(test);
    create_op_matrix("A", test->trans, test->m, test->k);
    create_op_matrix("B", test->transb, test->k, test->n);
    prepare_beta(test, create_matrix("C", test->m, test->n, OUTPUT_TYPE));
}

EQUATION(gemm, prepare_gemm)
{
    expect_update("C", matrix_multiply(matrix_apply_op(test->trans, get_input("A")),
                                       matrix_apply_op(test->transb, get_input("B"))));
}

static void prepare_side_operands(const struct test_case *test)
{
    int order = test->side == 'L' ? test->m : test->n;
    prepare_alpha(test);
    create_matrix("A", order, order, get_structure(test) | DIAGONALLY_DOMINANT);
    create_matrix("B", test->m, test->n, 0);
    prepare_beta(test, create_matrix("C", test->m, test->n, 0));
}

static struct matrix multiply_by_a(const struct test_case *test, struct matrix b)
{
    return matrix_multiply_on_side(test->side, matrix_apply_op(test->trans, get_input("A")), b);
}

EQUATION(symm, prepare_side_operands)
{
    expect_update("C", multiply_by_a(test, get_input("B")));
}

EQUATION(trmm, prepare_side_operands)
{
    expect_output(test->is_legacy ? "B" : "C",
                  matrix_scale(get_input_scalar("alpha"), multiply_by_a(test, get_input("B"))));
}

EQUATION(trsm, prepare_side_operands)
{
    expect_matrix_near("op(A) X", multiply_by_a(test, read_output("B")),
                       matrix_scale(get_input_scalar("alpha"), get_input("B")));
}

static void prepare_rank_k(const struct test_case *test)
{
    prepare_alpha(test);
    create_op_matrix("A", test->trans, test->n, test->k);
    create_op_matrix("B", test->trans, test->n, test->k);
    prepare_beta(test, create_matrix("C", test->n, test->n, get_structure(test)));
}

static struct matrix compute_rank_k_term(const struct test_case *test, const char *second)
{
    return compute_outer_product(test, matrix_apply_op(test->trans, get_input("A")),
                                 matrix_apply_op(test->trans, get_input(second)));
}

static void expect_rank_k_update(const struct test_case *test, struct matrix term)
{
    struct matrix c = matrix_add(term, matrix_scale(get_input_scalar("beta"), get_input("C")));
    for (int i = 0; has_flag(test, HERMITIAN) && i < test->n; i++)
        c.at[i][i] = creal(c.at[i][i]);
    expect_output("C", c);
}

EQUATION(syrk, prepare_rank_k)
{
    expect_rank_k_update(test, compute_rank_k_term(test, "A"));
}

EQUATION(syrkx, prepare_rank_k)
{
    expect_rank_k_update(test, compute_rank_k_term(test, "B"));
}

EQUATION(syr2k, prepare_rank_k)
{
    expect_rank_k_update(test, add_adjoint(test, compute_rank_k_term(test, "B")));
}

static void prepare_geam(const struct test_case *test)
{
    prepare_alpha(test);
    create_op_matrix("A", test->trans, test->m, test->n);
    prepare_beta(test, create_matrix("B", test->transb == 'N' ? test->m : test->n,
                                     test->transb == 'N' ? test->n : test->m, 0));
    create_matrix("C", test->m, test->n, 0);
}

EQUATION(geam, prepare_geam)
{
    expect_output("C", matrix_add(matrix_scale(get_input_scalar("alpha"),
                                               matrix_apply_op(test->trans, get_input("A"))),
                                  matrix_scale(get_input_scalar("beta"),
                                               matrix_apply_op(test->transb, get_input("B")))));
}

static void prepare_dgmm(const struct test_case *test)
{
    create_matrix("A", test->m, test->n, 0);
    create_vector("x", test->side == 'L' ? test->m : test->n, test->incx, 0);
    create_matrix("C", test->m, test->n, 0);
}

EQUATION(dgmm, prepare_dgmm)
{
    struct matrix x = get_input("x");
    expect_output("C",
                  matrix_multiply_on_side(test->side, matrix_make_diagonal(x, x.rows, x.rows, 0, 0),
                                          get_input("A")));
}

#define API_BOTH (API_V2 | API_LEGACY)
#define GEMV_FLAGS (NO_NULL_CHECK | ALLOWS_ZERO_INC)
#define LEVEL1_FLAGS (API_BOTH | LEVEL1)
/* Fragments of parameter lists, and overrides. See struct routine for the syntax. */
#define XY "n x incx y incy"
#define MV "&alpha A ldA x incx &beta y incy"
#define PMV "uplo n &alpha A x incx &beta y incy"
#define MV_BATCHED "trans m n &alpha *A ldA *x incx &beta *y incy batch"
#define MV_STRIDED "trans m n &alpha A ldA strideA x incx stridex &beta y incy stridey batch"
#define TRV "uplo trans diag n A ldA x incx"
#define TBV "uplo trans diag n k A ldA x incx"
#define TPV "uplo trans diag n A x incx"
#define RANK1 "n &alpha x incx A"
#define RANK2 "n &alpha x incx y incy A"
#define MM "&alpha A ldA B ldB &beta C ldC"
#define GEMM "trans transb m n k "
#define MM_BATCHED GEMM "&alpha *A ldA *B ldB &beta *C ldC batch"
#define MM_STRIDED GEMM "&alpha A ldA strideA B ldB strideB &beta C ldC strideC batch"
#define MM_TYPED GEMM "&alpha A typeA ldA B typeB ldB &beta C typeC ldC"
#define GEMV_OVERRIDES "trans=invalid:- m<0:0 n<0:0 incx=0:0 incy=0:0 "
#define BATCHED_GEMV_OVERRIDES .overrides = GEMV_OVERRIDES "handle=null:- batch<0:-"
#define MM_TYPED_BATCHED                                                                           \
    GEMM "&alpha *A typeA ldA *B typeB ldB &beta *C typeC ldC batch compute algo"
/* With a negative batch count, NVIDIA's library succeeds for some types and fails for others. */
#define SKIP_NEGATIVE_BATCH "batch<0:- "
#define TRM "side uplo trans diag m n &alpha "

static const struct routine routines[] = {
    ROUTINE("?axpy", "SDCZ", LEVEL1_FLAGS | NO_NULL_CHECK, "n &alpha x incx y incy", &axpy),
    ROUTINE("?copy", "SDCZ", LEVEL1_FLAGS, XY, &copy),
    ROUTINE("?swap", "SDCZ", LEVEL1_FLAGS, XY, &swap),
    ROUTINE("?scal", "SDCZ", LEVEL1_FLAGS | NO_NULL_CHECK, "n &alpha x incx", &scal),
    ROUTINE("Csscal", "C", LEVEL1_FLAGS | NO_NULL_CHECK | REAL_ALPHA, "n &alpha x incx", &scal),
    ROUTINE("Zdscal", "Z", LEVEL1_FLAGS | NO_NULL_CHECK | REAL_ALPHA, "n &alpha x incx", &scal),
    ROUTINE("?dot", "SD", LEVEL1_FLAGS | NO_NULL_CHECK, XY " >result", &dot),
    ROUTINE("?dotu", "CZ", LEVEL1_FLAGS | NO_NULL_CHECK, XY " >result", &dot),
    ROUTINE("?dotc", "CZ", LEVEL1_FLAGS | NO_NULL_CHECK | CONJUGATES, XY " >result", &dot),
    ROUTINE("?nrm2", "SD", LEVEL1_FLAGS, "n x incx >result", &nrm2),
    ROUTINE("Scnrm2", "C", LEVEL1_FLAGS, "n x incx >result", &nrm2),
    ROUTINE("Dznrm2", "Z", LEVEL1_FLAGS, "n x incx >result", &nrm2),
    ROUTINE("?asum", "SD", LEVEL1_FLAGS, "n x incx >result", &asum),
    ROUTINE("Scasum", "C", LEVEL1_FLAGS, "n x incx >result", &asum),
    ROUTINE("Dzasum", "Z", LEVEL1_FLAGS, "n x incx >result", &asum),
    ROUTINE("I#amax", "SDCZ", LEVEL1_FLAGS, "n x incx >result", &amax),
    ROUTINE("I#amin", "SDCZ", LEVEL1_FLAGS, "n x incx >result", &amin),
    ROUTINE("?rot", "SDCZ", LEVEL1_FLAGS | NO_NULL_CHECK, XY " &c &s", &rot),
    ROUTINE("Csrot", "C", LEVEL1_FLAGS | NO_NULL_CHECK | REAL_ALPHA, XY " &c &s", &rot),
    ROUTINE("Zdrot", "Z", LEVEL1_FLAGS | NO_NULL_CHECK | REAL_ALPHA, XY " &c &s", &rot),
    ROUTINE("?rotm", "SD", LEVEL1_FLAGS, XY " param", &rotm),
    ROUTINE("?rotg_v2", "SDCZ", API_PLAIN, "a b c s", &rotg),
    ROUTINE("?rotg", "SD", API_LEGACY, "a b c s", &rotg),
    ROUTINE("?rotg", "CZ", API_LEGACY, "a &b c s", &rotg),
    ROUTINE("?rotmg_v2", "SD", API_PLAIN, "d1 d2 x1 y1 param", &rotmg),
    ROUTINE("?rotmg", "SD", API_LEGACY, "d1 d2 x1 y1 param", &rotmg),

    ROUTINE("?gemv", "SDCZ", API_BOTH | GEMV_FLAGS, "trans m n " MV, &mv,
            .overrides = GEMV_OVERRIDES),
    ROUTINE("?gbmv", "SDCZ", API_BOTH | BAND, "trans m n kl ku " MV, &mv),
    ROUTINE("?symv", "SD", API_BOTH | NO_NULL_CHECK | SYMMETRIC, "uplo n " MV, &mv),
    ROUTINE("?symv", "CZ", API_V2 | NO_NULL_CHECK | SYMMETRIC, "uplo n " MV, &mv),
    ROUTINE("?hemv", "CZ", API_BOTH | NO_NULL_CHECK | HERMITIAN, "uplo n " MV, &mv),
    ROUTINE("?sbmv", "SD", API_BOTH | SYMMETRIC | BAND, "uplo n k " MV, &mv),
    ROUTINE("?hbmv", "CZ", API_BOTH | HERMITIAN | BAND, "uplo n k " MV, &mv),
    ROUTINE("?spmv", "SD", API_BOTH | SYMMETRIC | PACKED, PMV, &mv),
    ROUTINE("?hpmv", "CZ", API_BOTH | HERMITIAN | PACKED, PMV, &mv),
    ROUTINE("?gemvBatched", "SDCZ", API_64 | GEMV_FLAGS, MV_BATCHED, &mv, BATCHED_GEMV_OVERRIDES),
    ROUTINE("HSHgemvBatched", "h", API_64 | GEMV_FLAGS, MV_BATCHED, &mv, BATCHED_GEMV_OVERRIDES),
    ROUTINE("HSSgemvBatched", "s", API_64 | GEMV_FLAGS, MV_BATCHED, &mv, BATCHED_GEMV_OVERRIDES),
    ROUTINE("TSTgemvBatched", "b", API_64 | GEMV_FLAGS, MV_BATCHED, &mv, BATCHED_GEMV_OVERRIDES),
    ROUTINE("TSSgemvBatched", "t", API_64 | GEMV_FLAGS, MV_BATCHED, &mv, BATCHED_GEMV_OVERRIDES),
    ROUTINE("?gemvStridedBatched", "SDCZ", API_64 | GEMV_FLAGS, MV_STRIDED, &mv,
            BATCHED_GEMV_OVERRIDES),
    ROUTINE("HSHgemvStridedBatched", "h", API_64 | GEMV_FLAGS, MV_STRIDED, &mv,
            BATCHED_GEMV_OVERRIDES),
    ROUTINE("HSSgemvStridedBatched", "s", API_64 | GEMV_FLAGS, MV_STRIDED, &mv,
            BATCHED_GEMV_OVERRIDES),
    ROUTINE("TSTgemvStridedBatched", "b", API_64 | GEMV_FLAGS, MV_STRIDED, &mv,
            BATCHED_GEMV_OVERRIDES),
    ROUTINE("TSSgemvStridedBatched", "t", API_64 | GEMV_FLAGS, MV_STRIDED, &mv,
            BATCHED_GEMV_OVERRIDES),
    ROUTINE("?trmv", "SDCZ", API_BOTH | TRIANGULAR, TRV, &trmv),
    ROUTINE("?tbmv", "SDCZ", API_BOTH | TRIANGULAR | BAND, TBV, &trmv),
    ROUTINE("?tpmv", "SDCZ", API_BOTH | TRIANGULAR | PACKED, TPV, &trmv),
    ROUTINE("?trsv", "SDCZ", API_BOTH | TRIANGULAR, TRV, &trsv),
    ROUTINE("?tbsv", "SDCZ", API_BOTH | TRIANGULAR | BAND, TBV, &trsv),
    ROUTINE("?tpsv", "SDCZ", API_BOTH | TRIANGULAR | PACKED, TPV, &trsv),
    ROUTINE("?ger", "SD", API_BOTH, "m " RANK2 " ldA", &ger),
    ROUTINE("?geru", "CZ", API_BOTH, "m " RANK2 " ldA", &ger),
    ROUTINE("?gerc", "CZ", API_BOTH | CONJUGATES, "m " RANK2 " ldA", &ger),
    ROUTINE("?syr", "SD", API_BOTH | SYMMETRIC, "uplo " RANK1 " ldA", &syr),
    ROUTINE("?syr", "CZ", API_V2 | SYMMETRIC, "uplo " RANK1 " ldA", &syr),
    ROUTINE("?her", "CZ", API_BOTH | HERMITIAN | REAL_ALPHA, "uplo " RANK1 " ldA", &syr),
    ROUTINE("?spr", "SD", API_BOTH | SYMMETRIC | PACKED, "uplo " RANK1, &syr),
    ROUTINE("?hpr", "CZ", API_BOTH | HERMITIAN | PACKED | REAL_ALPHA, "uplo " RANK1, &syr),
    ROUTINE("?syr2", "SD", API_BOTH | SYMMETRIC, "uplo " RANK2 " ldA", &syr2),
    ROUTINE("?syr2", "CZ", API_V2 | SYMMETRIC, "uplo " RANK2 " ldA", &syr2),
    ROUTINE("?her2", "CZ", API_BOTH | HERMITIAN, "uplo " RANK2 " ldA", &syr2),
    ROUTINE("?spr2", "SD", API_BOTH | SYMMETRIC | PACKED, "uplo " RANK2, &syr2),
    ROUTINE("?hpr2", "CZ", API_BOTH | HERMITIAN | PACKED, "uplo " RANK2, &syr2),

    ROUTINE("?gemm", "SDCZ", API_BOTH, GEMM MM, &gemm),
    ROUTINE("?gemm", "H", API_64, GEMM MM, &gemm),
    ROUTINE("?gemm3m", "CZ", API_64, GEMM MM, &gemm),
    ROUTINE("?gemmBatched", "SDCZH", API_64 | NO_NULL_CHECK, MM_BATCHED, &gemm),
    ROUTINE("?gemm3mBatched", "C", API_64 | NO_NULL_CHECK, MM_BATCHED, &gemm),
    ROUTINE("?gemmStridedBatched", "SDCZH", API_64 | NO_NULL_CHECK, MM_STRIDED, &gemm),
    ROUTINE("?gemm3mStridedBatched", "C", API_64 | NO_NULL_CHECK, MM_STRIDED, &gemm),
    ROUTINE("SgemmEx", "Shsbt", API_64 | NO_NULL_CHECK, MM_TYPED, &gemm),
    ROUTINE("CgemmEx", "C", API_64 | NO_NULL_CHECK, MM_TYPED, &gemm),
    ROUTINE("Cgemm3mEx", "C", API_64 | NO_NULL_CHECK, MM_TYPED, &gemm),
    ROUTINE("GemmEx", "SDCZHhsbt", API_64 | NO_NULL_CHECK, MM_TYPED " compute algo", &gemm),
    ROUTINE("GemmBatchedEx", "SDZHhsbt", API_64 | NO_NULL_CHECK, MM_TYPED_BATCHED, &gemm,
            .overrides = SKIP_NEGATIVE_BATCH),
    /* For single complex only, NVIDIA's library returns NOT_SUPPORTED if k is 0. */
    ROUTINE("GemmBatchedEx", "C", API_64 | NO_NULL_CHECK, MM_TYPED_BATCHED, &gemm,
            .overrides = SKIP_NEGATIVE_BATCH "k=0:-"),
    ROUTINE("GemmStridedBatchedEx", "SDCZHhsbt", API_64 | NO_NULL_CHECK,
            GEMM "&alpha A typeA ldA strideA B typeB ldB strideB &beta C typeC ldC strideC batch "
                 "compute algo",
            &gemm, .overrides = SKIP_NEGATIVE_BATCH),
    ROUTINE("?symm", "SDCZ", API_BOTH | SYMMETRIC, "side uplo m n " MM, &symm),
    ROUTINE("?hemm", "CZ", API_BOTH | HERMITIAN, "side uplo m n " MM, &symm),
    ROUTINE("?syrk", "SDCZ", API_BOTH | SYMMETRIC, "uplo transT n k &alpha A ldA &beta C ldC",
            &syrk),
    ROUTINE("?herk", "CZ", API_BOTH | HERMITIAN | REAL_ALPHA | REAL_BETA,
            "uplo transC n k &alpha A ldA &beta C ldC", &syrk),
    ROUTINE("?syr2k", "SD", API_BOTH | SYMMETRIC, "uplo transT n k " MM, &syr2k),
    ROUTINE("?syr2k", "CZ", API_BOTH | SYMMETRIC | IGNORES_ZERO_BETA, "uplo transT n k " MM,
            &syr2k),
    ROUTINE("?her2k", "CZ", API_BOTH | HERMITIAN | REAL_BETA, "uplo transC n k " MM, &syr2k),
    ROUTINE("?syrkx", "SDCZ", API_64 | SYMMETRIC, "uplo transT n k " MM, &syrkx),
    ROUTINE("?herkx", "CZ", API_64 | HERMITIAN | REAL_BETA, "uplo transC n k " MM, &syrkx),
    ROUTINE("?trmm", "SDCZ", API_V2 | NO_NULL_CHECK | TRIANGULAR, TRM "A ldA B ldB C ldC", &trmm),
    ROUTINE("?trmm", "SDCZ", API_LEGACY | TRIANGULAR, TRM "A ldA B ldB", &trmm),
    ROUTINE("?trsm", "SDCZ", API_BOTH | TRIANGULAR, TRM "A ldA B ldB", &trsm),
    ROUTINE("?trsmBatched", "SDCZ", API_64 | NO_NULL_CHECK | TRIANGULAR, TRM "*A ldA *B ldB batch",
            &trsm),
    ROUTINE("?geam", "SDCZ", API_64 | NO_NULL_CHECK,
            "trans transb m n &alpha A ldA &beta B ldB C ldC", &geam),
    ROUTINE("?dgmm", "SDCZ", API_64, "side m n A ldA x incx C ldC", &dgmm, .overrides = "incx=0:-"),
};

void run_blas_cases(void)
{
    run_routine_cases(routines, ARRAY_LENGTH(routines), false);
}
