/* Calls to the mock libraries, on the fake driver. */
#include <cublasXt.h>
#include <cusolverDn.h>
#include <pthread.h>

#include "tests/clients/common/gemm.h"
#include "tests/doubles/gpu/fake_gpu.h"
#include "tests/doubles/mock.h"
#include "trace/base/clock.h"

#define STREAM(number) ((cudaStream_t)(uintptr_t)(number))

static cublasHandle_t create_blas_on_stream(int stream)
{
    cublasHandle_t handle = create_cublas_handle();
    REQUIRE_OK(cublasSetStream(handle, STREAM(stream)));
    return handle;
}

static cusolverDnHandle_t create_solver_on_stream(int stream)
{
    cusolverDnHandle_t solver = nullptr;
    REQUIRE_OK(cusolverDnCreate(&solver));
    REQUIRE_OK(cusolverDnSetStream(solver, STREAM(stream)));
    return solver;
}

static void enqueue_application_kernel(int stream)
{
    fake_enqueue_operation(STREAM(stream), (struct fake_operation){FAKE_KERNEL, "own", 5000, 0});
}

static void run_potrf(cusolverDnHandle_t solver, int n, int *info)
{
    REQUIRE_OK(cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_LOWER, n, nullptr, n, nullptr, 0, info));
}

/* Runs a GEMM for each m among the arguments, each after an application kernel. */
static void gemms(void)
{
    cublasHandle_t handle = create_blas_on_stream(5);
    for (int i = 0; scenario_arguments[i]; i++) {
        enqueue_application_kernel(5);
        REQUIRE_OK(gemm(handle, (int)get_integer_argument(i), 16));
    }
    REQUIRE_OK(cublasDestroy(handle));
}

static void overlap(void)
{
    cublasHandle_t handle = create_blas_on_stream(5);
    for (int i = 0; i < 7; i++)
        REQUIRE_OK(gemm(handle, 8, MOCK_K_OVERLAPS));
    REQUIRE_OK(cublasDestroy(handle));
}

static void *run_gemm_thread(void *number)
{
    int m = *(int *)number;
    fake_set_device(m % 2);
    cublasHandle_t handle = create_blas_on_stream(m);
    for (int i = 0; i < 500; i++)
        REQUIRE_OK(gemm(handle, m, 16));
    REQUIRE_OK(cublasDestroy(handle));
    return nullptr;
}

static void threads(void)
{
    static int sizes[] = {3, 4, 5, 6, 7, 8};
    pthread_t thread_ids[6];
    for (int i = 0; i < 6; i++)
        REQUIRE_OK(pthread_create(&thread_ids[i], nullptr, run_gemm_thread, &sizes[i]));
    for (int i = 0; i < 6; i++)
        REQUIRE_OK(pthread_join(thread_ids[i], nullptr));
}

/* Enqueues as many GEMMs as the argument specifies, behind one that runs for 1,000 s. */
static void backlog(void)
{
    cublasHandle_t handle = create_blas_on_stream(5);
    REQUIRE_OK(gemm(handle, 1000000000, 16));
    for (long i = 0; i < get_integer_argument(0); i++)
        REQUIRE_OK(gemm(handle, 1, 16));
    REQUIRE_OK(cublasDestroy(handle));
}

static void xt(void)
{
    const float one = 1;
    for (size_t m = 1; m <= 2; m++)
        REQUIRE_OK(cublasXtSgemm(nullptr, CUBLAS_OP_N, CUBLAS_OP_N, m, 1, 1, &one, nullptr, m,
                                 nullptr, 1, &one, nullptr, m));
}

static void reset(void)
{
    for (int n = 2; n <= 4; n++) {
        cusolverDnHandle_t solver = create_solver_on_stream(5);
        fake_get_device_memory()[0] = n;
        run_potrf(solver, n, fake_get_device_memory());
        fake_synchronize_device();
        REQUIRE_OK(cusolverDnDestroy(solver));
        cublasHandle_t handle = create_blas_on_stream(5);
        REQUIRE_OK(gemm(handle, 50000, 16)); /* still running at the reset */
        REQUIRE_OK(cublasDestroy(handle));
        fake_reset_device();
    }
}

static void capture_gemms(struct fake_graph *graph, cublasHandle_t handle, int m)
{
    fake_begin_capture(STREAM(5), graph);
    REQUIRE_OK(gemm(handle, m, 16));
    enqueue_application_kernel(5);
    REQUIRE_OK(gemm(handle, 2 * m, MOCK_K_OVERLAPS));
    fake_end_capture();
}

/*
 * Launches a graph twice, updates it from a second capture, and launches it three more times. With
 * an argument, it is a child graph.
 */
