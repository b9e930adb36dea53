/* Another tool's preload, which adds 1000 to the result of cublasGetVersion. */
#include <dlfcn.h>

int cublasGetVersion_v2(void *handle, int *version)
{
    int (*next)(void *, int *) = dlsym(RTLD_NEXT, "cublasGetVersion_v2");
    int status = next(handle, version);
    *version += 1000;
    return status;
}
