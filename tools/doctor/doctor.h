/* The checks of `blastrace doctor`. Each prints its results and returns the number of problems. */
#pragma once

#include <glib.h>

/* Makes `blastrace doctor` call doctor_run_probe(), as the program that a test recording traces. */
#define DOCTOR_PROBE_OPTION "--probe"

enum doctor_result { DOCTOR_OK, DOCTOR_NOTE, DOCTOR_PROBLEM };

/* Prints one line. Returns 1 for DOCTOR_PROBLEM, and otherwise 0. */
int doctor_print_result(enum doctor_result result, const char *format, ...) G_GNUC_PRINTF(2, 3);
int doctor_check_machine(void);
/* Inspects the files that `command` would run, and does not run it. */
int doctor_check_command(char **command);
/* Creates and destroys a cuBLAS handle. Returns an exit status. */
int doctor_run_probe(void);
