/* The native methods of ErrorHandling.java. They ignore JNI's arguments, so no JDK is needed. */
#include <cublas.h>

static float *vector;

/* All Java callers share this call site, as in a real binding. */
int Java_ErrorHandling_scale(void)
{
    if (!vector && (cublasInit() != 0 || cublasAlloc(4, sizeof *vector, (void **)&vector) != 0))
        return CUBLAS_STATUS_NOT_INITIALIZED;
    cublasSscal(4, 2, vector, 1);
    return (int)cublasGetError();
}

void Java_ErrorHandling_crash(void)
{
    volatile char *volatile null_pointer = 0;
    *null_pointer = 0; /* NOLINT(clang-analyzer-core.NullDereference) */
}
