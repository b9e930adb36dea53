/* Generates large traces with the fake GPU, for the reader benchmark. */
#include "tests/clients/common/gemm.h"
#include "tests/doubles/gpu/fake_gpu.h"

/* Makes the number of calls given by argument 0, in 64 shapes, and synchronizes every 400 calls. */
static void gemms(void)
{
    cublasHandle_t handle = create_cublas_handle();
    for (long i = 0, count = get_integer_argument(0); i < count; i++) {
        REQUIRE_OK(gemm(handle, 1 + (int)(i % 2), 16 * (1 + (int)(i / 2 % 32))));
        if (i % 400 == 0)
            fake_synchronize_device();
    }
    REQUIRE_OK(cublasDestroy(handle));
}

SCENARIO_MAIN(SCENARIO(gemms))
