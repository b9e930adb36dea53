/* Has different output and call counts in each run. See error_handling.c for "sweep:" comments. */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const float two = 2;

/* The result is unique among the runs in the working directory. */
static int get_run_number(void)
{
    int fd = open("runs", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (fd < 0 || write(fd, "", 1) != 1)
        abort();
    return (int)lseek(fd, 0, SEEK_CUR);
}

static float *create_unit_vector(void)
{
    void *x = nullptr;
    if (cudaMalloc(&x, sizeof two) ||
        cudaMemcpy(x, &(float){1}, sizeof two, cudaMemcpyHostToDevice))
        abort();
    return x;
}

int main(void)
{
    int run_number = get_run_number();
    printf("working in /tmp/job-%c%c\n", 'a' + run_number % 26, '0' + run_number % 2 * ('x' - '0'));
    printf("cublas job %c%c\n", 'A' + run_number % 26, 'A' + run_number / 26 % 26);
    cublasHandle_t blas = nullptr;
    if (cublasCreate(&blas))
        return 1;

    for (int i = 0; i < run_number + 1; i++)
        cublasSscal(blas, 1, &two, create_unit_vector(), 1); /* sweep: ignored ignored */
    cublasSscal(blas, 1, &two, create_unit_vector(), 1);     /* sweep: ignored ignored */

    for (int success_count = 0, attempt_count = 0; success_count < run_number + 1;
         attempt_count++) {
        success_count += cublasSscal(blas, 1, &two, create_unit_vector(), 1) ==
                         0; /* sweep: inconclusive reported */
        if (attempt_count > success_count + 2) {
            puts("giving up");
            return 1;
        }
    }

    if (cublasSscal(blas, 1, &two, create_unit_vector(), 1)) /* sweep: recovered recovered */
        printf("skipping task %c%c\n", 'a' + run_number % 26, 'A' + run_number / 26 % 26);

    float *x = create_unit_vector();
    float result = 2;
    if (cublasSscal(blas, 1, &two, x, 1) == 0) /* sweep: recovered recovered */
        cudaMemcpy(&result, x, sizeof result, cudaMemcpyDeviceToHost);
    printf("twice one is %g\n", result);
    return 0;
}
