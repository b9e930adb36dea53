/* Builds struct call values for unit tests. */
#pragma once

#include <glib.h>
#include <string.h>

#include "trace/api/call.h"

/* assignments has the form "m=3 n=5". Other arguments are 0, and other derived fields unread. */
static inline struct call build_call(const char *function_name, const char *assignments)
{
    struct call call = {.function = api_find_function(function_name)};
    const struct api_layout *layout = call.function->layout;
    call_reset_derived_fields(&call);
    g_auto(GStrv) tokens = g_strsplit_set(assignments, " =", -1);
    for (char **pair = tokens; *pair; pair += 2) {
        int field_index = api_find_field(layout, pair[0]);
        g_assert(field_index >= 0);
        union value value = {.i = g_ascii_strtoll(pair[1], nullptr, 0)};
        if (layout->fields[field_index].type == TYPE_FLOAT)
            value.f32 = (float)g_ascii_strtod(pair[1], nullptr);
        if (layout->fields[field_index].type == TYPE_DOUBLE)
            value.f64 = g_ascii_strtod(pair[1], nullptr);
        call_set_field(&call, field_index, value);
    }
    return call;
}
