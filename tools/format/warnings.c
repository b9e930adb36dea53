/* Builds and prints the lines of text that accompany a command's output. */
#include "tools/format/warnings.h"

#include "tools/common/message.h"

GPtrArray *warnings_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

static void add_recording_intervals(GPtrArray *warnings, const struct read_result *result,
                                    const char *prefix)
{
    enum { MAX_LISTED_INTERVALS = 2 };
    const GPtrArray *intervals = result->interval_descriptions;
    for (guint i = 0; i < MIN(intervals->len, MAX_LISTED_INTERVALS); i++)
        g_ptr_array_add(warnings, g_strconcat(prefix, intervals->pdata[i], nullptr));
    if (intervals->len <= MAX_LISTED_INTERVALS)
        return;
    g_autofree char *omitted =
        format_count(intervals->len - MAX_LISTED_INTERVALS, "more recording");
    g_ptr_array_add(warnings, g_strdup_printf("%sFor the intervals of %s, see `spans` in "
                                              "`blastrace report --format json`.",
                                              prefix, omitted));
}

void warnings_add_messages(GPtrArray *warnings, bool uses_standin, const GPtrArray *messages,
                           const char *prefix)
{
    if (uses_standin)
        g_ptr_array_add(warnings, g_strconcat(prefix, STANDIN_WARNING, nullptr));
    for (guint i = 0; i < messages->len; i++)
        g_ptr_array_add(warnings, g_strconcat(prefix, "Warning: ", messages->pdata[i], nullptr));
}

void warnings_add_from_result(GPtrArray *warnings, const struct read_result *result,
                              const char *prefix)
{
    add_recording_intervals(warnings, result, prefix);
    warnings_add_messages(warnings, result->uses_standin, result->warnings, prefix);
}

void warnings_print(const GPtrArray *warnings, FILE *out)
{
    for (guint i = 0; i < warnings->len; i++)
        fprintf(out, "%s%s\n", i == 0 ? "\n" : "", (const char *)warnings->pdata[i]);
}

void warnings_log(const GPtrArray *warnings)
{
    for (guint i = 0; i < warnings->len; i++)
        log_message("%s", (const char *)warnings->pdata[i]);
}

void warnings_log_result(const struct read_result *result)
{
    g_autoptr(GPtrArray) intervals = warnings_new();
    add_recording_intervals(intervals, result, "");
    warnings_log(intervals);
    if (result->uses_standin)
        log_message(STANDIN_WARNING);
    warnings_log(result->warnings);
}

bool result_has_warnings(const struct read_result *result)
{
    return result->warnings->len > 0;
}

char *join_process_field(const struct read_result *result, size_t field_offset)
{
    enum { MAX_LISTED_VALUES = 4 };
    bool is_semicolon_list = field_offset == offsetof(struct traced_process, gpus);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    GString *joined = g_string_new(nullptr);
    for (guint i = 0; i < result->processes->len; i++) {
        const char *field =
            G_STRUCT_MEMBER(const char *, result->processes->pdata[i], field_offset);
        g_auto(GStrv) values = g_strsplit(field ? field : "", ";", is_semicolon_list ? -1 : 1);
        for (char **value = values; *value; value++)
            if (g_hash_table_add(seen, g_strdup(*value)) &&
                g_hash_table_size(seen) <= MAX_LISTED_VALUES)
                g_string_append(g_string_append(joined, joined->len > 0 ? ", " : ""), *value);
    }
    if (g_hash_table_size(seen) > MAX_LISTED_VALUES)
        g_string_append_printf(joined, " and %u more", g_hash_table_size(seen) - MAX_LISTED_VALUES);
    return g_string_free(joined, FALSE);
}
