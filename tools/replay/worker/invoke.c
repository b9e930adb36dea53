/*
 * In the x86-64 System V ABI, integers and pointers fill six registers and then the stack, in
 * order, and floating-point values use eight separate registers. The caller pops the stack
 * arguments, so one prototype with the maximum number of each class can call every function.
 */
#include "tools/replay/worker/invoke.h"

#define TEN_ELEMENTS(a, i)                                                                         \
    (a)[i], (a)[(i) + 1], (a)[(i) + 2], (a)[(i) + 3], (a)[(i) + 4], (a)[(i) + 5], (a)[(i) + 6],    \
        (a)[(i) + 7], (a)[(i) + 8], (a)[(i) + 9]
#define REPEAT_FIVE(type) type, type, type, type, type
#define TEN_WORDS REPEAT_FIVE(uint64_t), REPEAT_FIVE(uint64_t)
typedef int32_t generic_function(TEN_WORDS, TEN_WORDS, TEN_WORDS, double, double, double, double);
static_assert(MAX_STEP_ARGUMENTS == 30,
              "generic_function must have MAX_STEP_ARGUMENTS integer parameters");

static union value evaluate_argument(const struct step_argument *argument)
{
    if (!argument->variable)
        return argument->value;
    return argument->is_address ? (union value){.address = argument->variable->words}
                                : (union value){.u = argument->variable->words[0]};
}

int32_t invoke_function(void *address, const struct program_step *step)
{
    uint64_t words[MAX_STEP_ARGUMENTS] = {};
    union value reals[MAX_STEP_ARGUMENTS] = {{}}; /* at most four are used */
    size_t word_count = 0;
    size_t real_count = 0;
    const struct api_layout *layout = step->function ? step->function->layout : nullptr;
    for (int i = 0; i < (layout ? layout->argument_count : MAX_STEP_ARGUMENTS); i++) {
        enum value_type type = layout ? layout->fields[i].type : TYPE_INT64;
        union value value = evaluate_argument(&step->arguments[i]);
        /* Both parts of a cuComplex are passed in one register. */
        if (type == TYPE_FLOAT && layout->fields[i].is_imaginary)
            reals[real_count - 1].u |= value.u << 32;
        else if (type == TYPE_FLOAT || type == TYPE_DOUBLE)
            reals[real_count++].u = type == TYPE_FLOAT ? (uint32_t)value.u : value.u;
        else
            words[word_count++] = value.u;
    }
    return ((generic_function *)address)(TEN_ELEMENTS(words, 0), TEN_ELEMENTS(words, 10),
                                         TEN_ELEMENTS(words, 20), reals[0].f64, reals[1].f64,
                                         reals[2].f64, reals[3].f64);
}
