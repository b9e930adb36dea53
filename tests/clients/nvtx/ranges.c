/* Makes calls inside NVTX ranges. Tests identify each call by its value of n. */
#include <cuda_runtime_api.h>
#include <errno.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/clients/common/gemm.h"
#include "tests/doubles/mock.h"
#include "trace/base/clock.h"

enum { MAX_SIZE = 1024 };

#define MESSAGE(kind, member, value)                                                               \
    &(nvtxEventAttributes_t){.version = NVTX_VERSION,                                              \
                             .size = sizeof(nvtxEventAttributes_t),                                \
                             .messageType = NVTX_MESSAGE_TYPE_##kind,                              \
                             .message.member = (value)}

static cublasHandle_t handle;
static float *vector;

static void call_scal(int n)
{
    if (!handle) {
        handle = create_cublas_handle();
        REQUIRE_OK(cudaMalloc((void **)&vector, MAX_SIZE * sizeof *vector));
    }
    REQUIRE_OK(cublasSscal(handle, n, &(float){2}, vector, 1));
}

static void nested(void)
{
    errno = EDOM;
    int depth = nvtxRangePushA("step");
    REQUIRE(errno == EDOM || depth < 0); /* NVTX sets errno if it finds no tool */
    printf("%d", depth);
    clock_sleep_ns(NS_PER_MS);
    call_scal(1);
    nvtxRangePushA("layer");
    call_scal(2);
    printf(" %d\n", nvtxRangePop());
    call_scal(3);
    nvtxRangePop();
    nvtxRangePop(); /* unmatched pop */
    call_scal(4);
}

static void call_and_pop(int n)
{
    call_scal(n);
    nvtxRangePop();
}

static void call_and_end(int n, nvtxRangeId_t id)
{
    call_scal(n);
    nvtxRangeEnd(id);
}

static void api_variants(void)
{
    char reused_buffer[MAX_SIZE] = "copied";
    nvtxRangePushA(reused_buffer);
    nvtxStringHandle_t registered = nvtxDomainRegisterStringA(nullptr, reused_buffer);
    memset(reused_buffer, 'x', sizeof reused_buffer - 1);
    call_and_pop(1);
    nvtxRangePushW(L"wide \u00e9\u20ac\U0001f600");
    call_and_pop(2);
    nvtxRangePushEx(MESSAGE(ASCII, ascii, "ex"));
    call_and_pop(3);
    nvtxRangePushEx(MESSAGE(UNICODE, unicode, L"wide ex"));
    call_and_pop(4);
    nvtxRangePushEx(MESSAGE(REGISTERED, registered, registered));
    call_and_pop(5);
    nvtxRangePushEx(MESSAGE(REGISTERED, registered, nvtxDomainRegisterStringW(nullptr, L"kept")));
    call_and_pop(6);
    nvtxRangePushA(reused_buffer);
    call_and_pop(7);
    nvtxRangePushA(nullptr);
    call_and_pop(8);
    call_and_end(9, nvtxRangeStartA("started"));
    call_and_end(10, nvtxRangeStartW(L"started wide"));
    call_and_end(11, nvtxRangeStartEx(MESSAGE(ASCII, ascii, "started ex")));
    nvtxMarkA("no range");
    call_scal(12);
}

static void domains(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxDomainRangePushEx(domain, MESSAGE(ASCII, ascii, "in domain"));
    call_scal(1);
    nvtxRangePushA("in default");
    nvtxDomainRangePop(nvtxDomainCreateW(L"solver"));
    call_scal(2);
    nvtxRangeId_t id = nvtxDomainRangeStartEx(domain, MESSAGE(ASCII, ascii, "started"));
    nvtxRangePop();
    call_scal(3);
    nvtxDomainRangeEnd(domain, id);
    nvtxDomainDestroy(domain);
    call_scal(4);
}

static void *end_range_and_leak_another(void *id)
{
    call_scal(2);
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    nvtxRangePushA("worker");
    call_scal(3);
    return nullptr;
}

static void threads(void)
{
    pthread_t worker;
    nvtxRangeId_t id = nvtxRangeStartA("handed over");
    call_scal(1);
    REQUIRE_OK(pthread_create(&worker, nullptr, end_range_and_leak_another, &id));
    REQUIRE_OK(pthread_join(worker, nullptr));
    call_scal(4);
}

static void forked(void)
{
    nvtxRangePushA("outer");
    nvtxRangePushA("inner");
    call_scal(1);
    if (fork() == 0) {
        nvtxRangePop();
        call_and_pop(2);
        call_scal(3);
        exit(0);
    }
    int status = 1;
    REQUIRE(wait(&status) > 0 && status == 0);
    call_scal(4);
}

/* Opens many ranges that contain no call, then many that are never popped. */
static void empty_ranges(void)
{
    nvtxRangePushA("outer");
    for (int i = 0; i < 10 * MAX_SIZE; i++) {
        nvtxRangePushA("empty");
        nvtxRangeEnd(nvtxRangeStartA("empty"));
        nvtxRangePop();
    }
    call_scal(1);
    for (int i = 0; i < MAX_SIZE; i++)
        nvtxRangePushA("leaked");
    nvtxRangePushA("last");
    call_scal(2);
}

static void crashes(void)
{
    cublasHandle_t gemm_handle = create_cublas_handle();
    nvtxRangePushA("fatal");
    gemm(gemm_handle, 1, MOCK_K_CRASHES);
}

/* Each line of stdin is "+NAME" to push, "-" to pop, or the n of a call to make. */
static void on_request(void)
{
    for (char line[MAX_SIZE]; fgets(line, sizeof line, stdin); puts("done")) {
        line[strcspn(line, "\n")] = '\0';
        if (*line == '+')
            nvtxRangePushA(line + 1);
        else if (*line == '-')
            nvtxRangePop();
        else
            call_scal((int)strtol(line, nullptr, 10));
    }
}

/* This call works on the real cuBLAS without a GPU. */
static void creates_handle(void)
{
    cublasCreate(&handle);
}

SCENARIO_MAIN(SCENARIO(nested), SCENARIO(api_variants), SCENARIO(domains), SCENARIO(threads),
              SCENARIO(forked), SCENARIO(empty_ranges), SCENARIO(crashes), SCENARIO(on_request),
              SCENARIO(creates_handle))
