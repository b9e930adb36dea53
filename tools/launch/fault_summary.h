/* Prints which fault rules fired, and where. */
#pragma once

#include "tools/launch/run_directory.h"

/*
 * is_part_of_job: other blastrace commands run the job's other ranks. Returns false if a rule
 * should have fired here and did not.
 */
bool fault_summary_print(const struct run_directory *run, bool is_part_of_job);
