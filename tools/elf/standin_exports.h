/* Reports which functions the stand-in (CPU emulation) implements. */
#pragma once

#include "trace/api/api.h"

/* Returns false for a function that has only a stub, which terminates the program. */
bool standin_implements_function(const struct api_function *function);
