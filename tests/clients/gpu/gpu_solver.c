/* Factorizations that fail on a real GPU. Each prints the devInfo that the program itself reads. */
#include <cusolverDn.h>

#include "tests/clients/common/matrices.h"

enum { N = 8, BATCH_COUNT = 3000, FIRST_SINGULAR_INDEX = 2500 };

static void *allocate_device_copy(const void *data, size_t size)
{
    void *memory = nullptr;
    REQUIRE_OK(cudaMalloc(&memory, size));
    REQUIRE_OK(data ? cudaMemcpy(memory, data, size, cudaMemcpyHostToDevice)
                    : cudaMemset(memory, 1, size));
    REQUIRE_OK(cudaDeviceSynchronize());
    return memory;
}

/* Fills in the identity, with a 0 on the diagonal in zero_row (from 1; 0 for none). */
static void fill_identity(float *matrix, int zero_row)
{
    for (int i = 0; i < N * N; i++)
        matrix[i] = (float)(i / N == i % N && i / N + 1 != zero_row);
}

static void print_info(const int *info)
{
    int value = 0;
    REQUIRE_OK(cudaDeviceSynchronize());
    REQUIRE_OK(cudaMemcpy(&value, info, sizeof value, cudaMemcpyDeviceToHost));
    printf("%d\n", value);
}

static void run_potrf(int zero_row, bool in_graph)
{
    enum { WORKSPACE_SIZE = 1 << 20 };
    float matrix[N * N];
    fill_identity(matrix, zero_row);
    float *a = allocate_device_copy(matrix, sizeof matrix);
    float *work = allocate_device_copy(nullptr, WORKSPACE_SIZE * sizeof *work);
    int *info = allocate_device_copy(nullptr, sizeof *info);
    cudaStream_t stream = nullptr;
    cusolverDnHandle_t solver = nullptr;
    REQUIRE_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    REQUIRE_OK(cusolverDnCreate(&solver));
    REQUIRE_OK(cusolverDnSetStream(solver, stream));
    REQUIRE_OK(in_graph && cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    REQUIRE_OK(
        cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_LOWER, N, a, N, work, WORKSPACE_SIZE, info));
    if (in_graph) {
        cudaGraph_t graph = nullptr;
        size_t node_count = 0;
        REQUIRE_OK(cudaStreamEndCapture(stream, &graph));
        REQUIRE_OK(cudaGraphGetNodes(graph, nullptr, &node_count));
        printf("%zu nodes\n", node_count);
    } else {
        print_info(info);
    }
    REQUIRE_OK(cusolverDnDestroy(solver));
}

static void across_resets(void)
{
    for (int zero_row = 0; zero_row < 3; zero_row++) {
        run_potrf(zero_row, false);
        REQUIRE_OK(cudaDeviceReset());
    }
}

static void captured(void)
{
    run_potrf(0, true);
}

static void batch(void)
{
    static float host_matrices[BATCH_COUNT][N * N];
    static float *host_pointers[BATCH_COUNT];
    for (int i = 0; i < BATCH_COUNT; i++)
        fill_identity(host_matrices[i],
                      i < FIRST_SINGULAR_INDEX ? 0 : 5 + (i > FIRST_SINGULAR_INDEX));
    float *a = allocate_device_copy(host_matrices, sizeof host_matrices);
    for (size_t i = 0; i < BATCH_COUNT; i++)
        host_pointers[i] = a + i * N * N;
    float **device_pointers = allocate_device_copy(host_pointers, sizeof host_pointers);
    int *infos = allocate_device_copy(nullptr, BATCH_COUNT * sizeof *infos);
    cublasHandle_t handle = create_cublas_handle();
    REQUIRE_OK(
        cublasSgetrfBatched(handle, N, device_pointers, N, nullptr, infos, FIRST_SINGULAR_INDEX));
    print_info(infos + FIRST_SINGULAR_INDEX - 1);
    REQUIRE_OK(cublasSgetrfBatched(handle, N, device_pointers, N, nullptr, infos, BATCH_COUNT));
    print_info(infos + FIRST_SINGULAR_INDEX);
}

SCENARIO_MAIN(SCENARIO(across_resets), SCENARIO(captured), SCENARIO(batch))
