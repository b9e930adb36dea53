/* Reference matrix arithmetic in double complex. */
#include "tests/clients/conformance/matrix.h"

#include <math.h>

struct matrix matrix_from_scalar(complex_double value)
{
    return (struct matrix){1, 1, {{value}}};
}

struct matrix matrix_make_identity(int order)
{
    struct matrix result = {.rows = order, .cols = order};
    for (int i = 0; i < order; i++)
        result.at[i][i] = 1;
    return result;
}

struct matrix matrix_resize(struct matrix a, int rows, int cols)
{
    struct matrix result = {.rows = rows, .cols = cols};
    FOR_EACH_ELEMENT(i, j, result)
        result.at[i][j] = i < a.rows && j < a.cols ? a.at[i][j] : 0;
    return result;
}

struct matrix matrix_apply_op(int trans, struct matrix a)
{
    if (trans == 'N')
        return a;
    struct matrix result = {.rows = a.cols, .cols = a.rows};
    FOR_EACH_ELEMENT(i, j, a)
        result.at[j][i] = trans == 'C' ? conj(a.at[i][j]) : a.at[i][j];
    return result;
}

struct matrix matrix_scale(complex_double factor, struct matrix a)
{
    FOR_EACH_ELEMENT(i, j, a)
        a.at[i][j] = factor == 0 ? 0 : factor * a.at[i][j];
    return a;
}

struct matrix matrix_add(struct matrix a, struct matrix b)
{
    FOR_EACH_ELEMENT(i, j, a)
        a.at[i][j] += b.at[i][j];
    return a;
}

struct matrix matrix_multiply(struct matrix a, struct matrix b)
{
    struct matrix result = {.rows = a.rows, .cols = b.cols};
    FOR_EACH_ELEMENT(i, j, result)
        for (int k = 0; k < a.cols; k++)
            result.at[i][j] += a.at[i][k] * b.at[k][j];
    return result;
}

struct matrix matrix_multiply_on_side(int side, struct matrix a, struct matrix b)
{
    return side == 'L' ? matrix_multiply(a, b) : matrix_multiply(b, a);
}

struct matrix matrix_make_diagonal(struct matrix vector, int rows, int cols, int row, int col)
{
    struct matrix result = {.rows = rows, .cols = cols};
    for (int i = 0; i < vector.rows; i++)
        result.at[row + i][col + i] = vector.at[i][0];
    return result;
}

struct matrix matrix_extract_triangle(int uplo, struct matrix a)
{
    FOR_EACH_ELEMENT(i, j, a)
        if (uplo == 'U' ? i > j : i < j)
            a.at[i][j] = 0;
    return a;
}

struct matrix matrix_swap_rows(struct matrix a, int first_row, int second_row)
{
    for (int j = 0; j < a.cols; j++) {
        complex_double saved = a.at[first_row][j];
        a.at[first_row][j] = a.at[second_row][j];
        a.at[second_row][j] = saved;
    }
    return a;
}

double matrix_get_max_difference(struct matrix a, struct matrix b)
{
    double largest = a.rows == b.rows && a.cols == b.cols ? 0 : NAN;
    FOR_EACH_ELEMENT(i, j, a) {
        double difference = cabs(a.at[i][j] - b.at[i][j]);
        if (isnan(difference) || difference > largest)
            largest = difference;
    }
    return largest;
}
