/* Formats the arguments and settings of a plan entry as name=value strings. */
#include "tools/replay/labels.h"

#include <string.h>

#include "tools/format/values.h"

static bool has_arguments(const struct plan_entry *entry)
{
    const struct call *call = &entry->replay_call.call;
    return call->function->category != CATEGORY_TRANSFER && ~call->unread_mask;
}

char *plan_entry_format_shape(const struct plan_entry *entry)
{
    GString *shape = g_string_new(nullptr);
    if (has_arguments(entry))
        append_shape(shape, &entry->replay_call.call);
    return g_string_free(shape, shape->len == 0);
}

static void format_address_detail(GString *detail, const struct call *call, int field_index)
{
    const struct api_field *fields = call->function->layout->fields;
    uint64_t address = call->values[field_index].u;
    bool is_operand = is_direct_operand(call->function, field_index);
    if (!address && field_index != call->function->layout->key_indexes[KEY_STREAM])
        g_string_printf(detail, "%s=NULL", fields[field_index].name);
    else if (is_operand && find_first_aliased_operand(call, field_index) != field_index)
        g_string_printf(detail, "%s=%s", fields[field_index].name,
                        fields[find_first_aliased_operand(call, field_index)].name);
    else if (is_operand && address % 16 != 0)
        g_string_printf(detail, "%s%%16=%u", fields[field_index].name, (unsigned)(address % 16));
}

static void format_field_detail(GString *detail, const struct call *call, int field_index)
{
    const struct api_layout *layout = call->function->layout;
    const struct api_field *field = &layout->fields[field_index];
    if (!call_has_field(call, field_index) || field->role == ROLE_RETURN_VALUE ||
        field->role == ROLE_RESULT || field->role == ROLE_OUTPUT ||
        memchr(layout->shape_indexes, field_index,
               (int8_t *)memchr(layout->shape_indexes, -1, MAX_SHAPE_FIELDS) -
                   layout->shape_indexes))
        return;
    if (field->type == TYPE_ADDRESS) {
        format_address_detail(detail, call, field_index);
        return;
    }
    g_string_printf(detail, "%s=", field->name);
    g_string_replace(detail, "_value", "", 1);
    append_value(detail, field, call->values[field_index]);
}

/* For cublasSetMathMode, the result is like "MathMode=TF32_TENSOR_OP_MATH". */
static void format_setting_detail(GString *detail, const struct handle_setting *setting)
{
    const struct api_function *function = &api_functions[setting->setter_id];
    int last_index = function->layout->argument_count - 1;
    const char *suffix = strstr(function->name, "Set") + strlen("Set");
    g_string_printf(detail, "%.*s=", (int)strcspn(suffix, "_"), suffix);
    append_value(detail, &function->layout->fields[last_index], setting->values[last_index - 1]);
}

char **plan_entry_format_details(const struct plan_entry *entry)
{
    const struct replay_call *replay_call = &entry->replay_call;
    const struct call *call = &replay_call->call;
    g_autoptr(GStrvBuilder) details = g_strv_builder_new();
    g_autoptr(GString) detail = g_string_new(nullptr);
    for (int i = 0; has_arguments(entry) && i < call->function->layout->field_count; i++) {
        format_field_detail(g_string_truncate(detail, 0), call, i);
        if (detail->len > 0)
            g_strv_builder_add(details, detail->str);
    }
    for (unsigned i = 0; i < replay_call->setting_count; i++) {
        format_setting_detail(detail, &replay_call->settings[i]);
        g_strv_builder_add(details, detail->str);
    }
    if (has_arguments(entry) && call->status != 0) {
        append_status(g_string_assign(detail, "status="), call->function, call->status);
        g_strv_builder_add(details, detail->str);
    }
    return g_strv_builder_end(details);
}

/* Empties each string in common_details[label] that is not in `details`. */
static void intersect_details(GHashTable *common_details, const char *label, char **details)
{
    char **detail = g_hash_table_lookup(common_details, label);
    if (!detail)
        g_hash_table_insert(common_details, g_strdup(label), g_strdupv(details));
    for (; detail && *detail; detail++)
        if (!g_strv_contains((const char *const *)details, *detail))
            **detail = '\0';
}

GPtrArray *replay_plan_format_labels(const struct replay_plan *plan)
{
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) common_details =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    for (guint i = 0; i < plan->entries->len; i++) {
        const struct plan_entry *entry = plan->entries->pdata[i];
        g_autofree char *shape = plan_entry_format_shape(entry);
        g_auto(GStrv) details = plan_entry_format_details(entry);
        g_ptr_array_add(labels,
                        g_strjoin("  ", entry->replay_call.call.function->name, shape, nullptr));
        intersect_details(common_details, labels->pdata[i], details);
    }
    for (guint i = 0; i < plan->entries->len; i++) {
        g_autofree char *base_label = labels->pdata[i];
        g_auto(GStrv) details = plan_entry_format_details(plan->entries->pdata[i]);
        GString *label = g_string_new(base_label);
        for (char **detail = details; *detail; detail++)
            if (!g_strv_contains(g_hash_table_lookup(common_details, base_label), *detail))
                g_string_append_printf(label, " %s", *detail);
        labels->pdata[i] = g_string_free(label, FALSE);
    }
    return labels;
}
