/*
 * Scenarios that have no GPU equivalent: features that the stand-in does not support, its
 * diagnostics, and hazards of computing on the CPU.
 */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <dlfcn.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <sys/mman.h>

#include "tests/clients/common/scenario.h"

static const cublasOperation_t N = CUBLAS_OP_N;
static cublasHandle_t blas_handle;
static cusolverDnHandle_t solver_handle;

static void *copy_to_device(const void *values, size_t size)
{
    void *device = nullptr;
    if (!blas_handle) {
        REQUIRE_OK(cublasCreate(&blas_handle));
        REQUIRE_OK(cusolverDnCreate(&solver_handle));
    }
    REQUIRE_OK(cudaMalloc(&device, size));
    REQUIRE_OK(cudaMemcpy(device, values, size, cudaMemcpyHostToDevice));
    return device;
}

#define DEVICE_ARRAY(type, ...)                                                                    \
    ((type *)copy_to_device((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})))

static void create_lt_handle(void)
{
    cublasLtCreate(&(cublasLtHandle_t){nullptr});
}

static void create_graph(void)
{
    cudaGraphCreate(&(cudaGraph_t){nullptr}, 0);
}

/* Arguments: LIBRARY SYMBOL. Calls the symbol with no arguments, and prints its return value. */
static void call_symbol(void)
{
    void *library = dlopen(scenario_arguments[0], RTLD_NOW);
    REQUIRE(library);
    int (*function)(void) = dlsym(library, scenario_arguments[1]);
    REQUIRE(function);
    printf("%d\n", function());
}

/* Registers and launches a kernel, as the host code that nvcc generates does. */
static void launch_kernel(void)
{
    void (*register_function)(void *, void *, const char *, const char *) =
        dlsym(RTLD_DEFAULT, "__cudaRegisterFunction");
    register_function(nullptr, create_lt_handle, "", "other");
    register_function(nullptr, launch_kernel, "", "relax");
    register_function(nullptr, create_graph, "", "another");
    cudaLaunchKernel(launch_kernel, (dim3){1, 1, 1}, (dim3){1, 1, 1}, nullptr, 0, nullptr);
}

