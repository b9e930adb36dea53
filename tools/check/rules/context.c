/* Releases the rules' shared state, and provides the status helpers that several rules use. */
#include "tools/check/rules/context.h"

#include <string.h>

#include "tools/format/values.h"

bool rule_context_has_overflowed(const struct rule_context *context)
{
    for (enum rule_map_id id = 0; id < RULE_MAP_COUNT; id++)
        if (context->maps[id] && bounded_map_has_overflowed(context->maps[id]))
            return true;
    return false;
}

void rule_context_clear(struct rule_context *context)
{
    for (enum rule_map_id id = 0; id < RULE_MAP_COUNT; id++)
        g_clear_pointer(&context->maps[id], bounded_map_free);
}

bool call_has_status(const struct call *call, const char *short_label)
{
    const char *label = api_get_label(api_get_status_enum(call->function), call->status);
    return label && strcmp(strstr(label, "_STATUS_") + strlen("_STATUS_"), short_label) == 0;
}

char *call_format_status(const struct call *call)
{
    GString *text = g_string_new(nullptr);
    append_status(text, call->function, call->status);
    return g_string_free(text, FALSE);
}
