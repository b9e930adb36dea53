/* Tests the operand table, and the sizes and operation counts that follow from it. */
#include <cublasLt.h>
#include <glib.h>

#include "tests/support/call_builder.h"
#include "tests/support/cmocka_support.h"
#include "trace/api/operands.h"

static void assert_operand(const struct call_operand *operand, enum operand_access access,
                           uint64_t address, int64_t rows, int64_t columns, uint64_t extent_bytes)
{
    assert_int_equal(operand->access, access);
    assert_int_equal(operand->address, address);
    assert_int_equal(operand->rows, rows);
    assert_int_equal(operand->columns, columns);
    assert_int_equal(operand_get_extent_bytes(operand), extent_bytes);
}

TEST(transposed_matrix_has_rows_and_columns_swapped)
{
    struct call_operand operands[MAX_OPERANDS];
    struct call modern =
        build_call("cublasZgemm_v2", "transa=1 m=3 n=5 k=7 A=100 lda=8 B=200 ldb=7 C=300 ldc=4");
    struct call legacy = build_call(
        "cublasZgemm",
        "transa=116 transb=110 m=3 n=5 k=7 A=100 lda=8 B=200 ldb=7 C=300 ldc=4 beta_imag=1");
    for (const struct call *call = &modern; call; call = call == &modern ? &legacy : nullptr) {
        assert_int_equal(call_get_operands(call, operands), 3);
        assert_operand(&operands[0], ACCESS_INOUT, 300, 3, 5, (4 * 4 + 3) * UINT64_C(16));
        assert_operand(&operands[1], ACCESS_IN, 100, 7, 3, (2 * 8 + 7) * UINT64_C(16));
        assert_operand(&operands[2], ACCESS_IN, 200, 7, 5, 35 * UINT64_C(16));
        assert_int_equal(call_count_flops(call), 8 * 3 * 5 * 7);
        assert_int_equal(call_count_bytes(call), (2 * 15 + 21 + 35) * 16);
    }
}

TEST(operand_scaled_by_zero_beta_is_not_read)
{
    struct call_operand operands[MAX_OPERANDS];
    struct call gemm = build_call("cublasSgemm_v2", "m=1 n=1 k=1 beta_value=0");
    call_get_operands(&gemm, operands);
    assert_int_equal(operands[0].access, ACCESS_OUT);
    struct call sum = build_call("cublasSgeam", "m=1 n=1 A=100 B=200 beta_value=0");
    assert_int_equal(call_get_operands(&sum, operands), 2);
    assert_int_equal(operands[1].address, 100);
}

TEST(extent_covers_increments_strides_and_pointer_arrays)
{
    struct call_operand operands[MAX_OPERANDS];
    struct call axpy = build_call("cublasDaxpy_v2", "n=4 x=100 incx=-3 y=200 incy=1");
    call_get_operands(&axpy, operands);
    assert_operand(&operands[1], ACCESS_IN, 100, 1, 4, 10 * sizeof(double));
    struct call strided =
        build_call("cublasHgemmStridedBatched", "m=2 n=2 k=2 C=300 ldc=2 strideC=10 batchCount=3");
    call_get_operands(&strided, operands);
    assert_operand(&operands[0], ACCESS_INOUT, 300, 2, 2, 24 * sizeof(uint16_t));
    assert_int_equal(call_count_flops(&strided), 3 * 16);
    struct call pointer_array =
        build_call("cusolverDnCpotrfBatched", "n=9 Aarray=100 lda=9 batchSize=5");
    call_get_operands(&pointer_array, operands);
    assert_operand(&operands[0], ACCESS_INOUT, 100, 9, 9, 5 * sizeof(void *));
    assert_true(operands[0].element.is_complex && operands[0].element.format == FLOAT_FORMAT_F32);
    struct call copy =
        build_call("cublasSetVector", "n=3 elemSize=12 x=100 incx=1 devicePtr=200 incy=2");
    call_get_operands(&copy, operands);
    assert_operand(&operands[0], ACCESS_OUT, 200, 1, 3, 60);
}

