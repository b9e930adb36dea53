/* The factorizations and solvers of cuSOLVER, and cuBLAS's batched ones. */

#include <cusolverDn.h>
#include <math.h>
#include <stdlib.h>

#include "tools/standin/device/device.h"
#include "tools/standin/routines/batch.h"
#include "tools/standin/routines/fortran.h"
#include "tools/standin/routines/validate.h"

/* The limit of the batched routines that work in a thread block's shared memory. */
enum { MAX_SMALL_ORDER = 32 };

struct lapack_workspace {
    void *data;
    int size;
};

/* Large enough for LAPACK's blocked algorithms, plus extra_size elements. */
static struct lapack_workspace allocate_workspace(struct routine_call *call, int64_t extra_size)
{
    enum { BLOCK_SIZE = 64 };
    int size = (int)min_int64(
        INT32_MAX, BLOCK_SIZE * (call->m + call->n + call->nrhs + BLOCK_SIZE + 1) + extra_size);
    return (struct lapack_workspace){allocate_scratch(call, size * get_element_size(call->A.type)),
                                     size};
}

#define WITH_SIZE(workspace) (workspace).data, &(workspace).size

static int *get_info(struct routine_call *call)
{
    return call->info.data ? (int *)call->info.data : allocate_scratch(call, sizeof(int));
}

/* The generic API passes each operand's type, which must be consistent with that of A. */
static bool has_consistent_types(const struct routine_call *call)
{
    const struct routine_operand *same_type_operands[] = {&call->B, &call->tau, &call->U, &call->V};
    cudaDataType real = get_real_type(call->A.type);
    bool is_consistent = real == CUDA_R_32F || real == CUDA_R_64F;
    for (size_t i = 0; i < sizeof same_type_operands / sizeof(void *); i++)
        is_consistent &= !has_parameter(call, same_type_operands[i]) ||
                         same_type_operands[i]->type == call->A.type;
    return is_consistent && (!has_parameter(call, &call->values) || call->values.type == real) &&
           (!has_parameter(call, &call->compute) || call->compute == call->A.type);
}

static void set_default_shapes(struct routine_call *call)
{
    require_argument(call, &call->A, has_consistent_types(call));
    set_matrix_shape(&call->A, call->m, call->n);
    set_matrix_shape(&call->B, call->n, call->nrhs);
    set_vector_length(&call->tau, min_int64(call->m, call->n));
    set_vector_length(&call->values, min_int64(call->m, call->n));
    set_vector_length(&call->pivots, min_int64(call->m, call->n));
}

void execute_buffer_size(struct routine_call *call)
{
    bool is_generic = has_parameter(call, &call->host_size);
    require_argument(call, &call->size, call->size.argument);
    require_argument(call, &call->host_size, call->host_size.argument);
    if (!validate_arguments(call))
        return;
    store_value(call->size.type, call->size.argument, WORKSPACE_SIZE);
    if (is_generic)
        store_value(call->host_size.type, call->host_size.argument, 0);
}

void execute_potrf(struct routine_call *call)
{
    set_default_shapes(call);
    require_argument(call, &call->batch, call->batch > 0);
    while (next_batch_item(call)) {
        CALL_FORTRAN(call, "potrf", &call->uplo, &call->n, WITH_LD(call->A), get_info(call));
        /* OpenBLAS's own potrf does not report a NaN, as LAPACK's does. */
        for (int i = 0; *get_info(call) == 0 && i < call->n; i++)
            *get_info(call) = isnan(creal(get_element(&call->A, i, i))) ? i + 1 : 0;
    }
}

void execute_potrs(struct routine_call *call)
{
    bool is_batched = has_parameter(call, &call->batch);
    set_default_shapes(call);
    require_argument(call, &call->nrhs, !is_batched || call->nrhs == 1);
    require_argument(call, &call->batch, call->batch > 0);
    call->info.has_stride = true; /* of 0: a batch has one info */
    while (next_batch_item(call)) {
        forward_to_fortran(call);
        /* The batched form uses the other triangle as scratch. */
        FOR_EACH_ELEMENT(i, j, &call->A)
            if (is_batched && !is_in_triangle(call, i, j))
                set_element(&call->A, i, j, get_op_element('C', &call->A, i, j));
    }
}

