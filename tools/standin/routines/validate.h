/* Validates a call's arguments. */
#pragma once

#include "tools/standin/routines/routine_call.h"

/* Writes the output that identifies an invalid argument: cuSOLVER's devInfo or cuBLAS's info. */
void write_info(struct routine_call *call, int value);
/* Returns false, and sets call->status, if NVIDIA's library would reject the arguments. */
bool validate_arguments(struct routine_call *call);
