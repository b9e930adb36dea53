/*
 * The spy library: checks that each call's arguments and result pass through the preload unchanged.
 */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The memory that pointer arguments point to. generate.py has the same values. */
#define SPY_ARENA 0x550000000000
enum { SPY_BUFFER_SIZE = 64, SPY_BUFFER_COUNT = 1000 };

extern int spy_legacy_error;

/* The client declares each argument, then the function and the result that the spy must return. */
void spy_expect_argument(const void *argument, size_t size);
void spy_begin_call(const char *function, const void *result, size_t size);
void spy_end_call(const void *result);
/* Prints the number of calls and of mismatches, and returns the latter. */
int spy_print_summary(void);

/*
 * For the generated functions. spy_enter_function() returns true only for the expected function, so
 * the preload's own calls are not recorded.
 */
bool spy_enter_function(const char *function);
void spy_record_argument(const void *argument, size_t size);
void spy_get_result(void *result, size_t size);

void call_modern(void);
void call_legacy(void);

#ifdef __cplusplus
}
#endif
