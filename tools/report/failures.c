/* Groups failed calls by function and status, and describes each group. */
#include "tools/report/failures.h"

#include "tools/common/message.h"
#include "tools/format/values.h"

static void free_group(void *group)
{
    g_free(((struct failure_group *)group)->first_description);
    g_free(group);
}

GPtrArray *failures_new(void)
{
    return g_ptr_array_new_with_free_func(free_group);
}

static struct failure_group *find_or_add_group(GPtrArray *failures, const struct call *call)
{
    for (guint i = 0; i < failures->len; i++) {
        struct failure_group *group = failures->pdata[i];
        if (group->function == call->function && group->status == call->status &&
            group->is_injected == call->injected)
            return group;
    }
    struct failure_group *group = g_new(struct failure_group, 1);
    *group = (struct failure_group){
        .function = call->function, .status = call->status, .is_injected = call->injected};
    g_ptr_array_add(failures, group);
    return group;
}

static char *describe_call(const struct traced_call *traced)
{
    const struct call *call = &traced->call;
    GString *text = g_string_new(nullptr);
    if (traced->process->rank >= 0)
        g_string_printf(text, "on rank %d ", traced->process->rank);
    g_string_append_printf(text, "from %s", traced_site_get_name(traced->site));
    if (call->function->layout->shape_indexes[0] >= 0)
        append_shape(g_string_append(text, " with "), call);
    if (call->status == 0)
        append_dev_info(g_string_append(text, ", "), traced);
    return g_string_free(text, FALSE);
}

void failures_add_call(GPtrArray *failures, const struct traced_call *traced)
{
    struct failure_group *group = find_or_add_group(failures, &traced->call);
    if (group->call_count++ > 0 && group->first_time_ns <= traced->time_ns)
        return;
    g_free(group->first_description);
    group->first_description = describe_call(traced);
    group->first_time_ns = traced->time_ns;
}

void failures_describe(const GPtrArray *failures, GPtrArray *lines)
{
    for (guint i = 0; i < failures->len; i++) {
        const struct failure_group *group = failures->pdata[i];
        g_autofree char *calls = format_count(group->call_count, "call");
        GString *line = g_string_new(nullptr);
        g_string_printf(line, "%s: %s ", group->function->name, calls);
        if (group->status == STATUS_NEVER_RETURNED)
            g_string_append(line, "never returned");
        else if (group->status == 0)
            g_string_append(line, "left a non-zero devInfo");
        else
            append_status(g_string_append(line, "returned "), group->function, group->status);
        g_string_append_printf(line, "%s, %s%s.", group->is_injected ? " (injected)" : "",
                               group->call_count > 1 ? "the first " : "", group->first_description);
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
}
