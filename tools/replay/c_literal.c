/* Formats floating-point values as C literals, including NaN, infinity and negative zero. */
#include "tools/replay/c_literal.h"

#include <math.h>

#include "tools/format/values.h"

void append_c_real(GString *text, enum value_type type, double value)
{
    if (!isfinite(value))
        g_string_append(text, isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY");
    else if (value == 0 && signbit(value))
        g_string_append(text, "-0.0");
    else
        append_real(text, type,
                    type == TYPE_FLOAT ? (union value){.f32 = (float)value}
                                       : (union value){.f64 = value});
}
