/* BLAS levels 1 to 3, geam and dgmm. Most differ from Fortran's only in how they are called. */
#include <cublas_v2.h>
#include <math.h>
#include <stdio.h>

#include "tools/standin/device/device.h"
#include "tools/standin/routines/batch.h"
#include "tools/standin/routines/fortran.h"

static void forward_batch(struct routine_call *call)
{
    while (next_batch_item(call))
        forward_to_fortran(call);
}

/* The first two letters of a routine's name encode its matrix type and storage. */
static bool is_hermitian(const struct routine_call *call)
{
    return call->function->routine[0] == 'h';
}

static void set_level2_shapes(struct routine_call *call)
{
    char storage = call->function->routine[1];
    if (storage == 'p')
        set_vector_length(&call->A, call->n > INT32_MAX ? 0 : call->n * (call->n + 1) / 2);
    else
        set_matrix_shape(&call->A, storage == 'b' ? call->k + 1 : call->m, call->n);
    set_vector_length(&call->x, call->m);
    set_vector_length(&call->y, call->n);
}

/* op(operand) has this shape, and alpha scales it. */
static void set_scaled_shape(struct routine_call *call, struct routine_operand *operand,
                             int64_t trans, int64_t rows, int64_t cols)
{
    set_matrix_shape(operand, trans == 'N' ? rows : cols, trans == 'N' ? cols : rows);
    operand->scale = &call->alpha;
}

/* The level 1 routines that Fortran implements with the same arguments, such as axpy and dot. */
void execute_vectors(struct routine_call *call)
{
    call->accepts_any_size = true;
    set_vector_length(&call->x, call->n);
    set_vector_length(&call->y, call->n);
    set_vector_length(&call->param, 5);
    forward_batch(call);
}

/* Not forwarded, as OpenBLAS 0.3.21 reads one increment beyond the vectors. */
void execute_complex_dot(struct routine_call *call)
{
    bool conjugates = call->function->routine[3] == 'c';
    call->accepts_any_size = true;
    set_vector_length(&call->x, call->n);
    set_vector_length(&call->y, call->n);
    while (next_batch_item(call)) {
        double complex sum = 0;
        for (int64_t i = 0; i < call->n; i++)
            sum += (conjugates ? conj(get_element(&call->x, i, 0)) : get_element(&call->x, i, 0)) *
                   get_element(&call->y, i, 0);
        set_element(&call->result, 0, 0, sum);
    }
}

/* scal, nrm2, asum, amax and amin, which are no-ops if incx <= 0. */
void execute_one_vector(struct routine_call *call)
{
    if (call->x.ld <= 0)
        call->n = 0;
    execute_vectors(call);
}

/* The complex form is not forwarded, as OpenBLAS 0.3.26 computes it incorrectly. */
void execute_rotg(struct routine_call *call)
{
    if (!is_complex(call->a.type)) {
        forward_batch(call);
        return;
    }
    while (next_batch_item(call)) {
        double complex a = get_element(&call->a, 0, 0);
        double complex b = get_element(&call->b, 0, 0);
        double norm = hypot(cabs(a), cabs(b));
        set_element(&call->c, 0, 0, a == 0 ? 0 : cabs(a) / norm);
        set_element(&call->s, 0, 0, a == 0 ? 1 : a / cabs(a) * conj(b) / norm);
        set_element(&call->a, 0, 0, a == 0 ? b : a / cabs(a) * norm);
    }
}

static void set_gemv_shapes(struct routine_call *call, int64_t stored_rows)
{
    set_scaled_shape(call, &call->A, 'N', stored_rows, call->n);
    set_vector_length(&call->x, call->trans == 'N' ? call->n : call->m);
    set_vector_length(&call->y, call->trans == 'N' ? call->m : call->n);
    call->x.scale = &call->alpha;
}

void execute_gbmv(struct routine_call *call)
{
    set_gemv_shapes(call, call->kl + call->ku + 1);
    forward_batch(call);
}

