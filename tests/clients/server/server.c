/*
 * Reads lines of the form "COMMAND INTEGER", and answers each with "done". Its GEMMs are numbered
 * from 1 in the parameter n, so that a test can tell which of them a trace contains.
 */
#include <cublasLt.h>
#include <dlfcn.h>
#include <stdint.h>
#include <unistd.h>

#include "tests/clients/common/gemm.h"
#include "tests/doubles/gpu/fake_gpu.h"
#include "tests/doubles/mock.h"

#define STREAM ((cudaStream_t)5)

cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);

static cublasHandle_t handle;

static void run_numbered_gemm(int m, int k)
{
    static int gemm_count;
    const float one = 1;
    cublasSgemm(handle, 0, 0, m, ++gemm_count, k, &one, nullptr, m, nullptr, k, &one, nullptr, m);
}

/* Makes the same queries as a CUDA runtime. */
static void *get_driver_function(const char *name)
{
    int (*get_proc_address)(const char *, void *, int, uint64_t, void *) =
        dlsym(dlopen(scenario_arguments[0], RTLD_LAZY), "cuGetProcAddress_v2");
    void *function = nullptr;
    REQUIRE_OK(get_proc_address("cuGetProcAddress", &get_proc_address, 12000, 0, nullptr));
    for (uint64_t flags = 0; flags <= 2; flags += 2)
        REQUIRE_OK(get_proc_address(name, &function, 10000, flags, nullptr));
    REQUIRE_OK(get_proc_address(name, &function, 12000, 0, nullptr));
    return function;
}

static void call_checked(int (*function)(void))
{
    REQUIRE_OK(function());
}

#ifdef HAS_FAKE_GPU
static void run_gpu_command(const char *command, int argument)
{
    static struct fake_graph captured;
    static struct fake_graph executable;
    if (strcmp(command, "capture") == 0) {
        fake_begin_capture(STREAM, &captured);
        run_numbered_gemm(argument, 16);
        fake_end_capture();
        REQUIRE(!captured.is_invalid);
        captured.is_child = true;
        fake_instantiate_graph(&executable, &captured);
    }
    for (int i = 0; strcmp(command, "replay") == 0 && i < argument; i++)
        fake_launch_graph(&executable, STREAM);
    if (strcmp(command, "launch_kernel") == 0)
        fake_enqueue_operation(STREAM,
                               (struct fake_operation){FAKE_KERNEL, "_Z7scatterPfi", 1000, 0});
}
#else
#define run_gpu_command(command, argument)
#endif

static void run_command(const char *command, int argument)
{
    for (int i = 0; strcmp(command, "gemms") == 0 && i < argument; i++)
        run_numbered_gemm(8, 16);
    for (int i = 0; strcmp(command, "empty_gemms") == 0 && i < argument; i++)
        run_numbered_gemm(0, 16);
    for (int i = 0; strcmp(command, "descriptors") == 0 && i < argument; i++)
        cublasLtMatmulDescDestroy(nullptr);
    if (strcmp(command, "with_k") == 0)
        run_numbered_gemm(8, argument);
    if (strcmp(command, "profile_by_linking") == 0)
        REQUIRE_OK(argument ? cudaProfilerStart() : cudaProfilerStop());
    if (strcmp(command, "profile_by_dlsym") == 0)
        call_checked(dlsym(RTLD_DEFAULT, argument ? "cudaProfilerStart" : "cudaProfilerStop"));
    if (strcmp(command, "profile_by_driver") == 0)
        call_checked(get_driver_function(argument ? "cuProfilerStart" : "cuProfilerStop"));
    if (strcmp(command, "begin_driver_capture") == 0)
        REQUIRE(((int (*)(void *, int))get_driver_function("cuStreamBeginCapture"))(STREAM, 2) ==
                5 + 2);
    run_gpu_command(command, argument);
}

static void serve(void)
{
    handle = create_cublas_handle();
    REQUIRE_OK(cublasSetStream(handle, STREAM));
    printf("%d\n", getpid());
    for (char line[64]; fgets(line, sizeof line, stdin); puts("done")) {
        const char *command = strtok(line, " ");
        run_command(command, (int)strtol(strtok(nullptr, " "), nullptr, 10));
    }
    REQUIRE_OK(cublasDestroy(handle));
}

SCENARIO_MAIN(SCENARIO(serve))
