/* Iterates over a call's batch. A call that is not batched has one item. */
#pragma once

#include "tools/standin/routines/routine_call.h"

/*
 * The first call validates the arguments. Each call stores the results of the previous item, and
 * points the operands at the next. Returns false at the end of the batch, or on an error.
 */
bool next_batch_item(struct routine_call *call);
/* Emulates a kernel's illegal access through operand: prints reason, and sets the sticky error. */
void raise_illegal_address(struct routine_call *call, const struct routine_operand *operand,
                           const char *reason);
