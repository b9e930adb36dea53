/* Allocates and frees a read_result, and collects its warnings. */
#include "tools/read/read_result.h"

#include "tools/common/message.h"

struct read_result *read_result_new(GDestroyNotify free_recording)
{
    struct read_result *result = g_new0(struct read_result, 1);
    result->processes = g_ptr_array_new();
    result->warnings = g_ptr_array_new_with_free_func(g_free);
    result->interval_descriptions = g_ptr_array_new();
    result->recordings = g_ptr_array_new_with_free_func(free_recording);
    return result;
}

void read_result_free(struct read_result *result)
{
    if (!result)
        return;
    g_ptr_array_unref(result->processes);
    g_ptr_array_unref(result->warnings);
    g_ptr_array_unref(result->interval_descriptions);
    g_ptr_array_unref(result->recordings);
    g_free(result);
}

void read_result_add_warning(struct read_result *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *warning = sanitize_text(text);
    if (!g_ptr_array_find_with_equal_func(result->warnings, warning, g_str_equal, nullptr))
        g_ptr_array_add(result->warnings, g_steal_pointer(&warning));
}
