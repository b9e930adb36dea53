/* Calls that produce NaN or Inf, or have one in unreferenced memory, on a GPU or the stand-in. */
#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <math.h>

#include "tests/clients/common/gemm.h"

/* From cublas.h, which conflicts with cublas_v2.h. */
#undef cublasSdot
cublasStatus_t cublasInit(void);
float cublasSdot(int n, const float *x, int incx, const float *y, int incy);

#define BIG 1e30F /* its square overflows a float */
#define FLOATS(...) copy_to_device((float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}))
#define N CUBLAS_OP_N

static const float zero = 0;
static const float one = 1;

static void *copy_to_device(const void *host, size_t size)
{
    void *memory = nullptr;
    REQUIRE_OK(cudaMalloc(&memory, size));
    REQUIRE_OK(cudaMemcpy(memory, host, size, cudaMemcpyHostToDevice));
    REQUIRE_OK(cudaDeviceSynchronize());
    return memory;
}

/* If `factor` is BIG, C[1,0] overflows. */
static void run_gemm(cublasHandle_t handle, float factor, const float *alpha, const float *beta,
                     float *c)
{
    REQUIRE_OK(cublasSgemm(handle, N, N, 2, 2, 1, alpha, FLOATS(1, factor), 2, FLOATS(BIG, 1), 1,
                           beta, c, 2));
}

static void propagation(void)
{
    cublasHandle_t handle = create_cublas_handle();
    float *c = FLOATS(NAN, NAN, NAN, NAN);
    run_gemm(handle, 1, &one, &zero, c);
    run_gemm(handle, BIG, &one, &zero, c);
    run_gemm(handle, 1, &one, &one, c);
    run_gemm(handle, 1, &one, &one, c);
    run_gemm(handle, BIG, &one, &zero, c);
}

static void nan_input(void)
{
    run_gemm(create_cublas_handle(), 1, &one, &one, FLOATS(1, 1, NAN, 1));
}

static void infinite_alpha(void)
{
    run_gemm(create_cublas_handle(), 1, &(float){INFINITY}, &zero, FLOATS(1, 1, 1, 1));
}

static void device_scalars(void)
{
    cublasHandle_t handle = create_cublas_handle();
    REQUIRE_OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    run_gemm(handle, BIG, FLOATS(1), FLOATS(0), FLOATS(NAN, NAN, NAN, NAN));
}

static void unreferenced_triangle(void)
{
    cublasHandle_t handle = create_cublas_handle();
    cusolverDnHandle_t solver = nullptr;
    int size = 0;
    float *work = nullptr;
    float *matrix = FLOATS(4, 1, NAN, 4);
    REQUIRE_OK(cublasSsyrk(handle, CUBLAS_FILL_MODE_LOWER, N, 2, 1, &one, FLOATS(1, 1), 2, &one,
                           matrix, 2));
    REQUIRE_OK(cusolverDnCreate(&solver));
    REQUIRE_OK(cusolverDnSpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, 2, matrix, 2, &size));
    REQUIRE_OK(cudaMalloc((void **)&work, (size + 1) * sizeof *work));
    REQUIRE_OK(
        cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_LOWER, 2, matrix, 2, work, size, FLOATS(0)));
    REQUIRE_OK(cublasStrmv(handle, CUBLAS_FILL_MODE_UPPER, N, CUBLAS_DIAG_UNIT, 2,
                           FLOATS(NAN, NAN, BIG, NAN), 2, FLOATS(1, BIG), 1));
}

static void negative_increment(void)
{
    REQUIRE_OK(cublasSaxpy(create_cublas_handle(), 3, &(float){BIG}, FLOATS(1, 1, BIG), 1,
                           FLOATS(1, NAN, 1, NAN, 1), -2));
}

static void trmv_negative_increment(void)
{
    REQUIRE_OK(cublasStrmv(create_cublas_handle(), CUBLAS_FILL_MODE_LOWER, N, CUBLAS_DIAG_NON_UNIT,
                           1, FLOATS(BIG), 1, FLOATS(BIG), -1));
}