/* Unlike Fortran's, NVIDIA's gemv accepts a negative size, an invalid trans and a 0 increment. */
void execute_gemv(struct routine_call *call)
{
    if (call->m < 0 || call->n < 0)
        return;
    call->accepts_any_size = true;
    call->trans = call->trans ? call->trans : 'N';
    require_argument(call, &call->batch, call->batch >= 0);
    set_gemv_shapes(call, call->m);
    while (next_batch_item(call)) {
        struct routine_call adjusted = *call;
        if (call->x.ld == 0) {
            adjusted.x.data = allocate_matrix(call, &call->x, call->x.rows, 1).data;
            adjusted.x.ld = 1;
            for (int64_t i = 0; i < call->x.rows; i++)
                set_element(&adjusted.x, i, 0, get_element(&call->x, 0, 0));
        }
        if (call->y.ld == 0) /* On a GPU the results race for the one element. */
            adjusted.y.ld = *(call->trans == 'N' ? &adjusted.m : &adjusted.n) = 1;
        forward_to_fortran(&adjusted);
    }
}

void execute_level2(struct routine_call *call)
{
    set_level2_shapes(call);
    forward_batch(call);
}

/* Not forwarded, as OpenBLAS 0.3.21's complex syr2 mishandles negative increments. */
void execute_syr2(struct routine_call *call)
{
    set_level2_shapes(call);
    while (next_batch_item(call))
        FOR_EACH_ELEMENT(i, j, &call->A)
            if (is_in_triangle(call, i, j))
                set_element(&call->A, i, j,
                            get_element(&call->A, i, j) +
                                get_element(&call->alpha, 0, 0) *
                                    (get_element(&call->x, i, 0) * get_element(&call->y, j, 0) +
                                     get_element(&call->y, i, 0) * get_element(&call->x, j, 0)));
}

/* Returns the type of alpha and beta, or -1 if cuBLAS does not support the combination of types. */
static int get_scalar_type(const struct routine_call *call)
{
    cudaDataType input_type = call->A.type;
    cudaDataType output_type = call->C.type;
    bool is_16_bit = input_type == CUDA_R_16F || input_type == CUDA_R_16BF;
    bool is_single = input_type == output_type && get_real_type(input_type) == CUDA_R_32F;
    switch (call->B.type == input_type ? call->compute : -1) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
        return input_type == CUDA_R_16F && output_type == input_type ? CUDA_R_16F : -1;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
        if (is_16_bit && (output_type == input_type || output_type == CUDA_R_32F))
            return CUDA_R_32F;
        return is_single ? (int)input_type : -1;
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
        return is_single ? (int)input_type : -1;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
        return input_type == output_type && get_real_type(input_type) == CUDA_R_64F
                   ? (int)input_type
                   : -1;
    default:
        return -1;
    }
}

/* cuBLAS still takes a data type here, which is what this parameter was before CUDA 11. */
static int64_t to_compute_type(int64_t argument)
{
    if (argument == CUDA_R_16F)
        return CUBLAS_COMPUTE_16F;
    if (get_real_type(argument) == CUDA_R_32F)
        return CUBLAS_COMPUTE_32F;
    return get_real_type(argument) == CUDA_R_64F ? CUBLAS_COMPUTE_64F : argument;
}

static void resolve_gemm_types(struct routine_call *call)
{
    bool has_compute_type = has_parameter(call, &call->compute);
    call->compute = to_compute_type(has_compute_type ? call->compute : call->alpha.type);
    if (call->A.type == CUDA_R_8I || call->A.type == CUDA_C_8I ||
        call->compute > CUBLAS_COMPUTE_32F_FAST_TF32) {
        char feature[128];
        snprintf(feature, sizeof feature, "%s for 8-bit integers or emulation",
                 call->function->name);
        blastrace_exit_needs_gpu(feature);
    }
    int type = get_scalar_type(call);
    if (type < 0 || (!has_compute_type && type != (int)call->alpha.type))
        call->combination_status = CUBLAS_STATUS_NOT_SUPPORTED;
    call->alpha.type = call->beta.type = type;
}

void execute_gemm(struct routine_call *call)
{
    resolve_gemm_types(call);
    set_scaled_shape(call, &call->A, call->trans, call->m, call->k);
    set_scaled_shape(call, &call->B, call->transb, call->k, call->n);
    set_matrix_shape(&call->C, call->m, call->n);
    forward_batch(call);
}

