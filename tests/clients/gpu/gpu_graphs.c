/* Calls that are captured into graphs, on a real GPU. */
#include <cusolverDn.h>
#include <time.h>

#include "tests/clients/common/matrices.h"

cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);

static cudaGraph_t capture_gemms(cublasHandle_t handle, cudaStream_t stream, float *memory, int n,
                                 int mode)
{
    cudaGraph_t graph = nullptr;
    REQUIRE_OK(cudaStreamBeginCapture(stream, mode));
    multiply_square_matrices(handle, memory, n);
    nanosleep(&(struct timespec){0, 300000000}, nullptr); /* so that the collector runs meanwhile */
    multiply_square_matrices(handle, memory, 2 * n);
    REQUIRE_OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static void launch_graph(cudaGraphExec_t executable, cudaStream_t stream, int launch_count)
{
    for (int i = 0; i < launch_count; i++)
        REQUIRE_OK(cudaGraphLaunch(executable, stream));
}

/*
 * Captures two GEMMs in the capture mode given as the argument, and launches the graph five times.
 */
static void graph(void)
{
    cublasHandle_t handle = create_cublas_handle();
    cudaStream_t stream = create_handle_stream(handle);
    float *memory = allocate_square_matrices(2048);
    cudaGraph_t captured =
        capture_gemms(handle, stream, memory, 1024, (int)get_integer_argument(0));
    size_t node_count = 0;
    REQUIRE_OK(cudaGraphGetNodes(captured, nullptr, &node_count));
    printf("%zu nodes\n", node_count);
    cudaGraphExec_t executable = nullptr;
    REQUIRE_OK(cudaGraphInstantiate(&executable, captured, 0));
    REQUIRE_OK(cudaGraphDestroy(captured));
    launch_graph(executable, stream, 5);
    REQUIRE_OK(cudaStreamSynchronize(stream));
}

/* Launches a graph twice, updates it from a second capture, and launches it three more times. */
static void updated_graph(void)
{
    cublasHandle_t handle = create_cublas_handle();
    cudaStream_t stream = create_handle_stream(handle);
    float *memory = allocate_square_matrices(4096);
    cudaGraphExec_t executable = nullptr;
    cudaGraphExecUpdateResultInfo update_result;
    REQUIRE_OK(
        cudaGraphInstantiate(&executable, capture_gemms(handle, stream, memory, 1024, 0), 0));
    launch_graph(executable, stream, 2);
    REQUIRE_OK(cudaGraphExecUpdate(executable, capture_gemms(handle, stream, memory, 2048, 0),
                                   &update_result));
    launch_graph(executable, stream, 3);
    REQUIRE_OK(cudaStreamSynchronize(stream));
}

/*
 * A child graph may not contain allocation nodes, which cuBLAS creates unless it has a workspace.
 */
static void set_workspace(cublasHandle_t handle)
{
    REQUIRE_OK(cublasSetWorkspace(handle, allocate_square_matrices(2048), 32 << 20));
}

static cudaGraph_t create_parent_graph(cudaGraph_t child, cudaGraphNode_t *node)
{
    cudaGraph_t parent = nullptr;
    REQUIRE_OK(cudaGraphCreate(&parent, 0));
    REQUIRE_OK(cudaGraphAddChildGraphNode(node, parent, nullptr, 0, child));
    return parent;
}

/* As updated_graph, but each capture is a child of the launched graph, as in XLA. */
static void child_graph(void)
{
    cublasHandle_t handle = create_cublas_handle();
    cudaStream_t stream = create_handle_stream(handle);
    float *memory = allocate_square_matrices(4096);
    set_workspace(handle);
    cudaGraphNode_t node = nullptr;
    cudaGraphExec_t executable = nullptr;
    REQUIRE_OK(cudaGraphInstantiate(
        &executable, create_parent_graph(capture_gemms(handle, stream, memory, 1024, 0), &node),
        0));
    launch_graph(executable, stream, 2);
    REQUIRE_OK(cudaGraphExecChildGraphNodeSetParams(
        executable, node, capture_gemms(handle, stream, memory, 2048, 0)));
    launch_graph(executable, stream, 3);
    REQUIRE_OK(cudaStreamSynchronize(stream));
}

/* Clones one capture and uses it twice in a child graph, which two executable graphs run. */
static void nested_graph(void)
{
    cublasHandle_t handle = create_cublas_handle();
    cudaStream_t stream = create_handle_stream(handle);
    float *memory = allocate_square_matrices(2048);
    set_workspace(handle);
    cudaGraph_t clone = nullptr;
    REQUIRE_OK(cudaGraphClone(&clone, capture_gemms(handle, stream, memory, 512, 0)));
    cudaGraphNode_t nodes[2];
    cudaGraph_t parent = create_parent_graph(clone, &nodes[0]);
    REQUIRE_OK(cudaGraphAddChildGraphNode(&nodes[1], parent, nodes, 1, clone));
    cudaGraph_t outer = create_parent_graph(parent, nodes);
    for (int i = 0; i < 2; i++) {
        cudaGraphExec_t executable = nullptr;
        REQUIRE_OK(cudaGraphInstantiate(&executable, outer, 0));
        REQUIRE_OK(cudaGraphLaunch(executable, stream));
        REQUIRE_OK(cudaGraphExecDestroy(executable));
    }
    REQUIRE_OK(cudaStreamSynchronize(stream));
}

/* Without a workspace, these routines also create allocation nodes and nodes that join streams. */
static void multi_routine_graph(void)
{
    enum { SIZE = 512, WORKSPACE_SIZE = 1 << 22 };
    const float one = 1;
    cublasHandle_t handle = create_cublas_handle();
    cudaStream_t stream = create_handle_stream(handle);
    cusolverDnHandle_t solver = nullptr;
    REQUIRE_OK(cusolverDnCreate(&solver));
    REQUIRE_OK(cusolverDnSetStream(solver, stream));
    float *a = allocate_square_matrices(SIZE);
    float *b = a + (size_t)SIZE * SIZE;
    float *work = allocate_square_matrices(4 * SIZE);
    int *pivots = (int *)allocate_square_matrices(SIZE);
    cudaGraph_t captured = nullptr;
    REQUIRE_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    multiply_square_matrices(handle, a, SIZE);
    REQUIRE_OK(cublasStrsm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                           CUBLAS_DIAG_UNIT, SIZE, SIZE, &one, a, SIZE, b, SIZE));
    REQUIRE_OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    REQUIRE_OK(cublasSnrm2(handle, SIZE * SIZE, a, 1, b));
    REQUIRE_OK(cublasSasum(handle, 0, a, 1, b));
    REQUIRE_OK(cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_LOWER, SIZE, a, SIZE, work, WORKSPACE_SIZE,
                                pivots));
    REQUIRE_OK(cusolverDnSgetrf(solver, SIZE, SIZE, a, SIZE, work, pivots + 1, pivots));
    REQUIRE_OK(cusolverDnSgeqrf(solver, SIZE, SIZE, a, SIZE, b, work, WORKSPACE_SIZE, pivots));
    REQUIRE_OK(cudaStreamEndCapture(stream, &captured));
    cudaGraphExec_t executable = nullptr;
    REQUIRE_OK(cudaGraphInstantiate(&executable, captured, 0));
    REQUIRE_OK(cudaProfilerStart());
    launch_graph(executable, stream, 5);
    REQUIRE_OK(cudaStreamSynchronize(stream));
    REQUIRE_OK(cudaProfilerStop());
}