static void graph(void)
{
    struct fake_graph captured;
    struct fake_graph executable;
    cublasHandle_t handle = create_blas_on_stream(5);
    capture_gemms(&captured, handle, 10);
    captured.is_child = scenario_arguments[0];
    fake_instantiate_graph(&executable, &captured);
    for (int i = 0; i < 5; i++) {
        if (i == 2) {
            capture_gemms(&captured, handle, 100);
            fake_update_graph(&executable, &captured);
        }
        fake_destroy_graph(&captured);
        fake_launch_graph(&executable, STREAM(5));
    }
    fake_destroy_graph(&executable);
    REQUIRE_OK(cublasDestroy(handle));
}

/*
 * Exits during a graph replay. The arguments are the first GEMM's m and the loop's iteration count.
 */
static void last_replay(void)
{
    struct fake_graph captured;
    struct fake_graph executable;
    cublasHandle_t handle = create_blas_on_stream(5);
    capture_gemms(&captured, handle, (int)get_integer_argument(0));
    fake_instantiate_graph(&executable, &captured);
    fake_launch_graph_loop(&executable, STREAM(5), (int)get_integer_argument(1));
    REQUIRE_OK(cublasDestroy(handle));
}

/* Launches a graph, then launches it again with its last node disabled. */
static void disabled_node(void)
{
    struct fake_graph captured;
    struct fake_graph executable;
    cublasHandle_t handle = create_blas_on_stream(5);
    capture_gemms(&captured, handle, 10);
    fake_instantiate_graph(&executable, &captured);
    fake_launch_graph(&executable, STREAM(5));
    executable.nodes[executable.node_count - 1].is_disabled = true;
    fake_launch_graph(&executable, STREAM(5));
    REQUIRE_OK(cublasDestroy(handle));
}

static void *run_solver_thread(void *unused)
{
    cusolverDnHandle_t solver = create_solver_on_stream(6);
    for (int i = 0; i < 3; i++) {
        run_potrf(solver, 4, fake_get_device_memory());
        clock_sleep_ns(60 * NS_PER_MS); /* so that the collector runs too */
    }
    REQUIRE_OK(cusolverDnDestroy(solver));
    return unused;
}

/* Captures a potrf, while another thread makes the process's first calls. */
static void capture(void)
{
    struct fake_graph captured;
    pthread_t thread;
    fake_begin_capture(STREAM(5), &captured);
    REQUIRE_OK(pthread_create(&thread, nullptr, run_solver_thread, nullptr));
    REQUIRE_OK(pthread_join(thread, nullptr));
    cusolverDnHandle_t solver = create_solver_on_stream(5);
    run_potrf(solver, 8, fake_get_device_memory());
    fake_end_capture();
    printf("%d nodes, %s\n", captured.node_count, captured.is_invalid ? "invalid" : "valid");
    REQUIRE_OK(cusolverDnDestroy(solver));
}

/* The mock libraries do not write devInfo, so each call reports the value stored here. */
static void infos(void)
{
    int32_t *memory = fake_get_device_memory();
    int32_t host_info = 9;
    memory[1] = 3;
    memory[1007] = 2;
    memory[1500] = 1;
    cusolverDnHandle_t solver = create_solver_on_stream(5);
    cublasHandle_t handle = create_blas_on_stream(5);
    run_potrf(solver, 4, &memory[0]);
    run_potrf(solver, 5, &memory[1]);
    run_potrf(solver, 0, &memory[1]);
    run_potrf(solver, 6, nullptr);
    run_potrf(solver, 7, &host_info);
    REQUIRE_OK(cublasSgetrfBatched(handle, 8, nullptr, 8, nullptr, &memory[1000], 7));
    REQUIRE_OK(cublasSgetrfBatched(handle, 9, nullptr, 9, nullptr, &memory[1000], 2000));
    REQUIRE_OK(cublasSgetrfBatched(handle, 10, nullptr, 10, nullptr,
                                   &memory[FAKE_MEMORY_INT_COUNT - 1], 2));
    REQUIRE_OK(cusolverDnSpotrsBatched(solver, CUBLAS_FILL_MODE_LOWER, 11, 1, nullptr, 11, nullptr,
                                       11, &memory[0], 4));
    REQUIRE_OK(cublasDestroy(handle));
    REQUIRE_OK(cusolverDnDestroy(solver));
}

SCENARIO_MAIN(SCENARIO(gemms), SCENARIO(overlap), SCENARIO(threads), SCENARIO(backlog),
              SCENARIO(xt), SCENARIO(reset), SCENARIO(graph), SCENARIO(last_replay),
              SCENARIO(disabled_node), SCENARIO(capture), SCENARIO(infos))
