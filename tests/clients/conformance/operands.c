/* Lays out, transfers and compares the operands of a test case. */
#include "tests/clients/conformance/operands.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ARENA_SIZE = 1 << 15, MAX_OPERANDS = 10, ALIGNMENT = 64, FILL_BYTE = 0x55, LD_PADDING = 2 };

static const struct test_case *current_case;
static struct operand operands[MAX_OPERANDS];
static int operand_count;
static size_t used_bytes;
static unsigned seed;

static char *device_arena;
static alignas(ALIGNMENT) char uploaded[ARENA_SIZE], host_arena[ARENA_SIZE], downloaded[ARENA_SIZE];

static bool is_complex(cudaDataType type)
{
    return type == CUDA_C_32F || type == CUDA_C_64F;
}

static cudaDataType get_real_type(cudaDataType type)
{
    return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
}

size_t get_element_size(cudaDataType type)
{
    static const size_t sizes[] = {[CUDA_R_16F] = 2, [CUDA_R_16BF] = 2, [CUDA_R_32I] = 4,
                                   [CUDA_R_32F] = 4, [CUDA_R_64I] = 8,  [CUDA_R_64F] = 8,
                                   [CUDA_C_32F] = 8, [CUDA_C_64F] = 16};
    return sizes[type];
}

/*
 * Encodes half precision or bfloat16. Does not round, because the inputs are exactly representable.
 */
static uint16_t encode_16_bit_float(double value, int fraction_bits)
{
    int exponent = 0;
    int bias = (1 << (14 - fraction_bits)) - 1;
    if (isnan(value) || value == 0)
        return value == 0 ? 0 : 0x7fff;
    int fraction = (int)ldexp(frexp(fabs(value), &exponent) - 0.5, fraction_bits + 1);
    return (value < 0) << 15 | (exponent - 1 + bias) << fraction_bits | fraction;
}

static double decode_16_bit_float(uint16_t bits, int fraction_bits)
{
    int bias = (1 << (14 - fraction_bits)) - 1;
    int exponent = (bits & 0x7fff) >> fraction_bits;
    double fraction = ldexp(bits & ((1 << fraction_bits) - 1), -fraction_bits);
    return (bits >> 15 ? -1 : 1) * (exponent ? ldexp(1 + fraction, exponent - bias) : 0);
}

#define NATIVE_TYPES(X)                                                                            \
    X(CUDA_R_32I, int32_t)                                                                         \
    X(CUDA_R_64I, int64_t)                                                                         \
    X(CUDA_R_32F, float)                                                                           \
    X(CUDA_R_64F, double)                                                                          \
    X(CUDA_C_32F, float complex)                                                                   \
    X(CUDA_C_64F, double complex)

static void store_element(cudaDataType type, void *address, complex_double value)
{
#define STORE(label, c_type)                                                                       \
    if (type == (label))                                                                           \
        *(c_type *)address = (c_type)value;
    NATIVE_TYPES(STORE)
    if (get_element_size(type) == 2)
        *(uint16_t *)address = encode_16_bit_float(creal(value), type == CUDA_R_16F ? 10 : 7);
}

static complex_double load_element(cudaDataType type, const void *address)
{
#define LOAD(label, c_type)                                                                        \
    if (type == (label))                                                                           \
        return (complex_double) * (const c_type *)address;
    NATIVE_TYPES(LOAD)
    return decode_16_bit_float(*(const uint16_t *)address, type == CUDA_R_16F ? 10 : 7);
}

/* Returns the index of element (i, j) in the operand's storage, or -1 if it is not stored. */
static int get_storage_index(const struct operand *operand, int i, int j)
{
    if (operand->inc)
        return operand->inc > 0 ? i * operand->inc : (i + 1 - operand->rows) * operand->inc;
    if (i - j > operand->lower_bandwidth || j - i > operand->upper_bandwidth ||
        (operand->flags & TRIANGULAR && current_case->diag == 'U' && i == j))
        return -1;
    if (operand->flags & PACKED)
        return current_case->uplo == 'U' ? i + j * (j + 1) / 2
                                         : i + j * (2 * operand->rows - j - 1) / 2;
    return (operand->flags & BAND ? operand->upper_bandwidth + i - j : i) + j * operand->ld;
}

static size_t get_byte_offset(const struct operand *operand, int batch_index, int index)
{
    return operand->offset +
           (batch_index * operand->stride + index) * get_element_size(operand->type);
}

