/*
 * The case runner. Cases run in a child process; if one terminates it, a new child continues with
 * the next case.
 */
#pragma once

#include <cuda_runtime_api.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof *(array))

extern struct cublasContext *blas_handle;
extern struct cusolverDnContext *solver_handle;

/*
 * Returns whether to run this case. After a case has crashed, the cases with the same family and
 * description are skipped, because each new process takes a second to start on a GPU.
 */
bool case_begin(const char *family, const char *function, const char *description);
/*
 * Checks the context's error state. After a sticky CUDA error, exits so that a new child continues.
 */
void case_end(bool expects_sticky_error);
__attribute__((format(printf, 1, 2))) void report_mismatch(const char *format, ...);
void expect_integer(const char *label, long actual, long expected);

#define EXPECT(expression, expected) expect_integer(#expression, (long)(expression), expected)

static inline void run_case(const char *group, const char *name, void (*body)(void),
                            bool expects_sticky_error)
{
    if (case_begin(group, group, name)) {
        body();
        case_end(expects_sticky_error);
    }
}

#define RUN_CASE(group, body) run_case(group, #body, body, false)

void run_blas_cases(void);
void run_solver_cases(void);
void run_helper_cases(void);
void run_legacy_cases(void);
void run_runtime_cases(void);
void run_illegal_address_cases(void);
