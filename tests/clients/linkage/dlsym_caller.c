/* A caller that resolves cuBLAS functions with dlsym or dlvsym, built into programs and plugins. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "tests/clients/linkage/common.h"

static void *get_scope_handle(const char *scope, void *handle)
{
    if (strcmp(scope, "default") == 0)
        return RTLD_DEFAULT;
    if (strcmp(scope, "next") == 0)
        return RTLD_NEXT;
    return strcmp(scope, "program") == 0 ? dlopen(nullptr, RTLD_LAZY) : handle;
}

void lookup_and_call(void *handle, const char *query)
{
    char scope[16];
    char name[64];
    char version[64];
    int field_count = sscanf(query, "%15[^,],%63[^,],%63s", scope, name, version);
#ifdef LOADS_CUBLAS
    handle = dlopen("libcublas.so.13", RTLD_LAZY);
#endif
    handle = get_scope_handle(scope, handle);
    errno = EDOM;
    int (*function)(void *, int *) =
        field_count == 3 ? dlvsym(handle, name, version) : dlsym(handle, name);
    if (errno != EDOM)
        printf("errno is %d\n", errno);
    const char *message = dlerror();
    int library_version = 0;
    if (message)
        puts(message);
    if (function) {
        function(nullptr, &library_version);
        printf("%d\n", library_version);
    }
}
