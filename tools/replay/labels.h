/* Formats the labels that distinguish a replay plan's entries. The caller frees each result. */
#pragma once

#include "tools/replay/plan.h"

/* Returns nullptr if the call has no shape. */
char *plan_entry_format_shape(const struct plan_entry *entry);
/* Returns strings such as "lda=64" for the arguments and settings that are not in the shape. */
char **plan_entry_format_details(const struct plan_entry *entry);
/* Returns a label per entry: function, shape, and the details that vary within that shape. */
GPtrArray *replay_plan_format_labels(const struct replay_plan *plan);
