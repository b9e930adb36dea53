/* The cusolverDn calls that JCuda's bindings make, in every precision. Runs on the mock libraries
 * and on a GPU. */
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include "tests/clients/common/scenario.h"

enum { N = 6, NRHS = 2, WORKSPACE_ELEMENTS = 1 << 22 };
enum buffer { A, B, D, E, TAU, TAU2, U, VT, PIVOTS, INFO, WORK, BUFFER_COUNT };

static cusolverDnHandle_t handle;
static void *device[BUFFER_COUNT];
static int lwork;

/* Fills A and B with a symmetric positive definite matrix. `stride` is 2 for complex elements. */
#define FILL_MATRICES(real, stride)                                                                \
    do {                                                                                           \
        real matrix[N * N * (stride)] = {};                                                        \
        for (size_t i = 0; i < (size_t)N * N; i++)                                                 \
            matrix[i * (stride)] = (real)(i / N == i % N ? 10.0 + (double)i : 1.0);                \
        REQUIRE_OK(cudaMemcpy(device[A], matrix, sizeof matrix, cudaMemcpyHostToDevice));          \
        REQUIRE_OK(cudaMemcpy(device[B], matrix, sizeof matrix, cudaMemcpyHostToDevice));          \
    } while (0)

/* Sets devInfo to a nonzero value, which exposes a routine that does not write it. */
static int *poison_info(void)
{
    REQUIRE_OK(cudaMemcpy(device[INFO], &(int){12345}, sizeof(int), cudaMemcpyHostToDevice));
    return device[INFO];
}

static void print_buffer_hash(enum buffer buffer, size_t size)
{
    unsigned char bytes[sizeof(cuDoubleComplex) * N * N];
    unsigned hash = 0;
    REQUIRE_OK(cudaMemcpy(bytes, device[buffer], size, cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < size; i++)
        hash = hash * 31 + bytes[i];
    printf("= %08x\n", hash);
}

#define DEFINE_SOLVE(P, real, stride, mqr, trd)                                                    \
    static void solve_##P(void)                                                                    \
    {                                                                                              \
        const size_t size = sizeof(real) * (stride) * N * N;                                       \
        const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;                                     \
        FILL_MATRICES(real, stride);                                                               \
        PRINT_STATUS(cusolverDn##P##potrf_bufferSize, handle, lower, N, device[A], N, &lwork);     \
        PRINT_STATUS(cusolverDn##P##potrf, handle, lower, N, device[A], N, device[WORK], lwork,    \
                     poison_info());                                                               \
        PRINT_STATUS(cusolverDn##P##potrs, handle, lower, N, NRHS, device[A], N, device[B], N,     \
                     poison_info());                                                               \
        print_buffer_hash(B, size);                                                                \
        FILL_MATRICES(real, stride);                                                               \
        PRINT_STATUS(cusolverDn##P##getrf_bufferSize, handle, N, N, device[A], N, &lwork);         \
        PRINT_STATUS(cusolverDn##P##getrf, handle, N, N, device[A], N, device[WORK],               \
                     device[PIVOTS], poison_info());                                               \
        PRINT_STATUS(cusolverDn##P##laswp, handle, N, device[B], N, 1, N, device[PIVOTS], 1);      \
        PRINT_STATUS(cusolverDn##P##getrs, handle, CUBLAS_OP_N, N, NRHS, device[A], N,             \
                     device[PIVOTS], device[B], N, poison_info());                                 \
        print_buffer_hash(B, size);                                                                \
        FILL_MATRICES(real, stride);                                                               \
        PRINT_STATUS(cusolverDn##P##geqrf_bufferSize, handle, N, N, device[A], N, &lwork);         \
        PRINT_STATUS(cusolverDn##P##geqrf, handle, N, N, device[A], N, device[TAU], device[WORK],  \
                     lwork, poison_info());                                                        \
        PRINT_STATUS(cusolverDn##P##mqr##_bufferSize, handle, CUBLAS_SIDE_LEFT, CUBLAS_OP_N, N,    \
                     NRHS, N, device[A], N, device[TAU], device[B], N, &lwork);                    \
        PRINT_STATUS(cusolverDn##P##mqr, handle, CUBLAS_SIDE_LEFT, CUBLAS_OP_N, N, NRHS, N,        \
                     device[A], N, device[TAU], device[B], N, device[WORK], lwork, poison_info()); \
        print_buffer_hash(B, size);                                                                \
        FILL_MATRICES(real, stride);                                                               \
        PRINT_STATUS(cusolverDn##P##gebrd_bufferSize, handle, N, N, &lwork);                       \
        PRINT_STATUS(cusolverDn##P##gebrd, handle, N, N, device[A], N, device[D], device[E],       \
                     device[TAU], device[TAU2], device[WORK], lwork, poison_info());               \
        print_buffer_hash(A, size);                                                                \
        FILL_MATRICES(real, stride);                                                               \
        PRINT_STATUS(cusolverDn##P##trd##_bufferSize, handle, lower, N, device[A], N, device[D],   \
                     device[E], device[TAU], &lwork);                                              \
        PRINT_STATUS(cusolverDn##P##trd, handle, lower, N, device[A], N, device[D], device[E],     \
                     device[TAU], device[WORK], lwork, poison_info());                             \
        print_buffer_hash(A, size);                                                                \
        FILL_MATRICES(real, stride);                                                               \
        PRINT_STATUS(cusolverDn##P##sytrf_bufferSize, handle, N, device[A], N, &lwork);            \
        PRINT_STATUS(cusolverDn##P##sytrf, handle, lower, N, device[A], N, device[PIVOTS],         \
                     device[WORK], lwork, poison_info());                                          \
        print_buffer_hash(A, size);                                                                \
        FILL_MATRICES(real, stride);                                                               \
        PRINT_STATUS(cusolverDn##P##gesvd_bufferSize, handle, N, N, &lwork);                       \
        PRINT_STATUS(cusolverDn##P##gesvd, handle, 'A', 'A', N, N, device[A], N, device[D],        \
                     device[U], N, device[VT], N, device[WORK], lwork, device[E], poison_info());  \
        print_buffer_hash(D, sizeof(real) * N);                                                    \
    }

DEFINE_SOLVE(S, float, 1, ormqr, sytrd)
DEFINE_SOLVE(D, double, 1, ormqr, sytrd)
DEFINE_SOLVE(C, float, 2, unmqr, hetrd)
DEFINE_SOLVE(Z, double, 2, unmqr, hetrd)

static void jcuda(void)
{
    static const char zeros[1024];
    for (int i = 0; i < BUFFER_COUNT; i++) {
        REQUIRE_OK(cudaMalloc(&device[i], i == WORK ? WORKSPACE_ELEMENTS * sizeof(cuDoubleComplex)
                                                    : sizeof zeros));
        REQUIRE_OK(cudaMemcpy(device[i], zeros, sizeof zeros, cudaMemcpyHostToDevice));
    }
    cudaStream_t stream = nullptr;
    PRINT_STATUS(cusolverDnCreate, &handle);
    PRINT_STATUS(cusolverDnSetStream, handle, cudaStreamPerThread);
    PRINT_STATUS(cusolverDnGetStream, handle, &stream);
    solve_S();
    solve_D();
    solve_C();
    solve_Z();
    PRINT_STATUS(cusolverDnDestroy, handle);
}

SCENARIO_MAIN(SCENARIO(jcuda))
