/* Small calls in a hot loop, on a GPU. */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include "tools/bench/worker.h"

enum { CALL_COUNT = 1000, ELEMENT_COUNT = 512 * 512, BATCH_COUNT = 64, WORKSPACE_SIZE = 32 << 20 };

static cublasHandle_t blas;
static cublasLtHandle_t lt;
static cusolverDnHandle_t solver;
static cudaStream_t stream;
static cudaGraphExec_t graph;
static float *a, *b, *c;
static void *workspace;
static int *info;
static const float one = 1, zero = 0;

static void run_saxpy(int n)
{
    CHECK(cublasSaxpy(blas, n, &one, a, 1, c, 1));
}

static void run_sgemm(int n)
{
    CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n));
}

static void run_batched_sgemm(int n)
{
    long long size = (long long)n * n;
    CHECK(cublasSgemmStridedBatched(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, size, b, n,
                                    size, &zero, c, n, size, BATCH_COUNT));
}

/* Creates and destroys the descriptors for each call, as PyTorch does. */
static void run_lt_matmul(int n)
{
    const cublasOperation_t transposed = CUBLAS_OP_T;
    const size_t workspace_size = WORKSPACE_SIZE;
    cublasLtMatmulDesc_t operation = nullptr;
    cublasLtMatrixLayout_t layouts[3] = {nullptr};
    cublasLtMatmulPreference_t preference = nullptr;
    cublasLtMatmulHeuristicResult_t heuristic;
    int result_count = 0;
    CHECK(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    CHECK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                         sizeof transposed));
    for (int i = 0; i < 3; i++)
        CHECK(cublasLtMatrixLayoutCreate(&layouts[i], CUDA_R_16BF, n, n, n));
    CHECK(cublasLtMatmulPreferenceCreate(&preference));
    CHECK(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                               &workspace_size, sizeof workspace_size));
    CHECK(cublasLtMatmulAlgoGetHeuristic(lt, operation, layouts[0], layouts[1], layouts[2],
                                         layouts[2], preference, 1, &heuristic, &result_count));
    CHECK(cublasLtMatmul(lt, operation, &one, a, layouts[0], b, layouts[1], &zero, c, layouts[2], c,
                         layouts[2], &heuristic.algo, workspace, workspace_size, stream));
    CHECK(cublasLtMatmulPreferenceDestroy(preference));
    for (int i = 0; i < 3; i++)
        CHECK(cublasLtMatrixLayoutDestroy(layouts[i]));
    CHECK(cublasLtMatmulDescDestroy(operation));
}

/* Factorizes the identity matrix, which therefore stays unchanged. */
static void run_potrf(int n)
{
    CHECK(cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_LOWER, n, a, 512, workspace, WORKSPACE_SIZE / 4,
                           info));
}

static void launch_graph(int gemm_count)
{
    if (!graph) {
        cudaGraph_t captured = nullptr;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        for (int i = 0; i < gemm_count; i++)
            run_sgemm(64);
        CHECK(cudaStreamEndCapture(stream, &captured));
        CHECK(cudaGraphInstantiate(&graph, captured, 0));
    }
    CHECK(cudaGraphLaunch(graph, stream));
}

static double time_batch(const char *workload)
{
    static const struct {
        const char *name;
        void (*run)(int size);
    } workloads[] = {{"saxpy", run_saxpy},           {"sgemm", run_sgemm},
                     {"batched", run_batched_sgemm}, {"ltmatmul", run_lt_matmul},
                     {"potrf", run_potrf},           {"replay", launch_graph}};
    size_t index = 0;
    while (strncmp(workload, workloads[index].name, strlen(workloads[index].name)) != 0)
        CHECK(++index == sizeof workloads / sizeof *workloads);
    int size = (int)strtol(workload + strlen(workloads[index].name), nullptr, 10);
    for (int i = 0; i < CALL_COUNT / 10; i++)
        workloads[index].run(size);
    CHECK(cudaDeviceSynchronize());
    uint64_t start_ns = clock_get_ns();
    for (int i = 0; i < CALL_COUNT; i++)
        workloads[index].run(size);
    CHECK(cudaDeviceSynchronize());
    return (double)(clock_get_ns() - start_ns) / CALL_COUNT;
}

int main(int argc, char **argv)
{
    static float identity[ELEMENT_COUNT];
    for (int i = 0; i < ELEMENT_COUNT; i += 513)
        identity[i] = 1;
    CHECK(argc != 3);
    CHECK(cudaMalloc((void **)&a, 3 * sizeof identity));
    b = a + ELEMENT_COUNT;
    c = b + ELEMENT_COUNT;
    CHECK(cudaMemcpy(a, identity, sizeof identity, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(b, identity, sizeof identity, cudaMemcpyHostToDevice));
    CHECK(cudaMalloc(&workspace, WORKSPACE_SIZE));
    CHECK(cudaMalloc((void **)&info, sizeof *info));
    CHECK(cudaStreamCreate(&stream));
    CHECK(cublasCreate(&blas));
    CHECK(cublasLtCreate(&lt));
    CHECK(cusolverDnCreate(&solver));
    CHECK(cublasSetStream(blas, stream));
    CHECK(cublasSetWorkspace(blas, workspace, WORKSPACE_SIZE));
    CHECK(cusolverDnSetStream(solver, stream));
    return serve_requests(argv, time_batch);
}
