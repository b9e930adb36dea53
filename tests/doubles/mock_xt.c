/* The mock cublasXt. Like the real one, it runs a thread for each GPU and joins them. */
#include <cublasXt.h>
#include <pthread.h>

#include "tests/doubles/gpu/fake_gpu.h"

struct tile {
    int device;
    size_t m;
};

static void *compute_tile(void *data)
{
    const struct tile *tile = data;
    fake_set_device(tile->device);
    fake_enqueue_operation(
        nullptr,
        (struct fake_operation){FAKE_KERNEL, tile->device ? "right" : "left", tile->m * 1000, 0});
    return nullptr;
}

cublasStatus_t cublasXtSgemm(cublasXtHandle_t handle, cublasOperation_t transa,
                             cublasOperation_t transb, size_t m, size_t n, size_t k,
                             const float *alpha, const float *A, size_t lda, const float *B,
                             size_t ldb, const float *beta, float *C, size_t ldc)
{
    for (int device = 0; fake_enqueue_operation && device < 2; device++) {
        pthread_t thread;
        struct tile tile = {device, m};
        pthread_create(&thread, nullptr, compute_tile, &tile);
        pthread_join(thread, nullptr);
    }
    return CUBLAS_STATUS_SUCCESS;
}
