/* A program with its own CUPTI profiler, on the fake driver and the fake CUPTI. */
#include "tests/clients/common/cupti_profiler.h"
#include "tests/clients/common/gemm.h"
#include "tests/doubles/gpu/fake_gpu.h"
#include "trace/base/clock.h"

static void profile_gemm(cublasHandle_t handle)
{
    REQUIRE_OK(gemm(handle, 20, 16));
    clock_sleep_ns(250 * NS_PER_MS); /* longer than the collector's flush interval */
    printf("%lu\n", profiler_collect_busy_ns());
    REQUIRE_OK(cublasDestroy(handle));
}

static void profiler_first(void)
{
    profiler_start((int)get_integer_argument(0));
    profile_gemm(create_cublas_handle());
}

static void profiler_later(void)
{
    cublasHandle_t handle = create_cublas_handle();
    REQUIRE_OK(gemm(handle, 10, 16));
    fake_synchronize_device();
    profiler_start((int)get_integer_argument(0));
    profile_gemm(handle);
}

static void after_capture(void)
{
    struct fake_graph graph;
    cublasHandle_t handle = create_cublas_handle();
    fake_begin_capture(nullptr, &graph);
    REQUIRE_OK(gemm(handle, 10, 16));
    fake_end_capture();
    profiler_start(0);
    profile_gemm(handle);
}

SCENARIO_MAIN(SCENARIO(profiler_first), SCENARIO(profiler_later), SCENARIO(after_capture))
