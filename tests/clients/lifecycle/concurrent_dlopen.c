/*
 * While blastrace initializes at the first call, another thread loads a library whose constructor
 * calls cuBLAS. The scenario's argument is the path of that library.
 */
#include <dlfcn.h>
#include <sys/file.h>
#include <sys/syscall.h>

#include "tests/clients/lifecycle/common.h"

static pthread_t loader_thread;
static int pending_load_count;

static void *load_library(void *unused)
{
    REQUIRE(dlopen(scenario_arguments[0], RTLD_NOW));
    return unused;
}

/* blastrace calls flock during its initialization. */
__attribute__((visibility("default"))) int flock(int fd, int operation)
{
    if (pending_load_count > 0) {
        pending_load_count--;
        loader_thread = start_thread(load_library, 0);
        usleep(200000);
    }
    return (int)syscall(SYS_flock, fd, operation);
}

static void at_start(void)
{
    pending_load_count = 1;
    call_gemm(1);
    REQUIRE(pending_load_count == 0);
    pthread_join(loader_thread, nullptr);
}

static void in_child(void)
{
    call_gemm(2);
    pid_t child = fork();
    if (child == 0)
        at_start();
    else
        wait_for_child_success(child);
}

SCENARIO_MAIN(SCENARIO(at_start), SCENARIO(in_child))
