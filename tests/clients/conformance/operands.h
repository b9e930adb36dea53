/*
 * The operands of the current test case, in one device allocation. The padding around and between
 * their elements holds a fill pattern, so an out-of-bounds read corrupts the result and an
 * out-of-bounds write is detected.
 */
#pragma once

#include "tests/clients/conformance/test_case.h"

enum { BATCH_COUNT = 3 };

struct operand {
    const char *name;
    unsigned flags;
    cudaDataType type;
    int rows, cols, ld, min_ld, inc, lower_bandwidth, upper_bandwidth;
    bool on_host;
    size_t offset, stride, pointer_array_offset;
    struct matrix initial[BATCH_COUNT];
};

void operands_reset(const struct test_case *test_case);
void operands_upload(void);
void operands_download(void);
/*
 * Reports each operand that changed, padding included, outside the elements that read_output has
 * read or allow_writes has exempted.
 */
void operands_check_stray_writes(void);

/* Returns nullptr if the current case has no operand of that name. */
const struct operand *operand_find(const char *name);
void *operand_get_address(const struct operand *operand);
void *operand_get_pointer_array(const struct operand *operand);
size_t get_element_size(cudaDataType type);

/*
 * Each fills the operand with pseudorandom values, which the caller may change before the upload.
 */
struct matrix *create_matrix(const char *name, int rows, int cols, unsigned flags);
struct matrix *create_vector(const char *name, int length, int inc, unsigned flags);
complex_double *create_scalar(const char *name, unsigned flags);

/* Returns the operand's value before the call, at the current batch_index. */
struct matrix get_input(const char *name);
complex_double get_input_scalar(const char *name);
/* Returns its value after the call, and exempts those elements from the stray-write check. */
struct matrix read_output(const char *name);
/* Exempts the operand, including an unreferenced triangle, from the stray-write check. */
void allow_writes(const char *name);
/* Like allow_writes, and also exempts the padding between columns. */
void allow_padding_writes(const char *name);
/* Compares the current batch entry with its input, except for elements that were already read. */
bool operand_was_modified(const char *name);

void expect_matrix_near(const char *label, struct matrix actual, struct matrix expected);
/*
 * Compares the output with expected. For a symmetric operand, only the stored triangle is compared.
 */
void expect_output(const char *name, struct matrix expected);
