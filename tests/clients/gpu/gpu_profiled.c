/* Calls of many durations on a real GPU, optionally timed by the program's own CUPTI profiler. */
#include <cusolverDn.h>

#include "tests/clients/common/cupti_profiler.h"
#include "tests/clients/common/matrices.h"

enum { MAX_SIZE = 13824, REPEAT_COUNT = 9, WORKSPACE_SIZE = 1 << 26 };

static cublasHandle_t blas;
static cusolverDnHandle_t solver;
static float *memory;

static void run_saxpy(int n)
{
    REQUIRE_OK(cublasSaxpy(blas, n, &(float){1}, memory, 1, memory + n, 1));
}

static void run_sgemm(int n)
{
    multiply_square_matrices(blas, memory, n);
}

/* cuSOLVER runs this routine on several internal streams. */
static void run_getrf(int n)
{
    float *work = memory + (size_t)MAX_SIZE * MAX_SIZE;
    int *pivots = (int *)(work + WORKSPACE_SIZE);
    REQUIRE_OK(cusolverDnSgetrf(solver, n, n, memory, n, work, pivots + 1, pivots));
}

static void run_workloads(int is_profiled)
{
    static const struct {
        void (*run)(int n);
        int n;
    } workloads[] = {{run_saxpy, 1024}, {run_sgemm, 64},       {run_sgemm, 512}, {run_sgemm, 2048},
                     {run_sgemm, 8192}, {run_sgemm, MAX_SIZE}, {run_getrf, 256}, {run_getrf, 4096}};
    if (is_profiled)
        profiler_start(0);
    blas = create_cublas_handle();
    REQUIRE_OK(cusolverDnCreate(&solver));
    memory = allocate_square_matrices(MAX_SIZE);
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        for (int repeat = 0; repeat < REPEAT_COUNT; repeat++) {
            REQUIRE_OK(cudaMemset(memory, 0x3c, sizeof *memory * 4096 * 4096));
            REQUIRE_OK(cudaDeviceSynchronize());
            if (is_profiled)
                profiler_collect_busy_ns();
            workloads[i].run(workloads[i].n);
            REQUIRE_OK(cudaDeviceSynchronize());
            if (is_profiled)
                printf("%lu\n", profiler_collect_busy_ns());
        }
    }
}

static void unprofiled(void)
{
    run_workloads(0);
}

static void self_profiled(void)
{
    run_workloads(1);
}

SCENARIO_MAIN(SCENARIO(unprofiled), SCENARIO(self_profiled))
