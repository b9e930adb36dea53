/* Formats one call as a line of `blastrace log`, without the newline. */
#pragma once

#include "tools/read/reader.h"

void append_call_text(GString *line, const struct traced_call *traced);
/* Appends only "function(arguments) = result", without the timestamp, durations or call site. */
void append_call_and_result(GString *line, const struct traced_call *traced);
void append_call_json(GString *line, const struct traced_call *traced);
