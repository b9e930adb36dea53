/* What LTTng alone costs, in a hot loop. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tools/bench/lttng_baseline.h"

#include "tools/bench/worker.h"

enum { EVENT_COUNT = 100000 };

static double time_batch(const char *)
{
    CHECK(!lttng_ust_tracepoint_enabled(cublas, bare));
    uint64_t start_ns = clock_get_ns();
    for (int i = 0; i < EVENT_COUNT; i++)
        lttng_ust_tracepoint(cublas, bare, i);
    return (double)(clock_get_ns() - start_ns) / EVENT_COUNT;
}

int main(int argc, char **argv)
{
    CHECK(argc != 3);
    return serve_requests(argv, time_batch);
}
