/* Decides the verdict on one process, and confirms a tentative one with control and repeat runs. */
#pragma once

#include "tools/sweep/behavior_analysis.h"

/* process->fault_site must not be nullptr. Requests only the reruns that the verdict depends on. */
struct verdict_result verdict_decide(const struct verdict_context *context,
                                     const struct process_result *process);