/* Fills in the elements that are not stored: a mirrored triangle, a unit diagonal or zeros. */
static struct matrix expand_structure(const struct operand *operand, struct matrix stored)
{
    FOR_EACH_ELEMENT(i, j, stored) {
        if (get_storage_index(operand, i, j) >= 0)
            continue;
        stored.at[i][j] = i == j;
        if (operand->flags & (SYMMETRIC | HERMITIAN) && get_storage_index(operand, j, i) >= 0)
            stored.at[i][j] = operand->flags & HERMITIAN ? conj(stored.at[j][i]) : stored.at[j][i];
    }
    return stored;
}

static size_t reserve_bytes(size_t size)
{
    size_t offset = used_bytes;
    used_bytes += (size / ALIGNMENT + 2) * ALIGNMENT;
    if (used_bytes > ARENA_SIZE)
        abort();
    memset(uploaded + offset, FILL_BYTE, used_bytes - offset);
    return offset;
}

static cudaDataType get_operand_type(unsigned flags)
{
    const struct precision *precision = current_case->precision;
    if (flags & (INTEGER | INDEX_TYPE))
        return flags & INDEX_TYPE && current_case->is_64_bit ? CUDA_R_64I : CUDA_R_32I;
    cudaDataType type = flags & OUTPUT_TYPE ? precision->output : precision->input;
    type = flags & SCALAR ? precision->scalar : type;
    return flags & REAL ? get_real_type(type) : type;
}

static void compute_layout(struct operand *operand)
{
    operand->lower_bandwidth = operand->flags & BAND ? current_case->kl : MAX_DIMENSION;
    operand->upper_bandwidth = operand->flags & BAND ? current_case->ku : MAX_DIMENSION;
    if (operand->flags & (SYMMETRIC | HERMITIAN | TRIANGULAR)) {
        int width = operand->flags & BAND ? current_case->k : MAX_DIMENSION;
        operand->lower_bandwidth = current_case->uplo == 'L' ? width : 0;
        operand->upper_bandwidth = current_case->uplo == 'U' ? width : 0;
    }
    operand->min_ld = operand->flags & BAND
                          ? operand->lower_bandwidth + operand->upper_bandwidth + 1
                      : operand->rows > 0 ? operand->rows
                                          : 1;
    operand->ld = operand->min_ld + (current_case->variant % 2 ? 0 : LD_PADDING);
    operand->stride =
        operand->inc ? operand->rows * abs(operand->inc) : operand->ld * operand->cols;
    if (!(operand->flags & UNPADDED))
        operand->stride = (operand->inc ? operand->stride / 8 + 1 : MAX_DIMENSION + LD_PADDING) * 8;
    operand->offset =
        reserve_bytes(BATCH_COUNT * operand->stride * get_element_size(operand->type));
    operand->pointer_array_offset = reserve_bytes(BATCH_COUNT * sizeof(void *));
    operand->on_host =
        operand->flags & ON_HOST || (operand->flags & SCALAR && !current_case->has_device_scalars);
}

/* Returns a nonzero value that every type represents exactly. */
static double generate_random_value(cudaDataType type)
{
    seed = seed * 1103515245 + 12345;
    int steps = (int)(seed >> 16 & 15) - 8;
    return (steps + (steps >= 0)) * (type == CUDA_R_32I ? 1 : 0.125);
}

static struct matrix *create_operand(const char *name, int rows, int cols, int inc, unsigned flags)
{
    if (current_case->batch_index == 0) {
        operands[operand_count] = (struct operand){
            name, flags, get_operand_type(flags), .rows = rows, .cols = cols, .inc = inc};
        compute_layout(&operands[operand_count++]);
    }
    struct operand *operand = (struct operand *)operand_find(name);
    struct matrix *initial = &operand->initial[current_case->batch_index];
    *initial = (struct matrix){.rows = rows, .cols = cols};
    FOR_EACH_ELEMENT(i, j, *initial) {
        initial->at[i][j] = generate_random_value(operand->type);
        if (i == j && flags & DIAGONALLY_DOMINANT)
            initial->at[i][j] += MAX_DIMENSION;
        if (is_complex(operand->type) && !(i == j && flags & HERMITIAN))
            initial->at[i][j] += I * generate_random_value(operand->type);
    }
    return initial;
}

struct matrix *create_matrix(const char *name, int rows, int cols, unsigned flags)
{
    return create_operand(name, rows, cols, 0, flags);
}

struct matrix *create_vector(const char *name, int length, int inc, unsigned flags)
{
    return create_operand(name, length > 0 ? length : 0, 1, inc, flags);
}

complex_double *create_scalar(const char *name, unsigned flags)
{
    return &create_vector(name, 1, 1, flags | SCALAR)->at[0][0];
}

const struct operand *operand_find(const char *name)
{
    for (int i = 0; i < operand_count; i++)
        if (strcmp(operands[i].name, name) == 0)
            return &operands[i];
    return nullptr;
}

