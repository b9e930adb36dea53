/* Builds the call program for a traced call. */
#pragma once

#include "tools/replay/call_program_types.h"
#include "tools/replay/replay_call.h"

/* Never returns nullptr: check unsupported_reason. */
struct call_program *call_program_new(const struct replay_call *replay_call);
void call_program_free(struct call_program *program);
