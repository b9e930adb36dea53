/* Checks the baseline run, the one without faults, for what prevents or limits a sweep. */
#pragma once

#include "tools/sweep/fault_points.h"

/* Returns true if the command succeeded. Otherwise logs the reason and the end of its output. */
bool baseline_validate(const struct execution *baseline, bool uses_standin);
/* Returns the reasons why `points` may not cover every call. The caller unrefs the array. */
GPtrArray *baseline_collect_warnings(const struct execution *baseline,
                                     const struct fault_points *points);
