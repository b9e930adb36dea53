/*
 * The rules of `check`. A function's prefix is the name of its file. The rules receive every call
 * that the program made, in order, including the calls that the filter rejects.
 */
#pragma once

#include "tools/check/rules/context.h"

#define INJECTED_REMEDY "None is needed: the failure is the result of fault injection."
#define VERSION_MISMATCH_REMEDY                                                                    \
    "Load both libraries from one installation. LD_LIBRARY_PATH often puts a toolkit's library "   \
    "before the one in a Python package."

/* For every call. These three return true if their finding explains why the call failed. */
bool handles_check_call(struct rule_context *context, const struct traced_call *traced);
bool pointer_mode_check_call(struct rule_context *context, const struct traced_call *traced);
bool workspace_check_call(struct rule_context *context, const struct traced_call *traced);

/* For every call. */
void batching_check_call(struct rule_context *context, const struct traced_call *traced);
void legacy_error_check_call(struct rule_context *context, const struct traced_call *traced);
void numerics_check_call(struct rule_context *context, const struct traced_call *traced);
void version_mismatch_check_call(struct rule_context *context, const struct traced_call *traced);

/* For a call that returned SUCCESS. */
void alignment_check_call(struct rule_context *context, const struct traced_call *traced);
void arguments_check_successful_call(struct rule_context *context,
                                     const struct traced_call *traced);
void status_detect_fallback(struct rule_context *context, const struct traced_call *traced);

/* For a call with an error status that no other rule has explained. */
void status_explain_failure(struct rule_context *context, const struct traced_call *traced);
/* For a call with a nonzero devInfo. */
void dev_info_explain_failure(struct rule_context *context, const struct traced_call *traced);

/* Called by the two functions above. Each returns true if it has found the cause. */
bool arguments_explain_failure(struct rule_context *context, const struct traced_call *traced);
bool device_state_explain_failure(struct rule_context *context, const struct traced_call *traced);

/* Returns "", or a space and a sentence on the free memory or the driver's error. g_free() it. */
char *device_state_format(const struct device_state_event *state);
/* Returns an interned message, or nullptr if the process's libcublas and libcublasLt match. */
const char *version_mismatch_get_message(struct rule_context *context,
                                         const struct traced_process *process);
