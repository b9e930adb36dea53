/*
 * Resolves a function with dlsym, and calls it with the arguments in its routine's parameter list.
 */
#include <dlfcn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/clients/conformance/operands.h"

/* The x86-64 ABI assigns integer and floating-point arguments to separate register sequences. */
struct arguments {
    long integers[24];
    double floats[4];
    int integer_count, float_count;
    const struct operand *result;
};

struct xmm_pair {
    double low, high;
};

#define EXPAND_4(a) (a)[0], (a)[1], (a)[2], (a)[3]
#define EXPAND_8(a) EXPAND_4(a), EXPAND_4((a) + 4)
#define EIGHT_LONGS long, long, long, long, long, long, long, long
#define CALL(type, function, a)                                                                    \
    ((type (*)(EIGHT_LONGS, EIGHT_LONGS, EIGHT_LONGS, double, double, double, double))(function))( \
        EXPAND_8((a).integers), EXPAND_8((a).integers + 8), EXPAND_8((a).integers + 16),           \
        EXPAND_4((a).floats))

static struct {
    int element_count;
    size_t device_bytes, host_bytes;
    void *on_device, *on_host;
} workspace;

static cusolverDnParams_t params;
static syevjInfo_t syevj_info;
static gesvdjInfo_t gesvdj_info;

/* cublas.h cannot be included beside cublas_v2.h. */
cublasStatus_t cublasInit(void);
cublasStatus_t cublasGetError(void);

const struct option *find_option(const char *name)
{
#define FIELD(field) offsetof(struct test_case, field)
    static const struct option options[] = {
        {"trans", FIELD(trans), "NTC", "NTC"},  {"transb", FIELD(transb), "NTC", "NTC"},
        {"transT", FIELD(trans), "NT", "NTC"},  {"transC", FIELD(trans), "NC", "NTC"},
        {"transN", FIELD(trans), "N", "NTC"},   {"uplo", FIELD(uplo), "LU", "LU"},
        {"side", FIELD(side), "LR", "LR"},      {"diag", FIELD(diag), "NU", "NU"},
        {"jobz", FIELD(jobz), "VN", "NV"},      {"econ", FIELD(econ), "NY", "NY"},
        {"jobu", FIELD(jobu), "ASNO", nullptr}, {"jobvt", FIELD(jobvt), "ASN", nullptr},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(options); i++)
        if (strcmp(options[i].name, name) == 0)
            return &options[i];
    return nullptr;
}

int *find_size_field(struct test_case *test, const char *name)
{
    const char *names[] = {"m", "n", "k", "kl", "ku", "nrhs", "batch"};
    int *sizes[] = {&test->m,  &test->n,    &test->k,          &test->kl,
                    &test->ku, &test->nrhs, &test->batch_count};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (strcmp(names[i], name) == 0)
            return sizes[i];
    return nullptr;
}

static const struct operand *find_operand_with_prefix(const char *prefix, const char *name)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? operand_find(name + strlen(prefix))
                                                      : nullptr;
}

static long get_non_operand_argument(const struct test_case *test, const char *name)
{
    const struct {
        const char *name;
        long value;
    } values[] = {
        {"handle", test->is_solver ? (long)solver_handle : (long)blas_handle},
        {"params", (long)params},
        {"syevj", (long)syevj_info},
        {"gesvdj", (long)gesvdj_info},
        {"compute", test->is_solver ? test->precision->input : test->precision->compute},
        {"algo", CUBLAS_GEMM_DEFAULT},
        {"work", (long)workspace.on_device},
        {"hostwork", (long)workspace.on_host},
        {"lwork",
         test->is_buffer_size_query ? (long)&workspace.element_count : workspace.element_count},
        {"bytes",
         test->is_buffer_size_query ? (long)&workspace.device_bytes : (long)workspace.device_bytes},
        {"hostbytes",
         test->is_buffer_size_query ? (long)&workspace.host_bytes : (long)workspace.host_bytes},
        {"first", 2},
        {"last", test->m - 1},
        {"order", test->incx > 0 ? 1 : -1},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(values); i++)
        if (strcmp(values[i].name, name) == 0)
            return values[i].value;
    return 0; /* a null pointer, for an operand that this case omits */
}