void execute_potri(struct routine_call *call)
{
    set_default_shapes(call);
    while (next_batch_item(call)) {
        int zero_position = 0;
        CALL_FORTRAN(call, "potri", &call->uplo, &call->n, WITH_LD(call->A), &zero_position);
        /* NVIDIA's potri does not report a zero on the diagonal, and divides by it. */
        FOR_EACH_ELEMENT(i, j, &call->A)
            if (zero_position && is_in_triangle(call, i, j))
                set_element(&call->A, i, j, NAN);
    }
}

static void factorize_without_pivoting(struct routine_call *call)
{
    const int64_t one = 1;
    for (int64_t j = 0; j < min_int64(call->m, call->n); j++) {
        int64_t rows = call->m - j - 1;
        int64_t cols = call->n - j - 1;
        double complex pivot = get_element(&call->A, j, j);
        if (pivot == 0 && *get_info(call) == 0)
            *get_info(call) = (int)j + 1;
        for (int64_t i = j + 1; pivot != 0 && i < call->m; i++)
            set_element(&call->A, i, j, get_element(&call->A, i, j) / pivot);
        CALL_FORTRAN(call, is_complex(call->A.type) ? "geru" : "ger", &rows, &cols,
                     allocate_scalar(call, &call->A, -1), get_element_address(&call->A, j + 1, j),
                     &one, get_element_address(&call->A, j, j + 1), &call->A.ld,
                     get_element_address(&call->A, j + 1, j + 1), &call->A.ld);
    }
}

/* A null pivot array selects no pivoting. */
static void set_lu_shapes(struct routine_call *call)
{
    set_default_shapes(call);
    if (!call->pivots.argument)
        set_vector_length(&call->pivots, 0);
}

void execute_getrf(struct routine_call *call)
{
    set_lu_shapes(call);
    if (!call->pivots.argument && !call->is_solver && !call->info.argument)
        set_vector_length(&call->info, 0);
    while (next_batch_item(call)) {
        if (call->pivots.argument)
            CALL_FORTRAN(call, "getrf", &call->m, &call->n, WITH_LD(call->A), call->pivots.data,
                         get_info(call));
        else
            factorize_without_pivoting(call);
    }
}

/* Returns nullptr, after raising an illegal address, if a pivot lies outside the matrix. */
static int *get_validated_pivots(struct routine_call *call)
{
    int *pivots = call->pivots.argument ? (int *)call->pivots.data
                                        : allocate_scratch(call, call->n * sizeof(int));
    for (int i = 0; i < call->n; i++) {
        if (!call->pivots.argument)
            pivots[i] = i + 1;
        if (pivots[i] < 1 || pivots[i] > call->n) {
            raise_illegal_address(call, &call->pivots, "names a row outside the matrix");
            return nullptr;
        }
    }
    return pivots;
}

void execute_getrs(struct routine_call *call)
{
    set_lu_shapes(call);
    if (call->batch == 0)
        call->combination_status = CUBLAS_STATUS_EXECUTION_FAILED;
    while (next_batch_item(call)) {
        int *pivots = get_validated_pivots(call);
        if (pivots)
            CALL_FORTRAN(call, "getrs", &call->trans, &call->n, &call->nrhs, WITH_LD(call->A),
                         pivots, WITH_LD(call->B), get_info(call));
    }
}

/* matinv is getri for a matrix that is not factored yet. */
void execute_getri(struct routine_call *call)
{
    bool is_factored = has_parameter(call, &call->pivots);
    set_lu_shapes(call);
    set_matrix_shape(&call->C, call->n, call->n);
    require_argument(call, &call->n, is_factored || call->n <= MAX_SMALL_ORDER);
    while (next_batch_item(call)) {
        struct lapack_workspace work = allocate_workspace(call, 0);
        int *pivots = get_validated_pivots(call);
        CALL_FORTRAN(call, "lacpy", "A", &call->n, &call->n, WITH_LD(call->A), WITH_LD(call->C));
        if (!is_factored)
            CALL_FORTRAN(call, "getrf", &call->n, &call->n, WITH_LD(call->C), pivots,
                         get_info(call));
        if (pivots && *get_info(call) == 0)
            CALL_FORTRAN(call, "getri", &call->n, WITH_LD(call->C), pivots, WITH_SIZE(work),
                         get_info(call));
    }
}

