/* Calls OpenBLAS's BLAS and LAPACK routines by name, in the precision of the call. */
#pragma once

#include "tools/standin/routines/elements.h"

enum { MAX_FORTRAN_ARGUMENTS = 20 };

/* Stores the routine's return value in call->result. `arguments` ends with nullptr. */
void call_fortran(struct routine_call *call, const char *routine_name,
                  const void *const *arguments);
/* Calls the Fortran routine of the same name, with the arguments that it takes, in order. */
void forward_to_fortran(struct routine_call *call);

#define CALL_FORTRAN(call, name, ...)                                                              \
    call_fortran(call, name, (const void *[]){__VA_ARGS__, nullptr})
#define WITH_LD(operand) (operand).data, &(operand).ld