TEST(row_major_layout_is_transposed)
{
    struct call_operand operands[MAX_OPERANDS];
    g_autofree char *text =
        g_strdup_printf("D=100 Drows=3 Dcols=5 ldd=6 Dorder=%d Dtype=%d batchCount=1",
                        CUBLASLT_ORDER_ROW, CUDA_R_16BF);
    struct call call = build_call("cublasLtMatmul", text);
    assert_int_equal(call_get_operands(&call, operands), 1);
    assert_operand(&operands[0], ACCESS_OUT, 100, 5, 3, 17 * sizeof(uint16_t));
    assert_int_equal(operands[0].element.format, FLOAT_FORMAT_BF16);
}

TEST(call_with_negative_size_has_no_operands)
{
    struct call call = build_call("cusolverDnSpotrf", "n=-1");
    assert_int_equal(call_get_operands(&call, (struct call_operand[MAX_OPERANDS]){}), 0);
    assert_int_equal(call_count_flops(&call), 0);
}

static const char *get_field_name(const struct api_function *function, int index)
{
    return index < 0 ? "(none)" : function->layout->fields[index].name;
}

TEST(workspaces_are_bound_to_their_parameters)
{
    static const struct {
        const char *function_name;
        enum workspace_location location;
        const char *address_name, *size_name;
    } cases[] = {
        {"cusolverDnSgeqrf", WORKSPACE_ON_DEVICE, "Workspace", "Lwork"},
        {"cusolverDnSgeqrf", WORKSPACE_ON_HOST, "(none)", "(none)"},
        {"cusolverDnSgetrf", WORKSPACE_ON_DEVICE, "Workspace", "(none)"},
        {"cusolverDnXgetrf", WORKSPACE_ON_HOST, "bufferOnHost", "workspaceInBytesOnHost"},
        {"cublasCreate_v2", WORKSPACE_ON_DEVICE, "(none)", "(none)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct api_function *function = api_find_function(cases[i].function_name);
        struct api_workspace workspace = api_get_routine(function)->workspaces[cases[i].location];
        assert_string_equal(get_field_name(function, workspace.address_index),
                            cases[i].address_name);
        assert_string_equal(get_field_name(function, workspace.size_index), cases[i].size_name);
    }
}

TEST(field_lookup_is_case_sensitive_and_takes_the_first_alternative)
{
    const struct api_function *gemm = api_find_function("cublasSgemm_v2");
    assert_string_equal(get_field_name(gemm, api_find_field(gemm->layout, "ld ldc lda")), "ldc");
    assert_int_equal(api_find_field(gemm->layout, "M"), -1);
    assert_int_equal(api_find_field(gemm->layout, ""), -1);
}

TEST(every_operand_has_a_type_and_every_matrix_a_leading_dimension)
{
    for (const struct api_function *function = api_functions;
         function < api_functions + API_FUNCTION_COUNT; function++) {
        const struct api_routine *routine = api_get_routine(function);
        bool needs_no_row = strstr(function->name, "Grouped") ||
                            strcasestr(function->name, "rotg") ||
                            strcasestr(function->name, "rotmg");
        bool has_untyped_operands =
            strstr(function->name, "Uint8") || strstr(function->name, "IRSX");
        if (api_uses_gpu(function) && !needs_no_row && routine->operand_count == 0)
            fail_msg("%s has no row in operands.txt", function->name);
        for (const struct api_operand *operand = routine->operands;
             operand < routine->operands + routine->operand_count; operand++)
            if ((operand->ld_index < 0 && !operand->is_vector) ||
                (operand->type_index < 0 && operand->fixed_type < 0 &&
                 operand->element_size_index < 0 && !has_untyped_operands))
                fail_msg("%s: operand %s has no type or no leading dimension", function->name,
                         function->layout->fields[operand->address_index].name);
    }
}

RUN_TESTS(cmocka_unit_test(transposed_matrix_has_rows_and_columns_swapped),
          cmocka_unit_test(operand_scaled_by_zero_beta_is_not_read),
          cmocka_unit_test(extent_covers_increments_strides_and_pointer_arrays),
          cmocka_unit_test(row_major_layout_is_transposed),
          cmocka_unit_test(call_with_negative_size_has_no_operands),
          cmocka_unit_test(workspaces_are_bound_to_their_parameters),
          cmocka_unit_test(field_lookup_is_case_sensitive_and_takes_the_first_alternative),
          cmocka_unit_test(every_operand_has_a_type_and_every_matrix_a_leading_dimension))