/* laswp has no row count: a pivot may select any row below the leading dimension. */
void execute_laswp(struct routine_call *call)
{
    int64_t step = call->x.ld;
    int64_t count = call->k1 <= call->k2 && step != 0 ? call->k2 - call->k1 + 1 : 0;
    call->accepts_any_size = true;
    require_argument(call, &call->k1, call->k1 >= 1);
    set_matrix_shape(&call->A, count ? call->k2 : 0, call->n);
    set_vector_length(&call->pivots, count ? call->k1 + (count - 1) * labs(step) : 0);
    while (next_batch_item(call)) {
        bool is_in_range = true;
        for (int64_t i = 0; i < count; i++) {
            int row = ((int *)call->pivots.data)[call->k1 - 1 + i * labs(step)];
            is_in_range &= row >= 1 && row <= call->A.ld &&
                           device_can_access(get_element_address(&call->A, row - 1, call->n - 1),
                                             get_element_size(call->A.type));
        }
        if (!is_in_range)
            raise_illegal_address(call, &call->pivots, "names a row outside the matrix");
        else if (count > 0)
            CALL_FORTRAN(call, "laswp", &call->n, WITH_LD(call->A), &call->k1, &call->k2,
                         call->pivots.data, &step);
    }
}

/* For a routine that differs from LAPACK's only in its workspace size. */
static void forward_with_workspace(struct routine_call *call)
{
    while (next_batch_item(call)) {
        struct lapack_workspace work = allocate_workspace(call, 0);
        call->work.user_data = call->work.data = work.data;
        call->lwork = work.size;
        forward_to_fortran(call);
    }
}

void execute_geqrf(struct routine_call *call)
{
    set_default_shapes(call);
    while (next_batch_item(call)) {
        struct lapack_workspace work = allocate_workspace(call, 0);
        CALL_FORTRAN(call, "geqrf", &call->m, &call->n, WITH_LD(call->A), call->tau.data,
                     WITH_SIZE(work), get_info(call));
    }
}

void execute_orgqr(struct routine_call *call)
{
    set_default_shapes(call);
    set_vector_length(&call->tau, call->k);
    if (call->n == 0)
        call->combination_status = CUSOLVER_STATUS_INTERNAL_ERROR;
    forward_with_workspace(call);
}

void execute_ormqr(struct routine_call *call)
{
    int64_t order = call->side == 'L' ? call->m : call->n;
    set_matrix_shape(&call->A, order, call->k);
    set_matrix_shape(&call->C, call->m, call->n);
    set_vector_length(&call->tau, call->k);
    require_argument(call, &call->trans, call->trans != (is_complex(call->A.type) ? 'T' : 'C'));
    require_argument(call, &call->k, call->k <= order);
    forward_with_workspace(call);
}

void execute_gels(struct routine_call *call)
{
    /* The position that NVIDIA's info reports for each parameter. */
    static const int reported_positions[] = {[2] = 1, [3] = 3, [4] = 2, [6] = 5, [8] = 7, [11] = 8};
    set_default_shapes(call);
    set_matrix_shape(&call->C, call->m, call->nrhs);
    if (!call->info.argument)
        set_vector_length(&call->info, 0);
    if (call->trans != 'N')
        call->combination_status = CUBLAS_STATUS_NOT_SUPPORTED;
    call->trans = 'N';
    while (next_batch_item(call)) {
        struct lapack_workspace work = allocate_workspace(call, 0);
        CALL_FORTRAN(call, "gels", "N", &call->m, &call->n, &call->nrhs, WITH_LD(call->A),
                     WITH_LD(call->C), WITH_SIZE(work), allocate_scratch(call, sizeof(int)));
        for (int i = 0; call->info.argument && *get_info(call) == 0 && i < call->n; i++)
            *get_info(call) = get_element(&call->A, i, i) == 0 ? i + 1 : 0;
    }
    int *host_info = (int *)call->host_info.argument;
    if (host_info && call->status == CUBLAS_STATUS_INVALID_VALUE)
        *host_info = -reported_positions[-*host_info];
}

void execute_gebrd(struct routine_call *call)
{
    set_default_shapes(call);
    set_vector_length(&call->e, call->n - 1);
    set_vector_length(&call->taup, call->n);
    require_argument(call, &call->n, call->n != 0); /* NVIDIA's library aborts on 0 */
    forward_with_workspace(call);
}

void execute_sytrd(struct routine_call *call)
{
    set_default_shapes(call);
    set_vector_length(&call->e, call->n - 1);
    set_vector_length(&call->tau, call->n - 1);
    forward_with_workspace(call);
}

void execute_sytrf(struct routine_call *call)
{
    set_default_shapes(call);
    require_argument(call, &call->lwork, call->lwork >= 1 || has_parameter(call, &call->compute));
    forward_with_workspace(call);
}

