/* A cuBLAS with only cublasGetVersion_v2 and one function that no release has. */

int cublasGetVersion_v2(void *, int *version)
{
    *version = VERSION;
    return 0;
}

int cublasFutureFunction(void *handle, int *version)
{
    return cublasGetVersion_v2(handle, version);
}
