/* Adds variables and steps to a call program, and binds them to the arguments of its call. */
#pragma once

#include "tools/replay/call_program_types.h"
#include "tools/replay/replay_call.h"
#include "trace/api/operands.h"

/* Sets unsupported_reason, unless it is already set. */
void call_program_mark_unsupported(struct call_program *program, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* Marks the program as unsupported if `array` could fit in no GPU's memory. */
void call_program_check_array_size(struct call_program *program, const char *name,
                                   const struct array *array);

#define ADD_SETUP_CALL(program, id, ...)                                                           \
    g_array_append_vals((program)->setup_steps,                                                    \
                        &(struct program_step){STEP_CALL, &api_functions[id], {__VA_ARGS__}}, 1)

struct program_variable *call_program_add_variable(struct call_program *program, const char *c_type,
                                                   const char *name);
struct program_variable *call_program_add_array(struct call_program *program, const char *name,
                                                struct array array);
/* Appends a setup step that calls `create`, with its other arguments 0, and a cleanup step. */
struct program_variable *call_program_add_object(struct call_program *program, const char *c_type,
                                                 const char *name, enum api_id create,
                                                 enum api_id destroy);
/* Returns an empty array of `element`. A type that has no scalar_type is treated as an integer. */
struct array get_array_template(struct element_type element);
/* Adds `array`, and passes it as the argument at argument_index. */
struct program_variable *call_program_bind_array(struct call_program *program, int argument_index,
                                                 struct array array);

static inline struct program_step *call_program_get_last_step(const struct call_program *program)
{
    return get_step(program->setup_steps, program->setup_steps->len - 1);
}

/* Defined in build_*.c. Each binds one kind of argument, or marks the program as unsupported. */
void call_program_bind_operands(struct call_program *program, const struct call *call);
void call_program_bind_solver_arrays(struct call_program *program, const struct call *call);
void call_program_bind_solver_workspaces(struct call_program *program, const struct call *call);
void call_program_bind_lt_descriptors(struct call_program *program, const struct call *call);