static void multiply_int8(void)
{
    int *a = DEVICE_ARRAY(int, 0, 0, 0, 0);
    cublasGemmEx(blas_handle, N, N, 4, 1, 4, &(int){1}, a, CUDA_R_8I, 4, a, CUDA_R_8I, 4, &(int){},
                 a, CUDA_R_32I, 4, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
}

static void pass_64_bit_stride(void)
{
    float *x = DEVICE_ARRAY(float, 1);
    cublasSscal_64(blas_handle, 1, &(float){2}, x, 1L << 32);
}

static void misuse_memory(void)
{
    const char *misuse = scenario_arguments[0];
    float two = 2;
    float host[2] = {1, 2};
    float *x = DEVICE_ARRAY(float, 1, 2);
    if (strcmp(misuse, "freed") == 0)
        REQUIRE_OK(cudaFree(x));
    if (strcmp(misuse, "pointer_mode") == 0)
        REQUIRE_OK(cublasSetPointerMode(blas_handle, CUBLAS_POINTER_MODE_DEVICE));
    if (strcmp(misuse, "managed") == 0)
        REQUIRE_OK(cudaMallocManaged((void **)&x, sizeof host, cudaMemAttachGlobal));
    if (strcmp(misuse, "pivots") == 0)
        REQUIRE_OK(cusolverDnSgetrs(solver_handle, N, 1, 1, x, 1, DEVICE_ARRAY(int, 9), x + 1, 1,
                                    DEVICE_ARRAY(int, 0)));
    else
        REQUIRE_OK(cublasSscal(blas_handle, strcmp(misuse, "overrun") == 0 ? 3 : 2,
                               strcmp(misuse, "alpha") == 0 ? x : &two,
                               strcmp(misuse, "host") == 0 ? host : x, 1));
    PRINT_STATUS(cudaStreamSynchronize, cudaStreamPerThread);
    REQUIRE_OK(cudaDeviceReset());
    REQUIRE_OK(cudaDeviceSynchronize());
    REQUIRE_OK(cublasDestroy(blas_handle));
}

/*
 * For these arguments, NVIDIA's libraries crash, abort, raise a sticky CUDA error, or return a
 * status that depends on the data type.
 */
static void pass_undefined_arguments(void)
{
    const cudaDataType type = CUDA_R_32F;
    const cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
    const float one = 1;
    float *a = DEVICE_ARRAY(float, 1);
    int *info = DEVICE_ARRAY(int, 0);
    cusolverDnParams_t params = nullptr;
    REQUIRE_OK(cusolverDnCreateParams(&params));
    PRINT_STATUS(cusolverDnSetStream, nullptr, nullptr);
    PRINT_STATUS(cusolverDnGetStream, nullptr, &(cudaStream_t){nullptr});
    PRINT_STATUS(cusolverDnSgetrf, solver_handle, -1, 1, a, 1, a, nullptr, info);
    PRINT_STATUS(cusolverDnXgetrf, solver_handle, params, 1, -1, type, a, 1, nullptr, type, a, 0,
                 nullptr, 0, info);
    PRINT_STATUS(cusolverDnSgebrd, solver_handle, 1, 0, a, 1, a, a, a, a, a, 1, info);
    PRINT_STATUS(cublasGemmEx, blas_handle, N, N, 1, 1, 1, nullptr, a, type, 1, a, type, 1, &one, a,
                 type, 1, compute, CUBLAS_GEMM_DEFAULT);
    PRINT_STATUS(cublasGemmBatchedEx, blas_handle, N, N, 1, 1, 1, &one, nullptr, type, 1, nullptr,
                 type, 1, &one, nullptr, type, 1, -1, compute, CUBLAS_GEMM_DEFAULT);
    PRINT_STATUS(cublasGemmStridedBatchedEx, blas_handle, N, N, 1, 1, 1, &one, a, type, 1, 1, a,
                 type, 1, 1, &one, a, type, 1, 1, -1, compute, CUBLAS_GEMM_DEFAULT);
    REQUIRE_OK(cudaDeviceSynchronize());
}

static void check_ownership(void)
{
    bool (*owns_range)(const void *, size_t) = dlsym(RTLD_DEFAULT, "blastrace_standin_owns");
    char *device = DEVICE_ARRAY(char, 1, 2, 3);
    void *pinned = nullptr;
    REQUIRE_OK(cudaMallocHost(&pinned, 1));
    REQUIRE(owns_range(device, 3) && owns_range(device + 2, 1) && owns_range(pinned, 1));
    REQUIRE(!owns_range(device + 1, 3) && !owns_range(device - 1, 2) &&
            !owns_range(device + 1, SIZE_MAX));
    REQUIRE(!owns_range(nullptr, 1) && !owns_range(&pinned, 1) && !owns_range(blas_handle, 1));
    REQUIRE_OK(cudaFree(device));
    REQUIRE(!owns_range(device, 1));
}

/* Prints the half-precision and bfloat16 bit patterns of each argument. */
static void print_rounded_bits(void)
{
    uint16_t *half = DEVICE_ARRAY(uint16_t, 0x3c00, 0);
    uint16_t *bfloat = DEVICE_ARRAY(uint16_t, 0x3f80, 0);
    for (char **text = scenario_arguments; *text; text++) {
        float alpha = strtof(*text, nullptr);
        for (int i = 0; i < 2; i++) {
            cudaDataType type = i ? CUDA_R_16BF : CUDA_R_16F;
            uint16_t *one = i ? bfloat : half;
            uint16_t bits = 0;
            REQUIRE_OK(cublasSgemmEx(blas_handle, N, N, 1, 1, 1, &alpha, one, type, 1, one, type, 1,
                                     &(float){}, one + 1, type, 1));
            /* With alpha = 0 and beta = 1, this call decodes the result and encodes it again. */
            REQUIRE_OK(cublasSgemmEx(blas_handle, N, N, 1, 1, 1, &(float){}, nullptr, type, 1,
                                     nullptr, type, 1, &(float){1}, one + 1, type, 1));
            REQUIRE_OK(cudaMemcpy(&bits, one + 1, sizeof bits, cudaMemcpyDeviceToHost));
            printf("%u%c", bits, i ? '\n' : ' ');
        }
    }
}

static void factorize_non_finite(void)
{
    int *info = DEVICE_ARRAY(int, 0, 0, 0);
    float *work = nullptr;
    int host_info[3];
    REQUIRE_OK(cudaMalloc((void **)&work, 4096));
    feenableexcept(FE_INVALID | FE_DIVBYZERO);
    REQUIRE_OK(cusolverDnSpotrf(solver_handle, 0, 2, DEVICE_ARRAY(float, 1, NAN, 0, 1), 2, work,
                                1024, info));
    REQUIRE_OK(cusolverDnSsyevd(solver_handle, 1, 0, 2, DEVICE_ARRAY(float, 1, NAN, 0, 1), 2,
                                DEVICE_ARRAY(float, 0, 0), work, 1024, info + 1));
    REQUIRE_OK(cusolverDnSgesvd(
        solver_handle, 'N', 'N', 2, 2, DEVICE_ARRAY(float, 1, INFINITY, 0, 1), 2,
        DEVICE_ARRAY(float, 0, 0), nullptr, 2, nullptr, 2, work, 1024, nullptr, info + 2));
    REQUIRE(fegetexcept() == (FE_INVALID | FE_DIVBYZERO));
    REQUIRE_OK(cudaMemcpy(host_info, info, sizeof host_info, cudaMemcpyDeviceToHost));
    printf("%d %d %d\n", host_info[0], host_info[1], host_info[2]);
}

/* The program's own BLAS symbol, implemented with cuBLAS. The stand-in must not bind to it. */
float sasum_(const int *n, const float *x, const int *incx)
{
    float sum = 0;
    float *device = copy_to_device(x, *n * sizeof *x);
    REQUIRE_OK(cublasSasum(blas_handle, *n, device, *incx, &sum));
    REQUIRE_OK(cudaFree(device));
    return sum;
}

static void *run_sasum_loop(void *unused)
{
    for (int i = 0; i < 2000; i++)
        REQUIRE(sasum_(&(int){2}, (float[]){1, (float)-i}, &(int){1}) == (float)(i + 1));
    return unused;
}

static void share_handle_between_threads(void)
{
    pthread_t threads[4];
    run_sasum_loop(nullptr);
    for (int i = 0; i < 4; i++)
        REQUIRE_OK(pthread_create(&threads[i], nullptr, run_sasum_loop, nullptr));
    for (int i = 0; i < 4; i++)
        REQUIRE_OK(pthread_join(threads[i], nullptr));
}

/*
 * ORDER is large enough for LAPACK's blocked algorithms. A[i][j] = min(i, j), so its trace is
 * known.
 */
static void decompose_large_matrix(void)
{
    enum { ORDER = 300 };
    static cuDoubleComplex a[ORDER * ORDER];
    static double values[ORDER];
    for (int i = 0; i < ORDER * ORDER; i++)
        a[i].x = 1 + (i / ORDER < i % ORDER ? i / ORDER : i % ORDER);
    void *work = copy_to_device(a, sizeof a);
    double *device = copy_to_device(values, sizeof values);
    for (int i = 0; i < 2; i++) {
        cuDoubleComplex *matrix = copy_to_device(a, sizeof a);
        double sum = 0;
        if (i)
            REQUIRE_OK(cusolverDnZheevd(solver_handle, 1, 0, ORDER, matrix, ORDER, device, work,
                                        ORDER, DEVICE_ARRAY(int, 0)));
        else
            REQUIRE_OK(cusolverDnZgesvd(solver_handle, 'A', 'A', ORDER, ORDER, matrix, ORDER,
                                        device, copy_to_device(a, sizeof a), ORDER,
                                        copy_to_device(a, sizeof a), ORDER, work, ORDER, nullptr,
                                        DEVICE_ARRAY(int, 0)));
        REQUIRE_OK(cublasDasum(blas_handle, ORDER, device, 1, &sum));
        printf("%.3f\n", sum);
    }
}

/* mmap allocates downward, so the PROT_NONE mapping directly follows x. */
static void run_gemv_before_guard_page(void)
{
    enum { ROWS = 6, STRIDE = 1 << 21, GUARD_SIZE = 1 << 28 }; /* the overread needs 4k + 2 rows */
    cuDoubleComplex ones[2 * ROWS];
    for (int i = 0; i < 2 * ROWS; i++)
        ones[i] = (cuDoubleComplex){1, 0};
    cuDoubleComplex *a = copy_to_device(ones, sizeof ones);
    cuDoubleComplex *y = copy_to_device(ones, sizeof ones);
    cuDoubleComplex *x = nullptr;
    double sum = 0;
    REQUIRE_OK(cublasDzasum(blas_handle, ROWS, y, 1, &sum));
    REQUIRE_OK(mmap(nullptr, GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
               MAP_FAILED);
    REQUIRE_OK(cudaMalloc((void **)&x, (STRIDE + 1) * sizeof *x));
    REQUIRE_OK(cublasZcopy(blas_handle, 2, a, 1, x, STRIDE));
    REQUIRE_OK(
        cublasZgemv(blas_handle, CUBLAS_OP_N, ROWS, 2, ones, a, ROWS, x, STRIDE, ones, y, 1));
    REQUIRE_OK(cublasDzasum(blas_handle, ROWS, y, 1, &sum));
    printf("%g\n", sum);
}

static void print_memory_maps(void)
{
    run_sasum_loop(nullptr);
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; maps && (c = fgetc(maps)) != EOF;)
        putchar(c);
    if (maps)
        fclose(maps);
}

SCENARIO_MAIN(SCENARIO(create_lt_handle), SCENARIO(create_graph), SCENARIO(call_symbol),
              SCENARIO(launch_kernel), SCENARIO(multiply_int8), SCENARIO(pass_64_bit_stride),
              SCENARIO(misuse_memory), SCENARIO(pass_undefined_arguments),
              SCENARIO(check_ownership), SCENARIO(print_rounded_bits),
              SCENARIO(factorize_non_finite), SCENARIO(share_handle_between_threads),
              SCENARIO(decompose_large_matrix), SCENARIO(run_gemv_before_guard_page),
              SCENARIO(print_memory_maps))
