/* Prints a comparison as the output of `blastrace diff`. */
#pragma once

#include <stdio.h>

#include "tools/diff/comparison.h"

void diff_print_table(const struct comparison *comparison, FILE *out);
void diff_print_json(const struct comparison *comparison, FILE *out);
void diff_print_csv(const struct comparison *comparison, FILE *out);
