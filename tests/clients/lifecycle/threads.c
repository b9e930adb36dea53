/* Multithreaded scenarios. */
#include <sched.h>
#include <stdatomic.h>

#include "tests/clients/lifecycle/common.h"

enum { MAX_THREADS = 64 };

static pthread_barrier_t start_barrier;
static long calls_per_thread;

static void *make_calls(void *m)
{
    pthread_barrier_wait(&start_barrier);
    for (long i = 0; i < calls_per_thread; i++)
        call_gemm((int)(long)m);
    return nullptr;
}

static void run_threads(long thread_count, long call_count)
{
    pthread_t threads[MAX_THREADS];
    REQUIRE(thread_count <= MAX_THREADS);
    calls_per_thread = call_count / thread_count;
    pthread_barrier_init(&start_barrier, nullptr, thread_count);
    for (long i = 0; i < thread_count; i++)
        threads[i] = start_thread(make_calls, i + 1);
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], nullptr);
    pthread_barrier_destroy(&start_barrier);
}

/* Prints KiB from smaps_rollup, which is exact; /proc/self/status has only estimates. */
static void print_private_memory(void)
{
    static const char label[] = "Anonymous:";
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    REQUIRE(file);
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            printf("%ld\n", strtol(line + strlen(label), nullptr, 10));
    fclose(file);
}

/*
 * Arguments: THREADS CALLS... For each CALLS, makes that many calls on new threads, then prints the
 * private memory.
 */
static void rounds(void)
{
    for (int round = 1; scenario_arguments[round]; round++) {
        run_threads(get_integer_argument(0), get_integer_argument(round));
        print_private_memory();
    }
}

/*
 * Makes three calls that need the session daemon: the first of two functions and of a new process.
 */
static void make_first_calls(void)
{
    cublasDestroy(create_cublas_handle());
    pid_t child = fork();
    if (child == 0) {
        call_gemm(2);
        exit(0);
    }
    wait_for_child_success(child);
}

/* Each line of stdin is a number of GEMM calls to make, or "new" for make_first_calls. */
static void on_request(void)
{
    puts("ready");
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        for (long call_count = strtol(line, nullptr, 10); call_count > 0; call_count--)
            call_gemm(1);
        if (strcmp(line, "new\n") == 0)
            make_first_calls();
        puts("done");
    }
}

static void *call_once(void *m)
{
    call_gemm((int)(long)m);
    return nullptr;
}

static void sequential(void)
{
    for (long i = 0; i < get_integer_argument(0); i++)
        pthread_join(start_thread(call_once, i + 1), nullptr);
}

static void *call_while_canceled(void *has_returned)
{
    pthread_cancel(pthread_self());
    call_gemm(1);
    *(int *)has_returned = 1;
    pthread_testcancel();
    return nullptr;
}

/* The mock has no cancellation point, so the call must return. */
static void canceled(void)
{
    int has_returned = 0;
    void *result = nullptr;
    pthread_join(start_thread(call_while_canceled, (long)&has_returned), &result);
    REQUIRE(has_returned && result == PTHREAD_CANCELED);
    call_gemm(2);
}

static void small_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    REQUIRE_OK(pthread_attr_setstacksize(&attributes, get_integer_argument(0)));
    REQUIRE_OK(pthread_create(&thread, &attributes, call_once, (void *)1));
    pthread_join(thread, nullptr);
}

static volatile long racy_value;

static atomic_bool is_written;

/* The relaxed flag orders the two writes in time, but creates no happens-before relation. */
static void *write_racy_value(void *value)
{
    call_gemm(1);
    racy_value = (long)value;
    atomic_store_explicit(&is_written, true, memory_order_relaxed);
    return nullptr;
}

/* This scenario and `leaks` have real bugs, which the program's sanitizer must still report. */
static void races(void)
{
    pthread_t writer = start_thread(write_racy_value, 1);
    while (!atomic_load_explicit(&is_written, memory_order_relaxed))
        sched_yield();
    racy_value = 2;
    pthread_join(writer, nullptr);
}

static void leaks(void)
{
    for (int i = 0; i < 10; i++)
        create_cublas_handle();
}

SCENARIO_MAIN(SCENARIO(rounds), SCENARIO(on_request), SCENARIO(sequential), SCENARIO(canceled),
              SCENARIO(small_stack), SCENARIO(races), SCENARIO(leaks))
