/* An ordinary cuBLAS and cuSOLVER program that fits linear models.
 * It has no dependency on blastrace. */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check((int)(call), #call, __LINE__)

static void check(int status, const char *call, int line)
{
    if (status == 0)
        return;
    int name_length = 0;
    while (call[name_length] && call[name_length] != '(')
        name_length++;
    fprintf(stderr, "least_squares: line %d: %.*s gave %d, so there is no fit\n", line, name_length,
            call, status);
    exit(1);
}

static void *on_device(size_t size)
{
    void *memory = nullptr;
    CHECK(cudaMalloc(&memory, size));
    return memory;
}

/* Solves the normal equations, and leaves the weights in x. */
static void fit(cublasHandle_t blas, cusolverDnHandle_t solver, int m, int n, const double *a,
                const double *b, double *x)
{
    const double one = 1;
    const double zero = 0;
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    double *gram = on_device(sizeof(double) * n * n);
    int *device_info = on_device(sizeof(int));
    int work_size = 0;
    int info = 0;
    CHECK(cublasDgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, m, &one, a, m, a, m, &zero, gram, n));
    CHECK(cublasDgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, 1, m, &one, a, m, b, m, &zero, x, n));
    CHECK(cusolverDnDpotrf_bufferSize(solver, lower, n, gram, n, &work_size));
    double *work = on_device(sizeof(double) * work_size);
    CHECK(cusolverDnDpotrf(solver, lower, n, gram, n, work, work_size, device_info));
    CHECK(cudaMemcpy(&info, device_info, sizeof info, cudaMemcpyDeviceToHost));
    CHECK(info);
    CHECK(cusolverDnDpotrs(solver, lower, n, 1, gram, n, x, n, device_info));
    CHECK(cudaFree(work));
    CHECK(cudaFree(device_info));
    CHECK(cudaFree(gram));
}

/* Makes data whose true weights are 1, 2, 3, ..., and returns how far the fit is from them. */
static double error_of_fit(cublasHandle_t blas, cusolverDnHandle_t solver, int m, int n)
{
    double *data = calloc((size_t)m * (n + 1), sizeof *data);
    if (!data)
        return INFINITY;
    double *targets = data + (size_t)m * n;
    for (int column = 0; column < n; column++)
        for (int row = 0; row < m; row++)
            targets[row] += (column + 1) * (data[(size_t)column * m + row] = drand48() - 0.5);

    double *device_data = on_device(sizeof(double) * m * (n + 1));
    double *weights = on_device(sizeof(double) * n);
    CHECK(cublasSetMatrix(m, n + 1, sizeof(double), data, m, device_data, m));
    fit(blas, solver, m, n, device_data, device_data + (size_t)m * n, weights);
    CHECK(cublasGetMatrix(n, 1, sizeof(double), weights, n, data, n));
    double error = 0;
    for (int i = 0; i < n; i++)
        error += fabs(data[i] - (i + 1));
    CHECK(cudaFree(weights));
    CHECK(cudaFree(device_data));
    free(data);
    return error;
}

int main(void)
{
    cublasHandle_t blas = nullptr;
    cusolverDnHandle_t solver = nullptr;
    CHECK(cublasCreate(&blas));
    CHECK(cusolverDnCreate(&solver));
    setvbuf(stdout, nullptr, _IOLBF, 0);
    int wrong_fits = 0;
    for (int n = 64; n <= 256; n *= 4) {
        int is_right = error_of_fit(blas, solver, 8 * n, n) < 1e-6;
        printf("%d weights from %d samples: %s\n", n, 8 * n, is_right ? "correct" : "WRONG");
        wrong_fits += !is_right;
    }
    CHECK(cusolverDnDestroy(solver));
    CHECK(cublasDestroy(blas));
    return wrong_fits;
}
