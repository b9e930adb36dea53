/* A program to sweep: sweep_target MILLISECONDS. It computes for that long, whatever fails. */
#include <cublas_v2.h>
#include <stdlib.h>
#include <time.h>

enum { CALL_COUNT = 16 };

int main(int argc, char **argv)
{
    const float one = 1;
    cublasHandle_t handle = nullptr;
    cublasCreate(&handle);
    for (int i = 0; i < CALL_COUNT; i++)
        cublasSscal(handle, 0, &one, nullptr, 1);
    double seconds = argc > 1 ? strtod(argv[1], nullptr) / 1000 : 0;
    while ((double)clock() / CLOCKS_PER_SEC < seconds)
        for (volatile int i = 0; i < 100000;)
            i++;
    return 0;
}
