/*
 * A call program: the variables and steps that make one call on generated data. The worker executes
 * it, and --emit-c writes it as C.
 */
#pragma once

#include <glib.h>

#include "tools/replay/embedded/arrays.h"
#include "trace/api/api.h"

struct program_variable {
    char *name;          /* nullptr for a constant that is passed by address */
    const char *c_type;  /* nullptr for an array */
    char *c_initializer; /* may be nullptr */
    bool is_input;       /* the call reads the array */
    /* If not nullptr, an earlier step stores the array's element_count in this variable. */
    const struct program_variable *count_variable;
    union {
        struct array array;
        alignas(16) uint64_t words[8]; /* a scalar or object; cuDoubleComplex needs the alignment */
    };
};

/* The value or address of `variable`, or the constant `value` if variable is nullptr. */
struct step_argument {
    struct program_variable *variable;
    bool is_address;
    union value value;
};

#define ARGUMENT_CONSTANT(number) ((struct step_argument){.value.i = (int64_t)(number)})
#define ARGUMENT_VALUE_OF(source) ((struct step_argument){.variable = (source)})
#define ARGUMENT_ADDRESS_OF(source)                                                                \
    ((struct step_argument){.variable = (source), .is_address = true})

enum step_kind { STEP_CALL, STEP_CREATE_ARRAY, STEP_SELECT_ALGORITHM };
enum {
    MAX_STEP_ARGUMENTS = 30,
    /* These two describe select_algorithm() in embedded/algorithm.h. */
    SELECT_ALGORITHM_ARGUMENT_COUNT = 14,
    SELECT_ALGORITHM_ID_INDEX = 7
};

struct program_step {
    enum step_kind kind;
    const struct api_function *function; /* nullptr unless kind is STEP_CALL */
    struct step_argument arguments[MAX_STEP_ARGUMENTS];
};

struct call_program {
    char *unsupported_reason; /* if not nullptr, the other fields are incomplete */
    GPtrArray *variables;
    GArray *setup_steps;
    struct program_step call_step;
    struct program_variable *dev_info; /* may be nullptr */
    GArray *cleanup_steps;             /* each step destroys its first argument */
    bool has_default_scalars;          /* 1 replaces an alpha or beta that is not in the trace */
};

static inline struct program_step *get_step(const GArray *steps, guint index)
{
    return &g_array_index(steps, struct program_step, index);
}
