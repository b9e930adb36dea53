/* Compares a job's slowest rank with its median rank. Needs AGGREGATE_SHAPE_TOTALS. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "tools/report/aggregate.h"

/* Prints nothing if there are fewer than two ranks. */
void straggler_print(const struct aggregate *aggregate, FILE *out);
/* Returns a new reference, which is JSON null if there are fewer than two ranks. */
json_t *straggler_to_json(const struct aggregate *aggregate);
