/*
 * conformance [GLOB]: checks the loaded cuBLAS, cuSOLVER and CUDA runtime, and prints each
 * mismatch. GLOB selects functions. It must pass both on a GPU and on the stand-in.
 * conformance --list: prints the functions that it resolves with dlsym.
 */
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/clients/conformance/runner.h"

enum {
    MAX_TEXT_SIZE = 160,
    MAX_CRASHES = 40,
    CASE_TIMEOUT_SECONDS = 20,
};
/* Exit statuses of the child process. */
enum { EXIT_INIT_FAILED = 3, EXIT_RESTART = 4, EXIT_MISMATCH = 5 };

cublasHandle_t blas_handle;
cusolverDnHandle_t solver_handle;

/* In memory that is shared with the child process. */
static struct progress {
    long started_count, run_count, mismatch_count;
    int crash_count;
    char function[MAX_TEXT_SIZE], description[MAX_TEXT_SIZE], crash_key[MAX_TEXT_SIZE],
        crashed_keys[MAX_CRASHES][MAX_TEXT_SIZE];
} *progress;

static const char *function_pattern = "*";
static bool is_list_mode;
static long visited_count;
static int report_fd = STDOUT_FILENO;

void report_mismatch(const char *format, ...)
{
    char text[2 * MAX_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(report_fd, "%s [%s]: %s\n", progress->function, progress->description, text);
    progress->mismatch_count++;
}

void expect_integer(const char *label, long actual, long expected)
{
    if (actual != expected)
        report_mismatch("%s is %ld, expected %ld", label, actual, expected);
}

bool case_begin(const char *family, const char *function, const char *description)
{
    if (is_list_mode && strcmp(function, progress->function) != 0)
        dprintf(report_fd, "%s\n", function);
    if (++visited_count <= progress->started_count)
        return false;
    progress->started_count = visited_count;
    snprintf(progress->function, MAX_TEXT_SIZE, "%s", function);
    snprintf(progress->description, MAX_TEXT_SIZE, "%s", description);
    snprintf(progress->crash_key, MAX_TEXT_SIZE, "%s %s", family, description);
    for (int i = 0; i < progress->crash_count; i++)
        if (strcmp(progress->crashed_keys[i], progress->crash_key) == 0)
            return false;
    if (is_list_mode || fnmatch(function_pattern, function, FNM_EXTMATCH) != 0)
        return false;
    alarm(CASE_TIMEOUT_SECONDS);
    progress->run_count++;
    return true;
}

void case_end(bool expects_sticky_error)
{
    cudaError_t error = cudaDeviceSynchronize();
    EXPECT(error, expects_sticky_error ? cudaErrorIllegalAddress : cudaSuccess);
    if (error != cudaSuccess)
        _exit(expects_sticky_error ? EXIT_RESTART : EXIT_FAILURE);
    cudaGetLastError();
}

[[noreturn]] static void run_cases(void)
{
    if (!is_list_mode &&
        (cublasCreate(&blas_handle) != 0 || cusolverDnCreate(&solver_handle) != 0)) {
        fprintf(stderr, "conformance: cublasCreate or cusolverDnCreate failed\n");
        _exit(EXIT_INIT_FAILED);
    }
    /* Discard stdout: cuBLAS prints a line there for each invalid argument. */
    report_fd = dup(STDOUT_FILENO);
    int null_fd = open("/dev/null", O_WRONLY);
    if (null_fd >= 0)
        dup2(null_fd, STDOUT_FILENO);
    run_runtime_cases();
    run_helper_cases();
    run_legacy_cases();
    run_blas_cases();
    run_solver_cases();
    run_illegal_address_cases();
    exit(progress->mismatch_count ? EXIT_MISMATCH : EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    is_list_mode = argc > 1 && strcmp(argv[1], "--list") == 0;
    function_pattern = argc > 1 ? argv[1] : function_pattern;
    progress =
        mmap(nullptr, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    while (progress->crash_count < MAX_CRASHES) {
        int status = 0;
        if (fork() == 0)
            run_cases();
        wait(&status);
        if (status == 0 || WEXITSTATUS(status) == EXIT_MISMATCH)
            break;
        if (WEXITSTATUS(status) == EXIT_INIT_FAILED)
            return EXIT_INIT_FAILED;
        if (WEXITSTATUS(status) != EXIT_RESTART) {
            report_mismatch("the child process terminated with wait status %#x", status);
            memcpy(progress->crashed_keys[progress->crash_count++], progress->crash_key,
                   MAX_TEXT_SIZE);
        }
    }
    if (!is_list_mode)
        printf("%ld cases, %ld mismatches\n", progress->run_count, progress->mismatch_count);
    return progress->mismatch_count > 0;
}
