/* Prints the results of a replay as a table, CSV or JSON. */
#pragma once

#include <stdio.h>

#include "tools/replay/plan.h"

void replay_print_table(const struct replay_plan *plan, FILE *out);
void replay_print_data(const struct replay_plan *plan, bool as_csv, FILE *out);
/* Prints the warnings to stderr, for CSV, which has no field for them. */
void replay_log_warnings(const struct replay_plan *plan);
