/* Reports to the command which fault rules matched and fired. */
#pragma once

#include "inject/injector.h"

void fault_report_send_match(size_t rule_index);
/* Counts the fault, and sends its call site if it is the rule's first in this process. */
void fault_report_send_fired(const struct call *call, const struct fault_decision *decision);
/* Warns that a devInfo or a poison value could not be written to the call's output. */
void fault_report_warn_not_applied(const struct call *call, const struct fault_decision *decision);
