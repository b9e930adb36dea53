/* The arrays that a call reads and writes, and its operation count, as operands.txt gives them. */
#pragma once

#include "trace/api/formula.h"

enum operand_access { ACCESS_IN = 1, ACCESS_OUT, ACCESS_INOUT };
/* Which of a matrix's elements the routine uses. */
enum operand_form { FORM_FULL, FORM_TRIANGLE, FORM_PARTIAL };

enum { MAX_OPERANDS = 4, MAX_AUXILIARY_ARRAYS = 4 };

/*
 * An operand of a function. Like struct api_field, the generated structs contain no pointers. Each
 * *_index member is a field index, or -1 if the function has no such field.
 */
struct api_operand {
    uint8_t access; /* enum operand_access */
    uint8_t form;   /* enum operand_form */
    bool is_vector;
    bool is_pointer_array; /* the argument is an array with one pointer for each batch index */
    int8_t address_index;
    int8_t ld_index; /* the leading dimension, or a vector's increment */
    int8_t stride_index;
    int8_t order_index;
    int8_t type_index;
    int8_t element_size_index;
    int8_t fixed_type;                    /* the cudaDataType that the prototype implies, or -1 */
    uint8_t rows_formula[MAX_SIZE_TERMS]; /* or a vector's length */
    uint8_t columns_formula[MAX_SIZE_TERMS];
};

/* operands.txt defines each kind. */
enum auxiliary_kind {
    AUXILIARY_PIVOTS,
    AUXILIARY_VECTOR,
    AUXILIARY_HOST_VALUES,
    AUXILIARY_LEFT_VECTORS,
    AUXILIARY_RIGHT_VECTORS,
    AUXILIARY_SQUARE_MATRIX,
};

/* An array argument of a solver for which the table gives only an upper bound on the size. */
struct api_auxiliary_array {
    uint8_t kind; /* enum auxiliary_kind */
    bool is_pointer_array;
    int8_t address_index;
    int8_t ld_index;
    int8_t stride_index;
};

/* In the order of the outputs of a _bufferSize function. */
enum workspace_location { WORKSPACE_ON_DEVICE, WORKSPACE_ON_HOST, WORKSPACE_LOCATION_COUNT };

struct api_workspace {
    int8_t address_index;
    int8_t size_index;
};

struct api_routine {
    uint8_t operand_count;
    uint8_t auxiliary_array_count;
    bool can_fail_numerically; /* valid arguments can result in devInfo > 0 */
    uint8_t flops_formula[MAX_FLOPS_TERMS];
    struct api_operand operands[MAX_OPERANDS];
    struct api_auxiliary_array auxiliary_arrays[MAX_AUXILIARY_ARRAYS];
    struct api_workspace workspaces[WORKSPACE_LOCATION_COUNT];
};

extern const struct api_routine api_routines[];
extern const uint16_t api_routine_indexes[API_FUNCTION_COUNT];

enum float_format {
    FLOAT_FORMAT_OTHER,
    FLOAT_FORMAT_E4M3,
    FLOAT_FORMAT_E5M2,
    FLOAT_FORMAT_F16,
    FLOAT_FORMAT_BF16,
    FLOAT_FORMAT_F32,
    FLOAT_FORMAT_F64
};

/* The bit patterns of a quiet NaN and of +Inf; 0 if the format has none. */
struct non_finite_encoding {
    uint64_t nan;
    uint64_t infinity;
};

/* Indexed by enum float_format. */
extern const struct non_finite_encoding non_finite_encodings[];

struct element_type {
    enum float_format format;
    bool is_complex;
    unsigned bit_count; /* of the real and imaginary parts together; 0 if unknown */
};

/* An operand of one call, in column-major terms. A vector is one row whose ld is its increment. */
struct call_operand {
    const struct api_operand *spec;
    enum operand_access access; /* without ACCESS_IN if beta is 0 and scales this operand */
    enum operand_form form;
    struct element_type element;
    uint64_t address; /* of the pointer array, if spec->is_pointer_array */
    int64_t rows;
    int64_t columns;
    int64_t ld;
    int64_t batch_count;
    int64_t stride;
};

/* Returns a routine without operands for a function that has no row in operands.txt. */
const struct api_routine *api_get_routine(const struct api_function *function);
/* Stores the non-empty operands whose sizes are known, main result first. Returns their count. */
size_t call_get_operands(const struct call *call, struct call_operand operands[MAX_OPERANDS]);
/* Returns the distance from the first byte to past the last; for a pointer array, its size. */
uint64_t operand_get_extent_bytes(const struct call_operand *operand);
/* Whether address is inside an element, as opposed to the padding between columns or matrices. */
bool operand_contains_address(const struct call_operand *operand, uint64_t address);
/* Returns the floating-point operations of the entire batch, or 0 if unknown. */
double call_count_flops(const struct call *call);
/* Returns the bytes read plus the bytes written, counting each element once; or 0 if unknown. */
double call_count_bytes(const struct call *call);
/* Returns the formula of the smallest valid leading dimension; nullptr for a vector or if tiled. */
const uint8_t *operand_get_min_ld_formula(const struct api_operand *spec, const struct call *call);
/* data_type is a cudaDataType. The result is all zeros for an unknown one. */
struct element_type element_type_from_cuda_type(int64_t data_type);
