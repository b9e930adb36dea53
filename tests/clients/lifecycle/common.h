/* Helpers for the lifecycle clients. Tests identify each GEMM call by its value of m. */
#pragma once

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/clients/common/gemm.h"

/* The mock accepts any non-null handle. */
static inline void call_gemm(int m)
{
    static long handle[8];
    REQUIRE_OK(gemm((cublasHandle_t)handle, m, 16));
}

static inline pthread_t start_thread(void *(*start_routine)(void *), long argument)
{
    pthread_t thread;
    REQUIRE_OK(pthread_create(&thread, nullptr, start_routine, (void *)argument));
    return thread;
}

static inline void wait_for_child_success(pid_t child)
{
    int status = -1;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    REQUIRE(status == 0);
}