/* Three launches of a graph with one capture as a conditional body, and one as a moved child. */
static void conditional_graph(void)
{
#if CUDART_VERSION >= 13000
    cublasHandle_t handle = create_cublas_handle();
    cudaStream_t stream = create_handle_stream(handle);
    float *memory = allocate_square_matrices(2048);
    set_workspace(handle);
    cudaGraph_t outer = nullptr;
    cudaGraphNode_t nodes[2];
    REQUIRE_OK(cudaGraphCreate(&outer, 0));
    struct cudaGraphNodeParams branch = {.type = cudaGraphNodeTypeConditional};
    branch.conditional.size = 1;
    REQUIRE_OK(cudaGraphConditionalHandleCreate(&branch.conditional.handle, outer, 1,
                                                cudaGraphCondAssignDefault));
    REQUIRE_OK(cudaGraphAddNode(&nodes[0], outer, nullptr, nullptr, 0, &branch));
    REQUIRE_OK(cudaGraphAddChildGraphNode(&nodes[1], branch.conditional.phGraph_out[0], nullptr, 0,
                                          capture_gemms(handle, stream, memory, 256, 0)));
    struct cudaGraphNodeParams child = {.type = cudaGraphNodeTypeGraph};
    child.graph.graph = capture_gemms(handle, stream, memory, 1024, 0);
    child.graph.ownership = cudaGraphChildGraphOwnershipMove;
    REQUIRE_OK(cudaGraphAddNode(&nodes[1], outer, nodes, nullptr, 1, &child));
    cudaGraphExec_t executable = nullptr;
    REQUIRE_OK(cudaGraphInstantiate(&executable, outer, 0));
    REQUIRE_OK(cudaProfilerStart());
    launch_graph(executable, stream, 3);
    REQUIRE_OK(cudaStreamSynchronize(stream));
    REQUIRE_OK(cudaProfilerStop());
#endif
}

SCENARIO_MAIN(SCENARIO(graph), SCENARIO(updated_graph), SCENARIO(child_graph),
              SCENARIO(nested_graph), SCENARIO(multi_routine_graph), SCENARIO(conditional_graph))
