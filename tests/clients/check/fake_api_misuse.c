/* Scenarios of API misuse for the fake driver, whose state the FAKE_* variables set. */
#include "tests/clients/common/gemm.h"
#include "tests/doubles/gpu/fake_gpu.h"
#include "tests/doubles/mock.h"

/* The preload's device state queries after the failure must not invalidate the stream capture. */
static void failure_during_capture(void)
{
    struct fake_graph graph;
    cublasHandle_t handle = create_cublas_handle();
    fake_begin_capture((CUstream)5, &graph);
    REQUIRE(gemm(handle, 1, MOCK_K_ALLOC_FAILS) == CUBLAS_STATUS_ALLOC_FAILED);
    fake_end_capture();
    REQUIRE(!graph.is_invalid);
    REQUIRE_OK(cublasDestroy(handle));
}

static void other_device(void)
{
    fake_set_device(1);
    cublasHandle_t handle = create_cublas_handle();
    REQUIRE_OK(gemm(handle, 1, 1));
    fake_set_device(0);
    REQUIRE_OK(gemm(handle, 1, 1));
    fake_synchronize_device();
    REQUIRE_OK(cublasDestroy(handle));
}

/* Arguments: the pointer mode, 1 if beta is in device memory, and k. */
static void scalars(void)
{
    cublasHandle_t handle = create_cublas_handle();
    const float on_host = 1;
    const float *on_device = (float *)fake_get_device_memory();
    REQUIRE_OK(gemm(handle, 1, 1));
    REQUIRE_OK(cublasSetPointerMode(handle, get_integer_argument(0)));
    REQUIRE_OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, get_integer_argument(2),
                           get_integer_argument(0) ? on_device : &on_host, nullptr, 1, nullptr, 1,
                           get_integer_argument(1) ? on_device : &on_host, nullptr, 1));
    REQUIRE_OK(cublasDestroy(handle));
}

static void wait_for_input_line(void)
{
    puts("waiting");
    REQUIRE(getchar() == '\n');
}

/* Valid, but it resembles a use after destroy to a session that misses the last Create. */
static void reused_address(void)
{
    cublasHandle_t handles[16];
    for (size_t i = 0; i < 16; i++)
        handles[i] = create_cublas_handle();
    for (size_t i = 0; i < 16; i++)
        REQUIRE_OK(cublasDestroy(handles[i]));
    wait_for_input_line();
    /* After this many frees, glibc's malloc reuses one of the addresses. */
    cublasHandle_t handle = create_cublas_handle();
    wait_for_input_line();
    REQUIRE_OK(gemm(handle, 1, 1));
    REQUIRE_OK(cublasDestroy(handle));
}

SCENARIO_MAIN(SCENARIO(reused_address), SCENARIO(failure_during_capture), SCENARIO(other_device),
              SCENARIO(scalars))
