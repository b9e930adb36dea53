/*
 * One call of any precision and variant, with its arguments under common names. A routine sets each
 * operand's shape, and then computes one batch item at a time:
 *
 *     set_matrix_shape(&call->A, call->m, call->n);
 *     while (next_batch_item(call))
 *         ...
 */
#pragma once

#include <library_types.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/api/parameter_kind.h"

enum argument_role {
    ARGUMENT_IGNORED,
    ARGUMENT_HANDLE,
    ARGUMENT_OPTION,
    ARGUMENT_SIZE,
    ARGUMENT_NUMBER,
    /* Properties of an operand. */
    ARGUMENT_LD,
    ARGUMENT_INC,
    ARGUMENT_STRIDE,
    ARGUMENT_TYPE,
    /* Operands. */
    ARGUMENT_ARRAY,
    ARGUMENT_POINTER_ARRAY, /* one array for each batch item */
    ARGUMENT_SCALAR,        /* on the host or the device, by pointer mode */
    ARGUMENT_HOST,
};

struct routine_parameter {
    const char *name;
    enum argument_role role;
    unsigned offset;     /* in routine_call: of its member, or of the operand that it describes */
    const char *letters; /* of an option, in the order of its enumeration */
    cudaDataType type;
    bool is_letter, is_input;
    /* From trace/api/arguments.txt. */
    enum parameter_kind rule;
    const struct routine_parameter
        *upper_bound; /* the parameter that this one must not exceed, if any */
};

/* A call is empty if m or n is 0. It has no work if it is empty, or nrhs or batch is 0. */
enum quirk {
    KEEPS_INFO_IF_EMPTY = 1 << 0,          /* does not write info */
    KEEPS_INFO_WITHOUT_WORK = 1 << 1,      /* likewise, also for an invalid argument */
    CLEARS_ONE_INFO_WITHOUT_WORK = 1 << 2, /* only the first of a batch */
    SETS_MAX_INFO_IF_EMPTY = 1 << 3,       /* INT_MAX */
    POSITIVE_POSITIONS = 1 << 4,           /* of an invalid argument; later infos are 0 */
    COUNTS_EVERY_PARAMETER = 1 << 5,       /* the types and `params` too */
    SUCCEEDS_WITH_SHORT_LD = 1 << 6,       /* only info reports it */
    CLEARS_HOST_INFO_FIRST = 1 << 7,       /* before validating the handle */
    WIDE_IS_UNSUPPORTED = 1 << 8,          /* m < n returns NOT_SUPPORTED */
    WIDE_HAS_NO_POSITION = 1 << 9,         /* m < n returns INVALID_VALUE, and sets info to 0 */
};

struct routine_call;
typedef void routine_implementation(struct routine_call *);

struct routine_entry {
    const char *name;
    const char *routine; /* the BLAS or LAPACK name, without the precision */
    const char *prefix;  /* of the Fortran name where it has two letters, as in scnrm2 */
    routine_implementation *implementation;
    const struct routine_parameter *parameters;
    int parameter_count;
    unsigned quirks;
};

struct standin_handle {
    void *stream;
    int pointer_mode, atomics_mode, math_mode, sm_count, deterministic_mode;
};

struct routine_operand {
    const struct routine_parameter *parameter; /* nullptr if the function lacks the operand */
    char *argument;
    int64_t ld; /* or a vector's increment */
    int64_t stride;
    int64_t rows, cols;
    cudaDataType type;
    bool is_vector, has_stride;
    const struct routine_operand *scale; /* the operand is not read if this is 0 */
    /* The current batch item: in the program's memory, and converted to the compute type. */
    char *user_data, *data;
};

/* Fortran is passed the addresses of these 64-bit members, and reads their low 32 or 8 bits. */
struct routine_call {
    const struct routine_entry *function;
    const struct standin_handle *handle;
    int64_t trans, transb, uplo, side, diag, jobz, jobu, jobvt; /* as LAPACK's letters */
    int64_t m, n, k, kl, ku, nrhs, batch, lwork, econ, k1, k2, compute, ignored;
    struct routine_operand alpha, beta, result, a, b, c, s, param, d1, d2, x1, y1;
    struct routine_operand A, B, C, x, y, values, e, tau, taup, U, V, pivots, work, info;
    struct routine_operand host_info, size, host_size;

    bool is_solver;
    bool accepts_any_size;  /* a negative size counts as 0, and an increment may be 0 */
    int combination_status; /* for an invalid combination of individually valid arguments */
    uint32_t invalid_mask;  /* bit i is set if parameter i is invalid */
    int status;
    int64_t next_batch_index;
    struct scratch_block *scratch;
};

/* What every _bufferSize returns, in elements or bytes. The routines allocate their own memory. */
enum { WORKSPACE_SIZE = 64 };

void set_matrix_shape(struct routine_operand *operand, int64_t rows, int64_t cols);
void set_vector_length(struct routine_operand *operand, int64_t length);
/* Marks the parameter that is stored in member as invalid, unless condition holds. */
void require_argument(struct routine_call *call, const void *member, bool condition);
bool has_parameter(const struct routine_call *call, const void *member);

/* Returns the member of call that stores the parameter's value. */
int64_t *get_member(struct routine_call *call, const struct routine_parameter *parameter);
/* Returns zero-filled memory that is valid until free_scratch, at the end of the batch item. */
void *allocate_scratch(struct routine_call *call, size_t size);
void free_scratch(struct routine_call *call);

static inline int64_t min_int64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline bool has_quirk(const struct routine_call *call, enum quirk quirk)
{
    return call->function->quirks & quirk;
}

/* A batch has one info for each item, or a single one if info has a stride (of 0). */
static inline int64_t get_info_count(const struct routine_call *call)
{
    return call->info.has_stride ? 1 : call->batch;
}

/* True for every element if the function has no uplo. */
static inline bool is_in_triangle(const struct routine_call *call, int64_t row, int64_t col)
{
    return call->uplo == 'U' ? row <= col : call->uplo != 'L' || row >= col;
}

static inline struct routine_operand *get_operand(struct routine_call *call,
                                                  const struct routine_parameter *parameter)
{
    return (struct routine_operand *)((char *)call + parameter->offset);
}

#define FOR_EACH_PARAMETER(parameter, call)                                                        \
    for (const struct routine_parameter *(parameter) = (call)->function->parameters;               \
         (parameter) < (call)->function->parameters + (call)->function->parameter_count;           \
         (parameter)++)