static void set_sided_shapes(struct routine_call *call)
{
    int64_t order = call->side == 'L' ? call->m : call->n;
    set_scaled_shape(call, &call->A, 'N', order, order);
    set_matrix_shape(&call->B, call->m, call->n);
    call->B.scale = call->C.parameter ? &call->alpha : nullptr;
    set_matrix_shape(&call->C, call->m, call->n);
}

/* symm, hemm and trsm, in which `side` selects whether A is the left or the right operand. */
void execute_sided(struct routine_call *call)
{
    set_sided_shapes(call);
    forward_batch(call);
}

/* Only the legacy form works in place, as Fortran's does. */
void execute_trmm(struct routine_call *call)
{
    struct routine_operand *out = call->C.parameter ? &call->C : &call->B;
    set_sided_shapes(call);
    while (next_batch_item(call)) {
        if (out->data != call->B.data)
            CALL_FORTRAN(call, "lacpy", "A", &call->m, &call->n, WITH_LD(call->B), WITH_LD(*out));
        CALL_FORTRAN(call, "trmm", &call->side, &call->uplo, &call->trans, &call->diag, &call->m,
                     &call->n, call->alpha.data, WITH_LD(call->A), WITH_LD(*out));
    }
}

static void set_rank_k_shapes(struct routine_call *call)
{
    require_argument(call, &call->trans,
                     !is_complex(call->A.type) || call->trans != (is_hermitian(call) ? 'T' : 'C'));
    set_scaled_shape(call, &call->A, call->trans, call->n, call->k);
    set_scaled_shape(call, &call->B, call->trans, call->n, call->k);
    set_matrix_shape(&call->C, call->n, call->n);
}

void execute_rank_k(struct routine_call *call)
{
    set_rank_k_shapes(call);
    forward_batch(call);
}

void execute_rank_kx(struct routine_call *call)
{
    set_rank_k_shapes(call);
    while (next_batch_item(call)) {
        const char *transb = call->trans != 'N' ? "N" : is_hermitian(call) ? "C" : "T";
        struct routine_operand product = allocate_matrix(call, &call->C, call->n, call->n);
        double complex beta = get_element(&call->beta, 0, 0);
        CALL_FORTRAN(call, "gemm", &call->trans, transb, &call->n, &call->n, &call->k,
                     call->alpha.data, WITH_LD(call->A), WITH_LD(call->B),
                     allocate_scalar(call, &call->C, 0), WITH_LD(product));
        FOR_EACH_ELEMENT(i, j, &call->C) {
            if (!is_in_triangle(call, i, j))
                continue;
            double complex sum =
                get_element(&product, i, j) + (beta == 0 ? 0 : beta * get_element(&call->C, i, j));
            set_element(&call->C, i, j, i == j && is_hermitian(call) ? creal(sum) : sum);
        }
    }
}

static void require_same_layout_if_aliased(struct routine_call *call, struct routine_operand *input,
                                           int64_t trans)
{
    require_argument(call, &call->C.ld,
                     !input->argument || input->argument != call->C.argument ||
                         (trans == 'N' && input->ld == call->C.ld));
}

void execute_geam(struct routine_call *call)
{
    set_scaled_shape(call, &call->A, call->trans, call->m, call->n);
    set_scaled_shape(call, &call->B, call->transb, call->m, call->n);
    set_matrix_shape(&call->C, call->m, call->n);
    call->B.scale = &call->beta;
    require_same_layout_if_aliased(call, &call->A, call->trans);
    require_same_layout_if_aliased(call, &call->B, call->transb);
    while (next_batch_item(call))
        FOR_EACH_ELEMENT(i, j, &call->C)
            set_element(
                &call->C, i, j,
                get_element(&call->alpha, 0, 0) * get_op_element(call->trans, &call->A, i, j) +
                    get_element(&call->beta, 0, 0) * get_op_element(call->transb, &call->B, i, j));
}

void execute_dgmm(struct routine_call *call)
{
    set_matrix_shape(&call->A, call->m, call->n);
    set_matrix_shape(&call->C, call->m, call->n);
    set_vector_length(&call->x, call->side == 'L' ? call->m : call->n);
    while (next_batch_item(call))
        FOR_EACH_ELEMENT(i, j, &call->C)
            set_element(&call->C, i, j,
                        get_element(&call->A, i, j) *
                            get_element(&call->x, call->side == 'L' ? i : j, 0));
}
