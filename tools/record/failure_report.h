/* Prints what the flight recorder knows of a failed call or a process that died. */
#pragma once

#include "tools/launch/process_states.h"
#include "trace/ipc/message_payloads.h"

/* `call` is trigger->failed, deserialized. */
void failure_report_print_call(const struct snapshot_trigger *trigger, const struct call *call);
void failure_report_print_process_death(const struct process_summary *process);