/* On NaN or Inf, LAPACK's iterations print messages or never end. Reports no convergence. */
static bool reject_non_finite(struct routine_call *call)
{
    bool is_finite = true;
    FOR_EACH_ELEMENT(i, j, &call->A)
        if (is_in_triangle(call, i, j))
            is_finite &= isfinite(creal(get_element(&call->A, i, j))) &&
                         isfinite(cimag(get_element(&call->A, i, j)));
    for (int64_t i = 0; !is_finite && i < call->values.rows; i++)
        set_element(&call->values, i, 0, NAN);
    *get_info(call) = !is_finite;
    return !is_finite;
}

static void compute_svd(struct routine_call *call, struct routine_operand *vt)
{
    struct lapack_workspace work = allocate_workspace(call, 0);
    void *real_work = allocate_workspace(call, 0).data;
    if (is_complex(call->A.type))
        CALL_FORTRAN(call, "gesvd", &call->jobu, &call->jobvt, &call->m, &call->n, WITH_LD(call->A),
                     call->values.data, WITH_LD(call->U), WITH_LD(*vt), WITH_SIZE(work), real_work,
                     get_info(call));
    else
        CALL_FORTRAN(call, "gesvd", &call->jobu, &call->jobvt, &call->m, &call->n, WITH_LD(call->A),
                     call->values.data, WITH_LD(call->U), WITH_LD(*vt), WITH_SIZE(work),
                     get_info(call));
}

static int64_t get_vector_count(const struct routine_call *call, int64_t job, int64_t full_count)
{
    return job == 'A' ? full_count : job == 'S' ? min_int64(call->m, call->n) : 0;
}

static void set_svd_shapes(struct routine_call *call)
{
    set_default_shapes(call);
    set_matrix_shape(&call->U, call->m, get_vector_count(call, call->jobu, call->m));
    set_matrix_shape(&call->V, call->n, get_vector_count(call, call->jobvt, call->n));
}

void execute_gesvd(struct routine_call *call)
{
    set_svd_shapes(call);
    require_argument(call, &call->jobvt, call->jobu != 'O' || call->jobvt != 'O');
    /* Singular vectors that are not requested need no rows. */
    call->U.rows = call->U.cols ? call->m : 0;
    call->V.rows = call->V.cols ? call->n : 0;
    while (next_batch_item(call))
        if (!reject_non_finite(call))
            compute_svd(call, &call->V);
}

/* gesvdj returns V, whereas LAPACK returns its adjoint. */
void execute_gesvdj(struct routine_call *call)
{
    call->jobu = call->jobvt = call->jobz != 'V' ? 'N' : call->econ ? 'S' : 'A';
    set_svd_shapes(call);
    if (has_parameter(call, &call->batch)) {
        require_argument(call, &call->m, call->m <= MAX_SMALL_ORDER);
        require_argument(call, &call->n, call->n <= MAX_SMALL_ORDER);
        require_argument(call, &call->lwork, call->lwork >= WORKSPACE_SIZE);
    }
    while (next_batch_item(call)) {
        struct routine_operand vt = allocate_matrix(call, &call->V, call->V.cols, call->n);
        if (!reject_non_finite(call))
            compute_svd(call, &vt);
        FOR_EACH_ELEMENT(i, j, &call->V)
            set_element(&call->V, i, j, get_op_element('C', &vt, i, j));
    }
}

void execute_eigen(struct routine_call *call)
{
    set_default_shapes(call);
    if (has_parameter(call, &call->compute))
        require_argument(call, &call->batch, call->batch > 0);
    else if (call->batch < 0) /* syevjBatched accepts that */
        call->batch = 0;
    while (next_batch_item(call)) {
        int64_t eigenvector_size = call->jobz == 'V' ? 2 * call->n * call->n : 0;
        struct lapack_workspace work = allocate_workspace(call, eigenvector_size);
        struct lapack_workspace integer_work = allocate_workspace(call, 0);
        if (reject_non_finite(call))
            continue;
        if (is_complex(call->A.type)) {
            struct lapack_workspace real_work = allocate_workspace(call, eigenvector_size);
            CALL_FORTRAN(call, "heevd", &call->jobz, &call->uplo, &call->n, WITH_LD(call->A),
                         call->values.data, WITH_SIZE(work), WITH_SIZE(real_work),
                         WITH_SIZE(integer_work), get_info(call));
        } else {
            CALL_FORTRAN(call, "syevd", &call->jobz, &call->uplo, &call->n, WITH_LD(call->A),
                         call->values.data, WITH_SIZE(work), WITH_SIZE(integer_work),
                         get_info(call));
        }
    }
}
