// Calls from templates, members and lambdas. The tests compile it with several compilers.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <functional>
#include <vector>

namespace
{
cublasHandle_t blas;
void *x;
constexpr float two = 2;
} // namespace

namespace algebra
{
template <typename T> struct Scaler {
    template <int N> __attribute__((noinline)) std::vector<T> scale(const std::vector<int> &) const
    {
        cublasSscal(blas, N, &two, static_cast<float *>(x), 1); // in a member
        return {};
    }
};

__attribute__((noinline)) void apply(const std::function<void(int)> &step)
{
    step(3);
}

__attribute__((noinline)) void shrink(double, char *)
{
    apply([](int n) { cublasSscal(blas, n, &two, static_cast<float *>(x), 1); }); // in a lambda
}
} // namespace algebra

int main()
{
    if (cublasCreate(&blas) || cudaMalloc(&x, 64) || cudaMemset(x, 0, 64))
        return 1;
    algebra::Scaler<float>().scale<1>({});
    algebra::Scaler<double>().scale<2>({});
    algebra::shrink(0, nullptr);
    algebra::shrink(1, nullptr);
}
