/* NVIDIA's cheapest calls, which need no GPU, in a hot loop. */
#include <cublasLt.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

#include "tools/bench/worker.h"

enum { CALL_COUNT = 100000, MAX_THREADS = 64 };

static pthread_barrier_t start_barrier;

static double time_get_property(void)
{
    int value = 0;
    uint64_t start_ns = clock_get_ns();
    for (int i = 0; i < CALL_COUNT; i++)
        CHECK(cublasGetProperty(MINOR_VERSION, &value));
    return (double)(clock_get_ns() - start_ns) / CALL_COUNT;
}

static double time_set_attribute(void)
{
    const int32_t batch = 4;
    cublasLtMatrixLayout_t layout = nullptr;
    CHECK(cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 64, 64, 64));
    uint64_t start_ns = clock_get_ns();
    for (int i = 0; i < CALL_COUNT; i++)
        CHECK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch,
                                               sizeof batch));
    double call_ns = (double)(clock_get_ns() - start_ns) / CALL_COUNT;
    CHECK(cublasLtMatrixLayoutDestroy(layout));
    return call_ns;
}

static double time_nvtx_range(bool has_call)
{
    int value = 0;
    uint64_t start_ns = clock_get_ns();
    for (int i = 0; i < CALL_COUNT; i++) {
        nvtxRangePushA("aten::linear, seq = 7, op_id = 31");
        CHECK(has_call && cublasGetProperty(MINOR_VERSION, &value));
        nvtxRangePop();
    }
    return (double)(clock_get_ns() - start_ns) / CALL_COUNT;
}

static void *run_thread(void *result)
{
    pthread_barrier_wait(&start_barrier);
    *(double *)result = time_get_property();
    return nullptr;
}

static double time_threads(int count)
{
    pthread_t threads[MAX_THREADS];
    double results[MAX_THREADS];
    double sum = 0;
    CHECK(count < 1 || count > MAX_THREADS || pthread_barrier_init(&start_barrier, nullptr, count));
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], nullptr, run_thread, &results[i]));
    for (int i = 0; i < count; i++) {
        CHECK(pthread_join(threads[i], nullptr));
        sum += results[i];
    }
    CHECK(pthread_barrier_destroy(&start_barrier));
    return sum / count;
}

static double time_batch(const char *workload)
{
    if (strncmp(workload, "threads", strlen("threads")) == 0)
        return time_threads((int)strtol(workload + strlen("threads"), nullptr, 10));
    if (strstr(workload, "range"))
        return time_nvtx_range(strcmp(workload, "call_in_range") == 0);
    return strcmp(workload, "descriptor") == 0 ? time_set_attribute() : time_get_property();
}

int main(int argc, char **argv)
{
    CHECK(argc != 3);
    return serve_requests(argv, time_batch);
}
