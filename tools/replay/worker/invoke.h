/* Calls a function whose parameters are known only at run time. */
#pragma once

#include "tools/replay/call_program.h"

/* If step->function is nullptr, every argument is passed as a 64-bit integer. */
int32_t invoke_function(void *address, const struct program_step *step);
