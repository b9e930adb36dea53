/* Reads and writes single elements of any type, for the arithmetic that OpenBLAS does not do. */
#pragma once

#include <complex.h>

#include "tools/standin/routines/routine_call.h"

#define FOR_EACH_ELEMENT(i, j, operand)                                                            \
    for (int64_t(j) = 0; (j) < (operand)->cols; (j)++)                                             \
        for (int64_t(i) = 0; (i) < (operand)->rows; (i)++)

enum conversion_direction { TO_COMPUTE_TYPE, TO_USER_TYPE };

size_t get_element_size(cudaDataType type);
bool is_complex(cudaDataType type);
cudaDataType get_real_type(cudaDataType type);
/* Maps 16-bit floats and 64-bit integers, which OpenBLAS lacks, to 32-bit types. */
cudaDataType get_compute_type(cudaDataType type);
void store_value(cudaDataType type, void *address, double complex value);
/* Converts between operand->user_data and operand->data, if they differ. */
void convert_operand(const struct routine_operand *operand, enum conversion_direction direction);

/* These access the current batch item. */
void *get_element_address(const struct routine_operand *operand, int64_t row, int64_t col);
double complex get_element(const struct routine_operand *operand, int64_t row, int64_t col);
void set_element(const struct routine_operand *operand, int64_t row, int64_t col,
                 double complex value);
/* Returns an element of op(operand), where trans is 'N', 'T' or 'C'. */
double complex get_op_element(int64_t trans, const struct routine_operand *operand, int64_t row,
                              int64_t col);

/* These allocate scratch memory with the compute type of type_source. A matrix is zero-filled. */
struct routine_operand allocate_matrix(struct routine_call *call,
                                       const struct routine_operand *type_source, int64_t rows,
                                       int64_t cols);
void *allocate_scalar(struct routine_call *call, const struct routine_operand *type_source,
                      double complex value);
