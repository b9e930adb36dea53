/* Tracks the settings of a traced program's handles and cuSOLVER parameter objects. */
#pragma once

#include "tools/read/reader.h"
#include "tools/replay/replay_call.h"

GHashTable *handle_states_new(void);
bool is_handle_setter(const struct api_function *function);
/* Applies a create, destroy or setter call. Other calls have no effect. */
void handle_states_update(GHashTable *handle_states, const struct traced_call *traced);
/* Sets replay_call->settings. Returns false if the call's cuBLAS handle is unknown. */
bool handle_states_copy_settings(GHashTable *handle_states, const struct traced_call *traced,
                                 struct replay_call *replay_call);
