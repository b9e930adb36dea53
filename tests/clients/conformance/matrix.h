/* Small dense matrices, passed by value, for the reference results. Uses no BLAS. */
#pragma once

#include <complex.h>

enum { MAX_DIMENSION = 6 };

typedef double complex complex_double;

struct matrix {
    int rows, cols;
    complex_double at[MAX_DIMENSION][MAX_DIMENSION];
};

#define FOR_EACH_ELEMENT(i, j, matrix)                                                             \
    for (int(j) = 0; (j) < (matrix).cols; (j)++)                                                   \
        for (int(i) = 0; (i) < (matrix).rows; (i)++)

static inline int min_int(int a, int b)
{
    return a < b ? a : b;
}

struct matrix matrix_from_scalar(complex_double value);
struct matrix matrix_make_identity(int order);
/* Truncates a, or pads it with zeros. */
struct matrix matrix_resize(struct matrix a, int rows, int cols);
/* Returns a, its transpose or its conjugate transpose, for a trans of 'N', 'T' or 'C'. */
struct matrix matrix_apply_op(int trans, struct matrix a);
struct matrix matrix_scale(complex_double factor, struct matrix a);
struct matrix matrix_add(struct matrix a, struct matrix b);
struct matrix matrix_multiply(struct matrix a, struct matrix b);
/* Returns a * b for side 'L', and b * a for side 'R'. */
struct matrix matrix_multiply_on_side(int side, struct matrix a, struct matrix b);
/* Returns a rows x cols matrix with vector on the diagonal that starts at (row, col). */
struct matrix matrix_make_diagonal(struct matrix vector, int rows, int cols, int row, int col);
/* Keeps the upper ('U') or lower ('L') triangle, and zeroes the other elements. */
struct matrix matrix_extract_triangle(int uplo, struct matrix a);
struct matrix matrix_swap_rows(struct matrix a, int first_row, int second_row);
/*
 * Returns max
 * a[i][j] - b[i][j]
 * , or NaN if an element is NaN or the shapes differ.
 */
double matrix_get_max_difference(struct matrix a, struct matrix b);
