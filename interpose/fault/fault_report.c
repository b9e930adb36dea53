/* Reports to the command which fault rules matched and fired. */
#include "interpose/fault/fault_report.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "trace/config/environment.h"
#include "trace/events/warnings.h"
#include "trace/ipc/control_block.h"
#include "trace/ipc/message_payloads.h"
#include "trace/loader/loaded_objects.h"

#define NOT_APPLIED_FORMAT                                                                         \
    "Rule '%s' could not write to the output of %s, which is not memory that a GPU can access."

static void send_first_fault(const struct call *call, size_t rule_index)
{
    struct rule_fired_message message = {.rule_index = rule_index,
                                         .function_id = call->function->id,
                                         .status = call->status,
                                         .pid = getpid(),
                                         .module_offset = call->site};
    struct loaded_object module;
    if (loaded_objects_find_by_address(call->site, &module)) {
        loaded_object_get_absolute_path(&module, message.module_path);
        message.module_offset -= module.dynamic.base;
    }
    message_send(MESSAGE_RULE_FIRED, &message,
                 offsetof(struct rule_fired_message, module_path) + strlen(message.module_path));
}

void fault_report_send_match(size_t rule_index)
{
    uint32_t payload = rule_index;
    message_send(MESSAGE_RULE_MATCHED, &payload, sizeof payload);
}

void fault_report_send_fired(const struct call *call, const struct fault_decision *decision)
{
    struct control_block *control = control_block_get();
    if (!control || decision->rule_index >= control->rule_count)
        return;
    control->rule_fire_counts[decision->rule_index]++;
    if (injector_mark_fired(decision))
        send_first_fault(call, decision->rule_index);
}

void fault_report_warn_not_applied(const struct call *call, const struct fault_decision *decision)
{
    static atomic_flag has_printed;
    trace_warning_report(NOT_APPLIED_FORMAT, decision->rule->text, call->function->name);
    if (!get_run_directory() && !atomic_flag_test_and_set(&has_printed))
        fprintf(stderr, "blastrace: " NOT_APPLIED_FORMAT "\n", decision->rule->text,
                call->function->name);
}
