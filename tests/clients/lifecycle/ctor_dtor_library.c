/* A library that calls cuBLAS from its constructor and its destructor. */
#include "tests/clients/lifecycle/common.h"

__attribute__((constructor)) static void call_from_constructor(void)
{
    call_gemm(10);
}

__attribute__((destructor)) static void call_from_destructor(void)
{
    call_gemm(20);
    cublasDestroy(create_cublas_handle()); /* the first calls of these functions */
}
