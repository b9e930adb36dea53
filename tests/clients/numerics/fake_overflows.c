/* Calls whose operands are in the fake driver's device memory, which the mocks do not modify. */
#include <math.h>

#include "tests/clients/common/gemm.h"
#include "tests/doubles/gpu/fake_gpu.h"

#define STREAM ((cudaStream_t)5)

static cublasHandle_t create_blas_on_stream(void)
{
    cublasHandle_t handle = create_cublas_handle();
    REQUIRE_OK(cublasSetStream(handle, STREAM));
    return handle;
}

/* The result has 60 rows and a leading dimension of 64. */
static void run_gemm(cublasHandle_t handle, int columns)
{
    float *memory = (float *)fake_get_device_memory();
    REQUIRE_OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 60, columns, 1, &(float){1}, memory,
                           60, memory, 1, &(float){}, memory + 64, 64));
}

/* The arguments are the number of columns, and the index of a NaN in the result. */
static void seeded_nan(void)
{
    cublasHandle_t handle = create_blas_on_stream();
    memcpy(fake_get_device_memory() + 64 + get_integer_argument(1), &(float){NAN}, sizeof(float));
    run_gemm(handle, (int)get_integer_argument(0));
    REQUIRE_OK(cublasDestroy(handle));
}

static void captured(void)
{
    struct fake_graph graph;
    cublasHandle_t handle = create_blas_on_stream();
    fake_begin_capture(STREAM, &graph);
    run_gemm(handle, 40);
    fake_end_capture();
    for (int i = 0; i < graph.node_count && !graph.is_invalid; i++)
        puts(graph.nodes[i].operation.name);
    REQUIRE_OK(cublasDestroy(handle));
}

/* The arguments are a vector's cudaDataType, and the bits of its second 32-bit word. */
static void typed_vector(void)
{
    cublasHandle_t handle = create_blas_on_stream();
    fake_get_device_memory()[1] = (int32_t)get_integer_argument(1);
    REQUIRE_OK(cublasScalEx(handle, 8, &(float){1}, CUDA_R_32F, fake_get_device_memory(),
                            get_integer_argument(0), 1, CUDA_R_32F));
    REQUIRE_OK(cublasDestroy(handle));
}

/* The result has a NaN, and so has the unreferenced corner of the band matrix. */
static void banded(void)
{
    cublasHandle_t handle = create_blas_on_stream();
    float *memory = (float *)fake_get_device_memory();
    memory[0] = memory[21] = NAN;
    REQUIRE_OK(cublasSgbmv(handle, CUBLAS_OP_N, 2, 2, 1, 1, &(float){1}, memory, 3, memory + 10, 1,
                           &(float){}, memory + 20, 1));
    REQUIRE_OK(cublasDestroy(handle));
}

SCENARIO_MAIN(SCENARIO(seeded_nan), SCENARIO(captured), SCENARIO(typed_vector), SCENARIO(banded))