static void diagonal_band(void)
{
    REQUIRE_OK(cublasStbmv(create_cublas_handle(), CUBLAS_FILL_MODE_LOWER, N, CUBLAS_DIAG_NON_UNIT,
                           2, 0, FLOATS(1, BIG), 1, FLOATS(1, BIG), 1));
}

static void imaginary_part(void)
{
    REQUIRE_OK(
        cublasCsscal(create_cublas_handle(), 3, &(float){BIG}, FLOATS(1, 1, 1, 1, 1, BIG), 1));
}

static void in_place(void)
{
    float *matrix = FLOATS(1, 1, BIG, 1);
    REQUIRE_OK(cublasSgeam(create_cublas_handle(), N, N, 2, 2, &(float){BIG}, matrix, 2, &zero,
                           FLOATS(NAN, 1, 1, 1), 2, matrix, 2));
}

static void pointer_array(void)
{
    void *inputs[] = {FLOATS(1), FLOATS(1), FLOATS(BIG)};
    void *results[] = {FLOATS(1), FLOATS(1), FLOATS(1)};
    const float *const *device_inputs = copy_to_device(inputs, sizeof inputs);
    REQUIRE_OK(cublasSgemmBatched(create_cublas_handle(), N, N, 1, 1, 1, &one, device_inputs, 1,
                                  device_inputs, 1, &one, copy_to_device(results, sizeof results),
                                  1, 3));
}

static void host_result(void)
{
    float result = 0;
    REQUIRE_OK(
        cublasSdot_v2(create_cublas_handle(), 2, FLOATS(1, BIG), 1, FLOATS(1, BIG), 1, &result));
}

static void return_value(void)
{
    REQUIRE_OK(cublasInit());
    REQUIRE(isinf(cublasSdot(2, FLOATS(1, BIG), 1, FLOATS(1, BIG), 1)));
}

/* The first call fails, and its C is far larger than the allocation: scanning it must be safe. */
static void invalid_argument(void)
{
    cublasHandle_t handle = create_cublas_handle();
    float *c = FLOATS(1, 1, 1, 1);
    REQUIRE(cublasSgemm(handle, N, N, 2, 1 << 15, 1, &one, c, 1, c, 1, &one, c, 1 << 20) ==
            CUBLAS_STATUS_INVALID_VALUE);
    run_gemm(handle, BIG, &one, &one, c);
}

enum { ROWS = 96, COLUMNS = 80, INNER = 16, LD = 104, STRIDE = LD * COLUMNS + 8, BATCH = 3 };

struct format {
    cudaDataType type;
    size_t size;
    uint64_t one, big, nan; /* big is 2^8, 2^100, 2^100 and 2^600 */
};

static const struct format formats[] = {
    {CUDA_R_16F, 2, 0x3c00, 0x5c00, 0x7e00},
    {CUDA_R_16BF, 2, 0x3f80, 0x7180, 0x7fc0},
    {CUDA_R_32F, 4, 0x3f800000, 0x71800000, 0x7fc00000},
    {CUDA_R_64F, 8, UINT64_C(0x3ff) << 52, UINT64_C(0x657) << 52, UINT64_C(0x7ff8) << 48},
};

/* Returns a batch of ones with NaN padding, and format->big at big_index of the last matrix. */
static void *create_padded_batch(const struct format *format, int rows, int columns, int big_index)
{
    static char host[sizeof(double) * BATCH * STRIDE];
    for (int i = 0; i < BATCH * STRIDE; i++) {
        bool is_used = i % STRIDE % LD < rows && i % STRIDE / LD < columns;
        const uint64_t *value = i == (BATCH - 1) * STRIDE + big_index ? &format->big : &format->one;
        memcpy(host + i * format->size, is_used ? value : &format->nan, format->size);
    }
    return copy_to_device(host, format->size * BATCH * STRIDE);
}

