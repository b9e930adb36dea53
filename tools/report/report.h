/* Prints an aggregate as the output of `blastrace report`. */
#pragma once

#include <stdio.h>

#include "tools/report/aggregate.h"

/* Collapses setup calls and the cheapest shapes into summary rows. */
void report_print_table(const struct aggregate *aggregate, FILE *out);
/* These print every row. */
void report_print_json(const struct aggregate *aggregate, FILE *out);
void report_print_csv(const struct aggregate *aggregate, FILE *out);