static long get_argument_value(struct test_case *test, const char *name)
{
    const struct option *option = find_option(name);
    if (option) {
        int letter = *(int *)((char *)test + option->offset);
        if (test->is_legacy)
            return test->variant % 2 ? letter - 'A' + 'a' : letter;
        return option->encoding ? strchr(option->encoding, letter) - option->encoding : letter;
    }
    if (find_size_field(test, name))
        return *find_size_field(test, name);
    if (find_operand_with_prefix("ld", name))
        return find_operand_with_prefix("ld", name)->ld;
    if (find_operand_with_prefix("inc", name))
        return find_operand_with_prefix("inc", name)->inc;
    if (find_operand_with_prefix("stride", name))
        return (long)find_operand_with_prefix("stride", name)->stride;
    if (find_operand_with_prefix("type", name))
        return find_operand_with_prefix("type", name)->type;
    if (find_operand_with_prefix("*", name))
        return (long)operand_get_pointer_array(find_operand_with_prefix("*", name));
    const struct operand *operand = operand_find(name + strspn(name, "&>"));
    return operand ? (long)operand_get_address(operand) : get_non_operand_argument(test, name);
}

static void add_argument(struct arguments *a, struct test_case *test, const char *name)
{
    if (test->is_legacy && *name == '>') {
        a->result = operand_find(name + 1);
    } else if (test->is_legacy && *name == '&') {
        const struct operand *operand = operand_find(name + 1);
        memcpy(a->floats + a->float_count, operand_get_address(operand),
               get_element_size(operand->type));
        a->float_count += operand->type == CUDA_C_64F ? 2 : 1;
    } else {
        a->integers[a->integer_count++] =
            is_invalid_parameter(test, name) ? test->invalid_value : get_argument_value(test, name);
    }
}

static int call_function(struct test_case *test)
{
    char symbol[80];
    char list[200];
    snprintf(symbol, sizeof symbol, "%s%s", test->symbol,
             test->is_buffer_size_query ? "_bufferSize" : "");
    snprintf(list, sizeof list, "%s %s", test->is_legacy ? "" : "handle",
             test->is_buffer_size_query ? test->routine->buffer_size_parameters
                                        : test->routine->parameters);
    struct arguments a = {};
    char *save_pointer = nullptr;
    for (char *name = strtok_r(list, " ", &save_pointer); name;
         name = strtok_r(nullptr, " ", &save_pointer))
        add_argument(&a, test, name);

    void *function = dlsym(RTLD_DEFAULT, symbol);
    if (!function) {
        report_mismatch("dlsym cannot resolve %s", symbol);
        return -1;
    }
    if (!test->is_legacy)
        return CALL(int, function, a);
    if (a.result && a.result->type == CUDA_R_32I) {
        *(int *)operand_get_address(a.result) = CALL(int, function, a);
    } else {
        struct xmm_pair returned = CALL(struct xmm_pair, function, a);
        if (a.result)
            memcpy(operand_get_address(a.result), &returned, get_element_size(a.result->type));
    }
    return cublasGetError();
}

/* Allocates exactly the size that _bufferSize reports. */
static void allocate_workspace(const struct test_case *test)
{
    struct test_case query = *test;
    query.is_buffer_size_query = true;
    query.invalid_parameter = nullptr;
    expect_integer("_bufferSize status", call_function(&query), 0);
    size_t size =
        workspace.device_bytes + workspace.element_count * get_element_size(test->precision->input);
    EXPECT(cudaMalloc(&workspace.on_device, size), cudaSuccess);
    workspace.on_host = workspace.host_bytes ? malloc(workspace.host_bytes) : nullptr;
}

int test_case_call(struct test_case *test)
{
    if (!params) {
        cublasInit();
        cusolverDnCreateParams(&params);
        cusolverDnCreateSyevjInfo(&syevj_info);
        cusolverDnCreateGesvdjInfo(&gesvdj_info);
    }
    if (test->routine->buffer_size_parameters && !test->is_buffer_size_query)
        allocate_workspace(test);
    if (test->has_device_scalars)
        cublasSetPointerMode(blas_handle, CUBLAS_POINTER_MODE_DEVICE);
    int status = call_function(test);
    if (test->has_device_scalars)
        cublasSetPointerMode(blas_handle, CUBLAS_POINTER_MODE_HOST);
    cudaDeviceSynchronize();
    cudaFree(workspace.on_device);
    free(workspace.on_host);
    memset(&workspace, 0, sizeof workspace);
    return status;
}
