/* A caller that is linked to cuBLAS, built into programs and plugins. */
#include <cublas_v2.h>
#include <stdio.h>

#include "tests/clients/linkage/common.h"

int get_version(void)
{
    int version = 0;
    cublasGetVersion(nullptr, &version);
    return version;
}

int get_version_by_tail_call(int *version)
{
    return (int)cublasGetVersion(nullptr, version);
}

/* The JNI implementation of Caller.getVersion. */
int Java_Caller_getVersion(void *, void *)
{
    return get_version();
}

#ifndef __PIC__
/* Taking the address makes the executable's PLT entry the function's canonical address. */
void *get_function_address(void)
{
    return (void *)cublasGetVersion;
}
#endif

#ifdef CALLS_FROM_CTOR_AND_DTOR
__attribute__((constructor, destructor)) static void print_version(void)
{
    printf("%d\n", get_version());
}
#endif
