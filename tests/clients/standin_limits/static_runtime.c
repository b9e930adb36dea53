/* Links the CUDA runtime statically, and calls it only if there is a command-line argument. */
#include <cublas.h>
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(int argc, char **)
{
    void *device = nullptr;
    if (argc > 1)
        return cudaMalloc(&device, 1);
    cublasInit();
    cublasAlloc(2, sizeof(float), &device);
    cublasSetVector(2, sizeof(float), (float[]){3, 4}, 1, device, 1);
    printf("%g\n", cublasSnrm2(2, device, 1));
    return cublasGetError();
}