/* Runs a finite GEMM, then one in which C[77,41] overflows. The argument indexes `formats`. */
static void large_batch(void)
{
    const struct format *format = &formats[get_integer_argument(0)];
    cudaDataType type = format->type;
    bool is_double = type == CUDA_R_64F;
    const void *alpha = is_double ? (const void *)&(double){1} : &one;
    cublasHandle_t handle = create_cublas_handle();
    void *a = create_padded_batch(format, ROWS, INNER, 77);
    for (int overflows = 0; overflows <= 1; overflows++)
        REQUIRE_OK(cublasGemmStridedBatchedEx(
            handle, N, N, ROWS, COLUMNS, INNER, alpha, a, type, LD, STRIDE,
            create_padded_batch(format, INNER, COLUMNS, 41 * LD + !overflows), type, LD, STRIDE,
            &(double){}, create_padded_batch(format, 0, 0, 0), type, LD, STRIDE, BATCH,
            is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    REQUIRE_OK(cudaDeviceSynchronize());
}

/* A 2 x 2 matmul with D = C and beta = 0. */
static void run_lt_matmul(cublasLtOrder_t order, const float *a, const float *b, const float *bias)
{
    cublasLtHandle_t handle = nullptr;
    cublasLtMatmulDesc_t operation = nullptr;
    cublasLtMatrixLayout_t layout = nullptr;
    cublasLtEpilogue_t epilogue = bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
    float *c = FLOATS(NAN, NAN, NAN, NAN);
    REQUIRE_OK(cublasLtCreate(&handle));
    REQUIRE_OK(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    REQUIRE_OK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                              sizeof epilogue));
    REQUIRE_OK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias,
                                              sizeof bias));
    REQUIRE_OK(cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 2, 2, 2));
    REQUIRE_OK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order,
                                                sizeof order));
    REQUIRE_OK(cublasLtMatmul(handle, operation, &one, a, layout, b, layout, &zero, c, layout, c,
                              layout, nullptr, nullptr, 0, nullptr));
    REQUIRE_OK(cublasLtMatrixLayoutDestroy(layout));
    REQUIRE_OK(cublasLtMatmulDescDestroy(operation));
}

static void lt_biased(void)
{
    run_lt_matmul(CUBLASLT_ORDER_COL, FLOATS(1, BIG, 1, 1), FLOATS(BIG, 1, 1, 1),
                  FLOATS(1, 1, NAN, NAN));
}

static void lt_infinite_bias(void)
{
    run_lt_matmul(CUBLASLT_ORDER_COL, FLOATS(1, 1, 1, 1), FLOATS(1, 1, 1, 1),
                  FLOATS(1, INFINITY, 1, 1));
}

static void lt_row_major(void)
{
    run_lt_matmul(CUBLASLT_ORDER_ROW, FLOATS(BIG, 1, 1, 1), FLOATS(1, BIG, 1, 1), nullptr);
}

static void lt_planar(void)
{
    cublasLtHandle_t handle = nullptr;
    cublasLtMatmulDesc_t operation = nullptr;
    cublasLtMatrixLayout_t layout = nullptr;
    float *a = FLOATS(1, 1, 1, 1);
    REQUIRE_OK(cublasLtCreate(&handle));
    REQUIRE_OK(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_C_32F));
    REQUIRE_OK(cublasLtMatrixLayoutCreate(&layout, CUDA_C_32F, 1, 1, 1));
    REQUIRE_OK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET,
                                                &(int64_t){8}, sizeof(int64_t)));
    REQUIRE_OK(cublasLtMatmul(handle, operation, &(cuComplex){1, 0}, a, layout, a, layout,
                              &(cuComplex){0, 0}, a, layout, FLOATS(1, 1, 1, 1), layout, nullptr,
                              nullptr, 0, nullptr));
    REQUIRE_OK(cublasLtMatrixLayoutDestroy(layout));
    REQUIRE_OK(cublasLtMatmulDescDestroy(operation));
}

SCENARIO_MAIN(SCENARIO(trmv_negative_increment), SCENARIO(diagonal_band), SCENARIO(lt_planar),
              SCENARIO(propagation), SCENARIO(nan_input), SCENARIO(infinite_alpha),
              SCENARIO(device_scalars), SCENARIO(unreferenced_triangle),
              SCENARIO(negative_increment), SCENARIO(imaginary_part), SCENARIO(in_place),
              SCENARIO(pointer_array), SCENARIO(host_result), SCENARIO(return_value),
              SCENARIO(invalid_argument), SCENARIO(large_batch), SCENARIO(lt_biased),
              SCENARIO(lt_infinite_bias), SCENARIO(lt_row_major))
