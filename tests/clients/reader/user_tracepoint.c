/* The program in docs/babeltrace.md. Its optional argument is a number of extra small GEMMs. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/clients/reader/user_tracepoint.h"

#include "tests/clients/common/gemm.h"
#include "tests/doubles/gpu/fake_gpu.h"

int main(int argc, char **argv)
{
    const float one = 1;
    scenario_arguments = argv + 1;
    cublasHandle_t handle = create_cublas_handle();
    for (int m = 128; m <= 512; m *= 2) {
        lttng_ust_tracepoint(solver, step, m);
        REQUIRE_OK(gemm(handle, m, 16));
        REQUIRE_OK(gemm(handle, m, 32));
    }
    REQUIRE(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 64, 1, 1, &one, nullptr, 64, nullptr, 1,
                        &one, nullptr, 63));
    for (long i = 0; argc > 1 && i < get_integer_argument(0); i++)
        REQUIRE_OK(gemm(handle, 1, 16));
    fake_synchronize_device();
    REQUIRE_OK(cublasDestroy(handle));
    return 0;
}