void *operand_get_address(const struct operand *operand)
{
    return (operand->on_host ? host_arena : device_arena) + operand->offset;
}

void *operand_get_pointer_array(const struct operand *operand)
{
    return device_arena + operand->pointer_array_offset;
}

void operands_reset(const struct test_case *test)
{
    current_case = test;
    operand_count = 0;
    used_bytes = 0;
    seed = test->variant;
    if (!device_arena)
        EXPECT(cudaMalloc((void **)&device_arena, ARENA_SIZE), cudaSuccess);
}

void operands_upload(void)
{
    for (struct operand *operand = operands; operand < operands + operand_count; operand++) {
        for (int batch_index = 0; batch_index < BATCH_COUNT; batch_index++) {
            ((char **)(uploaded + operand->pointer_array_offset))[batch_index] =
                device_arena + get_byte_offset(operand, batch_index, 0);
            FOR_EACH_ELEMENT(i, j, operand->initial[batch_index])
                if (get_storage_index(operand, i, j) >= 0)
                    store_element(operand->type,
                                  uploaded + get_byte_offset(operand, batch_index,
                                                             get_storage_index(operand, i, j)),
                                  operand->initial[batch_index].at[i][j]);
        }
    }
    memcpy(host_arena, uploaded, used_bytes);
    cudaMemcpy(device_arena, uploaded, used_bytes, cudaMemcpyHostToDevice);
}

void operands_download(void)
{
    EXPECT(cudaMemcpy(downloaded, device_arena, used_bytes, cudaMemcpyDeviceToHost), cudaSuccess);
    for (struct operand *operand = operands; operand < operands + operand_count; operand++)
        if (operand->on_host)
            memcpy(downloaded + operand->offset, host_arena + operand->offset,
                   operand->pointer_array_offset - operand->offset);
}

void operands_check_stray_writes(void)
{
    for (struct operand *operand = operands; operand < operands + operand_count; operand++) {
        for (size_t byte = operand->offset; byte < operand->pointer_array_offset; byte++) {
            if (uploaded[byte] != downloaded[byte]) {
                report_mismatch("unexpected write to %s[%zu]", operand->name,
                                (byte - operand->offset) / get_element_size(operand->type));
                break;
            }
        }
    }
}

struct matrix get_input(const char *name)
{
    const struct operand *operand = operand_find(name);
    return expand_structure(operand, operand->initial[current_case->batch_index]);
}

complex_double get_input_scalar(const char *name)
{
    return operand_find(name)->initial[0].at[0][0];
}

/* Returns an output element, and exempts it from the stray-write check. */
static complex_double consume_element(const struct operand *operand, int index)
{
    size_t offset = get_byte_offset(operand, current_case->batch_index, index);
    memcpy(uploaded + offset, downloaded + offset, get_element_size(operand->type));
    return load_element(operand->type, downloaded + offset);
}

struct matrix read_output(const char *name)
{
    const struct operand *operand = operand_find(name);
    struct matrix stored = {.rows = operand->rows, .cols = operand->cols};
    FOR_EACH_ELEMENT(i, j, stored)
        stored.at[i][j] = get_storage_index(operand, i, j) >= 0
                              ? consume_element(operand, get_storage_index(operand, i, j))
                              : 0;
    return expand_structure(operand, stored);
}

void allow_writes(const char *name)
{
    const struct operand *operand = operand_find(name);
    FOR_EACH_ELEMENT(i, j, operand->initial[0])
        consume_element(operand, i + j * operand->ld);
}

void allow_padding_writes(const char *name)
{
    const struct operand *operand = operand_find(name);
    for (int index = 0; index < operand->ld * operand->cols; index++)
        consume_element(operand, index);
}

bool operand_was_modified(const char *name)
{
    const struct operand *operand = operand_find(name);
    size_t offset = get_byte_offset(operand, current_case->batch_index, 0);
    return memcmp(uploaded + offset, downloaded + offset,
                  operand->stride * get_element_size(operand->type)) != 0;
}

void expect_matrix_near(const char *label, struct matrix actual, struct matrix expected)
{
    double size = matrix_get_max_difference(expected, matrix_scale(0, expected));
    if (!(matrix_get_max_difference(actual, expected) <=
          current_case->precision->tolerance * (1 + size)))
        report_mismatch("%s differs by %g; its first element is %g, expected %g", label,
                        matrix_get_max_difference(actual, expected), creal(actual.at[0][0]),
                        creal(expected.at[0][0]));
}

void expect_output(const char *name, struct matrix expected)
{
    expect_matrix_near(name, read_output(name), expand_structure(operand_find(name), expected));
}
