/*
 * A preload that behaves like a heap profiler: it resolves the real allocator with dlsym inside the
 * first allocation, and holds its lock across fork.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long allocation_count;

static void acquire_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

#define COUNT_AND_FORWARD(function, ...)                                                           \
    static typeof(function) *real;                                                                 \
    acquire_lock();                                                                                \
    if (!real)                                                                                     \
        real = dlsym(RTLD_NEXT, #function);                                                        \
    allocation_count++;                                                                            \
    release_lock();                                                                                \
    return real(__VA_ARGS__)

void *malloc(size_t size)
{
    COUNT_AND_FORWARD(malloc, size);
}

void *calloc(size_t nmemb, size_t size)
{
    COUNT_AND_FORWARD(calloc, nmemb, size);
}

__attribute__((constructor)) static void register_fork_handlers(void)
{
    pthread_atfork(acquire_lock, release_lock, release_lock);
}

__attribute__((destructor)) static void report_usage(void)
{
    if (allocation_count > 0)
        fputs("the shim was used\n", stderr);
}
