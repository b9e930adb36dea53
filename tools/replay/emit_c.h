/* Writes a replay plan as a C program that depends only on NVIDIA's headers and libraries. */
#pragma once

#include "tools/replay/plan.h"

/* repeat_count is as for measure_get_run_count(). The caller frees the result. */
GString *emit_c_program(const struct replay_plan *plan, unsigned repeat_count);
