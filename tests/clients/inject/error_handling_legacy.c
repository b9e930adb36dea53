/* Like error_handling.c, for the legacy API, in the style of JCuda's bindings. */
#include <cublas.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 4 };

static void checkResult(cublasStatus status)
{
    if (status != CUBLAS_STATUS_SUCCESS) {
        fprintf(stderr, "CudaException: status %d\n", status);
        exit(1);
    }
}

static void checkResultBLAS(void)
{
    checkResult(cublasGetError());
}

static void *allocate_vector(void)
{
    void *memory = nullptr;
    checkResult(cublasAlloc(N, sizeof(float), &memory));
    return memory;
}

int main(void)
{
    float host[N] = {1, 2, 3, 4};
    void *unchecked = nullptr;
    checkResult(cublasInit());                /* sweep: reported reported */
    float *x = allocate_vector();             /* sweep: reported reported */
    float *y = allocate_vector();             /* sweep: reported reported */
    cublasAlloc(N, sizeof *host, &unchecked); /* sweep: ignored ignored */
    checkResult(
        cublasSetVector(N, sizeof *host, host, 1, unchecked, 1)); /* sweep: reported reported */
    checkResult(cublasSetVector(N, sizeof *host, host, 1, x, 1)); /* sweep: reported reported */
    cublasSetVector(N, sizeof *host, host, 1, y, 1);              /* sweep: ignored ignored */

    cublasSaxpy(N, 2, x, 1, y, 1); /* sweep: reported reported */
    checkResultBLAS();
    /* The next call overwrites this one's error before it is read. */
    cublasSscal(N, 2, unchecked, 1);  /* sweep: ignored ignored */
    float sum = cublasSasum(N, y, 1); /* sweep: reported reported */
    checkResultBLAS();
    /* A helper that returns a status does not clear the error, but it is never read. */
    cublasScopy(N, x, 1, y, 1);                                   /* sweep: ignored ignored */
    checkResult(cublasGetVector(N, sizeof *host, y, 1, host, 1)); /* sweep: reported reported */

    printf("%g %g\n", sum, host[0]);
    checkResult(cublasFree(x)); /* sweep: reported reported */
    cublasFree(y);              /* sweep: ignored ignored */
    cublasShutdown();           /* sweep: ignored ignored */
    return 0;
}
