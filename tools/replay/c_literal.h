/* Formats values as literals in C source. */
#pragma once

#include <glib.h>

#include "trace/api/api.h"

/* `type` is TYPE_FLOAT or TYPE_DOUBLE. A non-finite value needs <math.h> in the C source. */
void append_c_real(GString *text, enum value_type type, double value);
