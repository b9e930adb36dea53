/* Reads, writes and converts single elements of any type. */
#include "tools/standin/routines/elements.h"

#include <math.h>

enum { SIGN_BIT = 0x8000, HALF_FRACTION_BITS = 10, BFLOAT_FRACTION_BITS = 7 };

size_t get_element_size(cudaDataType type)
{
    switch (type) {
    case CUDA_C_64F:
        return 16;
    case CUDA_R_64F:
    case CUDA_C_32F:
    case CUDA_R_64I:
        return 8;
    case CUDA_R_32F:
    case CUDA_R_32I:
        return 4;
    default:
        return type == CUDA_R_16F || type == CUDA_R_16BF ? 2 : 1;
    }
}

bool is_complex(cudaDataType type)
{
    return type != get_real_type(type);
}

cudaDataType get_real_type(cudaDataType type)
{
    return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
}

cudaDataType get_compute_type(cudaDataType type)
{
    return get_element_size(type) == 2 ? CUDA_R_32F : type == CUDA_R_64I ? CUDA_R_32I : type;
}

/* The two 16-bit formats differ only in the number of fraction bits. */
static int get_exponent_bias(int fraction_bits)
{
    return (1 << (14 - fraction_bits)) - 1;
}

static double decode_float16(unsigned bits, int fraction_bits)
{
    int bias = get_exponent_bias(fraction_bits);
    int exponent = (int)(bits & ~SIGN_BIT) >> fraction_bits;
    unsigned fraction = bits & ((1U << fraction_bits) - 1);
    double magnitude = exponent
                           ? ldexp(fraction | 1U << fraction_bits, exponent - bias - fraction_bits)
                           : ldexp(fraction, 1 - bias - fraction_bits);
    if (exponent > 2 * bias)
        magnitude = fraction ? NAN : INFINITY;
    return bits & SIGN_BIT ? -magnitude : magnitude;
}

static uint16_t encode_float16(double value, int fraction_bits)
{
    int bias = get_exponent_bias(fraction_bits);
    int exponent = fabs(value) < ldexp(1, 1 - bias) ? 1 - bias : ilogb(value);
    unsigned bits = (2 * bias + 1) << fraction_bits; /* infinity */
    if (isnan(value))
        return SIGN_BIT - 1;
    /* The leading 1 adds itself to the exponent, and so does a carry from rounding. */
    if (exponent <= bias)
        bits = ((exponent + bias - 1) << fraction_bits) +
               lrint(ldexp(fabs(value), fraction_bits - exponent));
    return signbit(value) ? bits | SIGN_BIT : bits;
}

#define C_TYPES(X)                                                                                 \
    X(CUDA_R_32F, float)                                                                           \
    X(CUDA_R_64F, double)                                                                          \
    X(CUDA_C_32F, float complex)                                                                   \
    X(CUDA_C_64F, double complex)                                                                  \
    X(CUDA_R_32I, int32_t)                                                                         \
    X(CUDA_R_64I, int64_t)

static double complex load_value(cudaDataType type, const void *address)
{
    switch (type) {
#define LOAD(label, c_type)                                                                        \
    case label:                                                                                    \
        return (double complex)((const c_type *)address)[0];
        C_TYPES(LOAD)
    default:
        return decode_float16(*(const uint16_t *)address,
                              type == CUDA_R_16F ? HALF_FRACTION_BITS : BFLOAT_FRACTION_BITS);
    }
}

void store_value(cudaDataType type, void *address, double complex value)
{
    switch (type) {
#define STORE(label, c_type)                                                                       \
    case label:                                                                                    \
        *(c_type *)address = (c_type)value;                                                        \
        break;
        C_TYPES(STORE)
    default:
        *(uint16_t *)address = encode_float16(
            creal(value), type == CUDA_R_16F ? HALF_FRACTION_BITS : BFLOAT_FRACTION_BITS);
    }
}

/* A vector with a negative increment starts at the end of its memory. */
static size_t get_element_index(const struct routine_operand *operand, int64_t row, int64_t col)
{
    if (!operand->is_vector)
        return row + col * operand->ld;
    return (operand->ld < 0 ? row + 1 - operand->rows : row) * operand->ld;
}

void convert_operand(const struct routine_operand *operand, enum conversion_direction direction)
{
    if (operand->data == operand->user_data)
        return;
    FOR_EACH_ELEMENT(i, j, operand) {
        char *user_element =
            operand->user_data + get_element_index(operand, i, j) * get_element_size(operand->type);
        if (direction == TO_COMPUTE_TYPE)
            set_element(operand, i, j, load_value(operand->type, user_element));
        else
            store_value(operand->type, user_element, get_element(operand, i, j));
    }
}

void *get_element_address(const struct routine_operand *operand, int64_t row, int64_t col)
{
    return operand->data +
           get_element_index(operand, row, col) * get_element_size(get_compute_type(operand->type));
}

double complex get_element(const struct routine_operand *operand, int64_t row, int64_t col)
{
    return load_value(get_compute_type(operand->type), get_element_address(operand, row, col));
}

void set_element(const struct routine_operand *operand, int64_t row, int64_t col,
                 double complex value)
{
    store_value(get_compute_type(operand->type), get_element_address(operand, row, col), value);
}

double complex get_op_element(int64_t trans, const struct routine_operand *operand, int64_t row,
                              int64_t col)
{
    double complex value =
        trans == 'N' ? get_element(operand, row, col) : get_element(operand, col, row);
    return trans == 'C' ? conj(value) : value;
}

struct routine_operand allocate_matrix(struct routine_call *call,
                                       const struct routine_operand *type_source, int64_t rows,
                                       int64_t cols)
{
    cudaDataType type = get_compute_type(type_source->type);
    return (struct routine_operand){
        .data = allocate_scratch(call, rows * cols * get_element_size(type)),
        .type = type,
        .ld = rows > 0 ? rows : 1,
        .rows = rows,
        .cols = cols};
}

void *allocate_scalar(struct routine_call *call, const struct routine_operand *type_source,
                      double complex value)
{
    struct routine_operand scalar = allocate_matrix(call, type_source, 1, 1);
    set_element(&scalar, 0, 0, value);
    return scalar.data;
}
