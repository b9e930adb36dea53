/* One rank of an Open MPI job. It loads libmpi with dlopen, so that the build does not need MPI. */
#include <dlfcn.h>

#include "tests/clients/common/gemm.h"

/* Rank r makes r + 1 times as many calls as the argument specifies, and prints how many failed. */
static void gemms(void)
{
    void *mpi = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
    REQUIRE(mpi);
    int (*init)(int *, char ***) = dlsym(mpi, "MPI_Init");
    int (*get_rank)(void *, int *) = dlsym(mpi, "MPI_Comm_rank");
    int (*barrier)(void *) = dlsym(mpi, "MPI_Barrier");
    int (*finalize)(void) = dlsym(mpi, "MPI_Finalize");
    void *world = dlsym(mpi, "ompi_mpi_comm_world");
    int rank = 0;
    REQUIRE_OK(init(nullptr, nullptr));
    REQUIRE_OK(get_rank(world, &rank));

    cublasHandle_t handle = create_cublas_handle();
    REQUIRE_OK(barrier(world));
    int failures = 0;
    for (long i = 0; i < (rank + 1) * get_integer_argument(0); i++)
        failures += gemm(handle, 64, 16) != CUBLAS_STATUS_SUCCESS;
    REQUIRE_OK(cublasDestroy(handle));
    printf("%d %d\n", rank, failures);
    REQUIRE_OK(finalize());
}

SCENARIO_MAIN(SCENARIO(gemms))
