/* Makes calls whose outputs are in the fake driver's memory, which the mocks never write. */
#include <cusolverDn.h>

#include "tests/clients/common/gemm.h"
#include "tests/doubles/gpu/fake_gpu.h"

#define STREAM ((cudaStream_t)5)

static void print_memory(void)
{
    for (int i = 0; i < 6; i++)
        printf("%x%c", fake_get_device_memory()[i], i < 5 ? ' ' : '\n');
}

static void scale_vector(cublasHandle_t handle, void *vector, cudaDataType type)
{
    REQUIRE_OK(
        cublasScalEx(handle, 1, &(cuDoubleComplex){1, 0}, CUDA_R_32F, vector, type, 1, CUDA_R_32F));
}

/* The scenario's argument is the vector's cudaDataType. */
static void typed(void)
{
    cublasHandle_t handle = create_cublas_handle();
    scale_vector(handle, fake_get_device_memory() + 2, get_integer_argument(0));
    print_memory();
    REQUIRE_OK(cublasDestroy(handle));
}

static void on_host(void)
{
    cublasHandle_t handle = create_cublas_handle();
    float vector = 1;
    scale_vector(handle, &vector, CUDA_R_32F);
    printf("%g\n", vector);
    REQUIRE_OK(cublasDestroy(handle));
}

static void captured(void)
{
    struct fake_graph graph;
    cusolverDnHandle_t solver = nullptr;
    REQUIRE_OK(cusolverDnCreate(&solver));
    REQUIRE_OK(cusolverDnSetStream(solver, STREAM));
    fake_begin_capture(STREAM, &graph);
    REQUIRE_OK(cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_LOWER, 4, nullptr, 4, nullptr, 0,
                                fake_get_device_memory()));
    fake_end_capture();
    for (int i = 0; i < graph.node_count && !graph.is_invalid; i++)
        puts(graph.nodes[i].operation.name);
    REQUIRE_OK(cusolverDnDestroy(solver));
}

SCENARIO_MAIN(SCENARIO(typed), SCENARIO(on_host), SCENARIO(captured))
