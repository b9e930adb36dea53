/* A fake driver with the profiler and capture functions that a statically linked runtime uses. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static int start_profiler(void)
{
    fputs("driver: cuProfilerStart\n", stderr);
    return 0;
}

static int stop_profiler(void)
{
    fputs("driver: cuProfilerStop\n", stderr);
    return 0;
}

static int begin_capture(void *stream, int mode)
{
    return (int)(uintptr_t)stream + mode;
}

int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, void *)
{
    *function = nullptr;
    if (strcmp(name, "cuGetProcAddress") == 0)
        *function = cuGetProcAddress_v2;
    if (strcmp(name, "cuProfilerStart") == 0)
        *function = start_profiler;
    if (strcmp(name, "cuStreamBeginCapture") == 0) /* the old variants are never called */
        *function = version < 10010 ? (char *)name + flags : (void *)begin_capture;
    if (strcmp(name, "cuProfilerStop") == 0)
        *function = stop_profiler;
    return 0;
}
