/* Profiles one GEMM on a real GPU, with the runtime linked statically as nvcc does by default. */
#include <dlfcn.h>

#include "tests/clients/common/matrices.h"

cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);

static void eager(void)
{
    cublasHandle_t handle = create_cublas_handle();
    float *memory = allocate_square_matrices(4096);
    multiply_square_matrices(handle, memory, 64);
    REQUIRE_OK(cudaProfilerStart());
    multiply_square_matrices(handle, memory, 4096);
    REQUIRE_OK(cudaProfilerStop()); /* while the GEMM is still running */
    multiply_square_matrices(handle, memory, 256);
    REQUIRE_OK(cudaDeviceSynchronize());
}

/* Begins the capture without passing any hook, as a program that links the driver does. */
static void replayed(void)
{
    int (*begin_capture)(cudaStream_t, enum cudaStreamCaptureMode) =
        dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuStreamBeginCapture_v2");
    cublasHandle_t handle = create_cublas_handle();
    float *memory = allocate_square_matrices(512);
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    REQUIRE_OK(cudaStreamCreate(&stream));
    REQUIRE_OK(cublasSetStream(handle, stream));
    multiply_square_matrices(handle, memory, 512);
    REQUIRE_OK(begin_capture(stream, cudaStreamCaptureModeGlobal));
    multiply_square_matrices(handle, memory, 512);
    REQUIRE_OK(cudaStreamEndCapture(stream, &graph));
    REQUIRE_OK(cudaGraphInstantiate(&executable, graph, 0));
    REQUIRE_OK(cudaProfilerStart());
    REQUIRE_OK(cudaGraphLaunch(executable, stream));
    REQUIRE_OK(cudaDeviceSynchronize());
    REQUIRE_OK(cudaProfilerStop());
}

SCENARIO_MAIN(SCENARIO(eager), SCENARIO(replayed))
