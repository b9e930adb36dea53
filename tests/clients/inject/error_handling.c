/*
 * Handles failed calls both correctly and incorrectly. Each "sweep:" comment lists the expected
 * verdicts of its statement, for the faults once, persistent and info.
 */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { N = 4, COUNT = N * N };

static const float one = 1;
static const float zero = 0;
static cublasHandle_t blas;
static cusolverDnHandle_t solver;
static float *identity;
static volatile int max_attempts = 3;

#define GEMM(a, c)                                                                                 \
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, a, N, identity, N, &zero, c, N)
#define POTRF(a, work, info)                                                                       \
    cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_LOWER, N, a, N, work, 1024, info)

static void check_status(int status)
{
    if (status != 0) {
        fprintf(stderr, "a library call returned status %d\n", status);
        exit(1);
    }
}

static void set_diagonal_matrix(float *matrix, float diagonal)
{
    float host[COUNT];
    for (int i = 0; i < COUNT; i++)
        host[i] = i % (N + 1) ? 0 : diagonal;
    check_status(cudaMemcpy(matrix, host, sizeof host, cudaMemcpyHostToDevice));
}

static float *create_matrix(float diagonal)
{
    void *matrix = nullptr;
    check_status(cudaMalloc(&matrix, 1024 * sizeof(float)));
    set_diagonal_matrix(matrix, diagonal);
    return matrix;
}

static int read_first_element(const void *memory, int is_float)
{
    union {
        float real;
        int integer;
    } value = {};
    check_status(cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost));
    return is_float ? (int)value.real : value.integer;
}

static void verify_result(const float *result)
{
    if (read_first_element(result, 1) != 1) {
        puts("FAILED: the result is wrong");
        exit(2);
    }
}

static int call_gemm_wrapper(float *result)
{
    return GEMM(identity, result);
}

static void report_failures(void)
{
    check_status(GEMM(identity, create_matrix(0))); /* sweep: reported reported */
    if (GEMM(identity, create_matrix(0))) {         /* sweep: reported reported */
        fputs("cannot multiply\n", stderr);
        abort();
    }
    if (GEMM(identity, create_matrix(0))) { /* sweep: reported reported */
        fputs("giving up\n", stderr);
        _exit(3);
    }
    float *result = create_matrix(0);
    for (int i = 0; i < 4; i++)
        check_status(GEMM(identity, result)); /* sweep: reported reported */
    check_status(call_gemm_wrapper(result));  /* sweep: reported reported */
}

static void recover_from_failures(void)
{
    float *result = create_matrix(0);
    int status = 1;
    for (int attempt = 0; status && attempt < max_attempts; attempt++)
        status = GEMM(identity, result); /* sweep: recovered reported */
    check_status(status);

    result = create_matrix(0);
    if (GEMM(identity, result)) /* sweep: recovered reported */
        check_status(call_gemm_wrapper(result));
    verify_result(result);

    result = create_matrix(0);
    if (GEMM(identity, result)) { /* sweep: recovered recovered */
        puts("using the CPU instead");
        set_diagonal_matrix(result, 1);
    }
    check_status(GEMM(result, create_matrix(0))); /* sweep: reported reported */

    result = create_matrix(0);
    if (GEMM(identity, result)) /* sweep: recovered recovered */
        set_diagonal_matrix(result, 1);
    verify_result(result);
}

static void ignore_failures(void)
{
    float *result = create_matrix(0);
    GEMM(identity, result); /* sweep: ignored ignored */
    printf("%d at %p after %.6f s\n", read_first_element(result, 1), (void *)result,
           (double)clock() / 1e6);

    result = create_matrix(0);
    GEMM(identity, result); /* sweep: ignored ignored */
    verify_result(result);

    result = create_matrix(0);
    if (GEMM(identity, result)) /* sweep: ignored ignored */
        puts("warning: the multiplication failed");
    check_status(GEMM(result, create_matrix(0))); /* sweep: reported reported */

    call_gemm_wrapper(create_matrix(0)); /* sweep: ignored ignored */
}

static void mishandle_failures(void)
{
    volatile char *volatile message = nullptr;
    float *result = create_matrix(0);
    if (GEMM(identity, result))    /* sweep: crashed crashed */
        *message = 0;              /* NOLINT(clang-analyzer-core.NullDereference) */
    while (GEMM(identity, result)) /* sweep: recovered hung */
        usleep(1000);
    if (GEMM(identity, result)) /* sweep: inconclusive inconclusive */
        exit(4);
}

static void factorize_matrices(void)
{
    float *work = create_matrix(0);
    int *info = (int *)create_matrix(0);
    float *a = create_matrix(1);
    check_status(POTRF(a, work, info)); /* sweep: reported reported reported */
    if (read_first_element(info, 0) != 0) {
        fputs("the matrix is not positive definite\n", stderr);
        exit(1);
    }
    float *b = create_matrix(1);
    check_status(POTRF(a, work, info)); /* sweep: reported reported ignored */
    check_status(cusolverDnSpotrs(solver, CUBLAS_FILL_MODE_LOWER, N, N, a, N, b, N,
                                  info)); /* sweep: reported reported */
}

int main(void)
{
    check_status(cublasCreate(&blas));       /* sweep: reported reported */
    check_status(cusolverDnCreate(&solver)); /* sweep: reported reported */
    cublasSetStream(blas, nullptr);
    identity = create_matrix(1);
    report_failures();
    recover_from_failures();
    ignore_failures();
    mishandle_failures();
    factorize_matrices();
    check_status(cusolverDnDestroy(solver)); /* sweep: reported reported */
    cublasDestroy(blas);                     /* sweep: ignored ignored */
    puts("done");
    return 0;
}
