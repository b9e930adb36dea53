/*
 * The entry points that nvcc's generated code calls. A program may register kernels, and exits
 * when it launches one. These functions declare only the leading parameters that they use.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/standin/runtime/runtime.h"

struct registered_kernel {
    const struct registered_kernel *next;
    const void *host_function;
    char name[];
};

static const struct registered_kernel *_Atomic kernels;

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are NVIDIA's and the C++ library's */

__attribute__((weak)) char *__cxa_demangle(const char *name, char *text, size_t *size, int *status);

[[noreturn]] static void exit_on_kernel_launch(const void *host_function)
{
    const char *name = "(name unknown)";
    for (const struct registered_kernel *kernel = kernels; kernel; kernel = kernel->next) {
        if (kernel->host_function == host_function) {
            name = kernel->name;
            break;
        }
    }
    const char *demangled =
        __cxa_demangle ? __cxa_demangle(name, nullptr, nullptr, nullptr) : nullptr;
    char feature[1024];
    snprintf(feature, sizeof feature, "support for the kernel %s", demangled ? demangled : name);
    blastrace_exit_needs_gpu(feature);
}

void **__cudaRegisterFatBinary(void *binary)
{
    return binary;
}

void __cudaRegisterFunction(void **, const void *host_function, char *, const char *name)
{
    struct registered_kernel *kernel = malloc(sizeof *kernel + strlen(name) + 1);
    if (!kernel)
        return;
    *kernel = (struct registered_kernel){kernels, host_function};
    memcpy(kernel->name, name, strlen(name) + 1);
    while (!atomic_compare_exchange_weak(&kernels, &kernel->next, kernel))
        continue;
}

static int return_success(void)
{
    return cudaSuccess;
}

#define DEFINE_NO_OP(name) int name(void) __attribute__((alias("return_success")))
DEFINE_NO_OP(__cudaRegisterFatBinaryEnd);
DEFINE_NO_OP(__cudaUnregisterFatBinary);
DEFINE_NO_OP(__cudaRegisterVar);
DEFINE_NO_OP(__cudaPushCallConfiguration);
DEFINE_NO_OP(__cudaPopCallConfiguration);

cudaError_t __cudaGetKernel(const void **kernel, const void *host_function)
{
    *kernel = host_function;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void *kernel)
{
    exit_on_kernel_launch(kernel);
}

/* NOLINTEND(bugprone-reserved-identifier) */

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream)
{
    (void)gridDim, (void)blockDim, (void)args, (void)sharedMem, (void)stream;
    exit_on_kernel_launch(func);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *, const void *func, void **)
{
    exit_on_kernel_launch(func);
}
