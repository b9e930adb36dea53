/* The interface of the generated entry points, whose prototypes conflict with NVIDIA's headers. */
#pragma once

#include <cuComplex.h>

#include "tools/standin/routines/routine_call.h"

#define ARGUMENTS(...) ((const int64_t[]){__VA_ARGS__})

/* Returns the function's status. */
int entry_execute(const struct routine_entry *function, const int64_t *arguments);
/* Stores the status for cublasGetError. Defined in cublas.c. */
void entry_execute_legacy(const struct routine_entry *function, const int64_t *arguments);
