/*
 * Generates a routine's cases: each combination of options, each size 0, and each argument invalid.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/clients/conformance/operands.h"

enum { MAX_PARAMETERS = 28, VARIANT_COUNT = 4, INVALID_ENUM_VALUE = 99, MAX_TEXT_SIZE = 120 };

struct parameter_list {
    char text[200];
    char *items[MAX_PARAMETERS];
    int count;
};

static const struct precision precisions[] = {
    {'S', CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 2e-5},
    {'D', CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, 1e-13},
    {'C', CUDA_C_32F, CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F, 2e-5},
    {'Z', CUDA_C_64F, CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F, 1e-13},
    {'H', CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F, 2e-3},
    {'h', CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 1e-3},
    {'s', CUDA_R_16F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 2e-5},
    {'b', CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F, 8e-3},
    {'t', CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 2e-5},
};

static void split_parameters(struct parameter_list *names, const struct test_case *test)
{
    char *save_pointer = nullptr;
    snprintf(names->text, sizeof names->text, "%s",
             test->is_buffer_size_query ? test->routine->buffer_size_parameters
                                        : test->routine->parameters);
    names->count = 0;
    for (char *name = strtok_r(names->text, " ", &save_pointer); name;
         name = strtok_r(nullptr, " ", &save_pointer))
        names->items[names->count++] = name;
}

static int parse_next_field(char **text, int default_value)
{
    return **text == ':' ? (int)strtol(*text + 1, text, 10) : default_value;
}

/* Applies the routine's override for description, if any. Returns false if the case is skipped. */
static bool apply_override(const struct test_case *test, const char *description,
                           struct call_result *expected)
{
    char key[MAX_TEXT_SIZE];
    char list[4 * MAX_TEXT_SIZE];
    const char *overrides = test->is_buffer_size_query ? test->routine->buffer_size_overrides
                                                       : test->routine->overrides;
    snprintf(key, sizeof key, " %s:", description);
    snprintf(list, sizeof list, " %s", overrides ? overrides : "");
    char *found = strstr(list, key);
    if (!found)
        return true;
    char *text = found + strlen(key);
    if (*text == '-')
        return false;
    expected->status = (int)strtol(text, &text, 10);
    expected->info = parse_next_field(&text, expected->status ? INFO_SENTINEL : 0);
    expected->other_info =
        parse_next_field(&text, expected->status ? INFO_SENTINEL : expected->info);
    return true;
}

static void for_each_batch_index(struct test_case *test, void (*callback)(const struct test_case *))
{
    /* Index 0 is visited even if batch_count is 0, so that the operands exist. */
    for (test->batch_index = 0; test->batch_index == 0 || test->batch_index < test->batch_count;
         test->batch_index++)
        callback(test);
    test->batch_index = 0;
}

static int read_info(void)
{
    const char *name = operand_find("arg_status") ? "arg_status" : "info";
    return operand_find(name) ? (int)creal(read_output(name).at[0][0]) : 0;
}

/* A call that computes nothing may write only to its info or result argument. */
static void verify_info_only(const struct test_case *test)
{
    if (operand_find("arg_status") ? test->batch_index == 0
                                   : test->is_solver && operand_find("info"))
        expect_integer(test->batch_index ? "info at batch index > 0" : "info", read_info(),
                       get_expected_info(test));
    if (operand_find("result"))
        read_output("result");
}

static bool is_workspace_size(const char *name)
{
    return strcmp(name, "lwork") == 0 || strcmp(name, "bytes") == 0;
}

static bool computes_despite_invalid(struct test_case *test, const char *parameter)
{
    return is_workspace_size(parameter) ||
           (has_flag(test, ALLOWS_ZERO_INC) && !find_size_field(test, parameter));
}

static void verify_case(struct test_case *test)
{
    bool succeeds = test->expected.status == 0;
    bool computes_result =
        succeeds && test->batch_count > 0 &&
        (!test->invalid_parameter || computes_despite_invalid(test, test->invalid_parameter));
    if (!test->is_buffer_size_query)
        for_each_batch_index(test,
                             computes_result ? test->routine->equation->verify : verify_info_only);
    /* A call that succeeds with info < 0 may still have written to its operands. */
    if (!succeeds || test->expected.info >= 0)
        operands_check_stray_writes();
}

static void run_test_case(struct test_case test, const char *description,
                          struct call_result expected)
{
    char function[MAX_TEXT_SIZE];
    snprintf(function, sizeof function, "%s%s", test.symbol,
             test.is_buffer_size_query ? "_bufferSize" : "");
    test.expected = expected;
    if (!apply_override(&test, description, &test.expected) ||
        !case_begin(test.routine->parameters, function, description))
        return;
    operands_reset(&test);
    for_each_batch_index(&test, test.routine->equation->prepare);
    if (test.invalid_parameter && strncmp(test.invalid_parameter, "ld", 2) == 0)
        test.invalid_value = operand_find(test.invalid_parameter + 2)->min_ld - 1;
    operands_upload();
    int status = test_case_call(&test);
    operands_download();
    if (status == test.expected.status)
        verify_case(&test);
    else
        report_mismatch("status is %d, expected %d (info is %d)", status, test.expected.status,
                        read_info());
    case_end(false);
}

static struct test_case make_variant(struct test_case test, int variant)
{
    static const int strides[VARIANT_COUNT][2] = {{1, 1}, {2, 3}, {-2, 1}, {1, -3}};
    test.variant = variant;
    test.incx = strides[variant % VARIANT_COUNT][0];
    test.incy = strides[variant % VARIANT_COUNT][1];
    test.has_device_scalars = !test.is_legacy && !test.is_solver && variant % 3 == 1;
    if (variant / 2 % 2 && !has_flag(&test, TALL)) {
        test.m = 3;
        test.n = 5;
        test.k = 2;
    }
    return test;
}

/*
 * Sets the options to one combination, and writes its letters. Returns the number of combinations.
 */
static int select_options(struct test_case *test, const struct parameter_list *names,
                          int combination_index, char *letters)
{
    int combination_count = 1;
    for (int i = 0; i < names->count; i++) {
        const struct option *option = find_option(names->items[i]);
        if (!option)
            continue;
        int count = (int)strlen(option->valid_letters);
        *letters = option->valid_letters[combination_index / combination_count % count];
        *(int *)((char *)test + option->offset) = (unsigned char)*letters++;
        combination_count *= count;
    }
    *letters = '\0';
    return combination_count;
}

static void run_valid_cases(struct test_case base, const struct parameter_list *names)
{
    char letters[MAX_PARAMETERS];
    char description[MAX_TEXT_SIZE];
    int combination_count = select_options(&base, names, 0, letters);
    int variant_count = combination_count > VARIANT_COUNT ? 2 : VARIANT_COUNT;
    for (int i = 0; i < combination_count * variant_count; i++) {
        struct test_case test =
            make_variant(base, i + (variant_count == 2 ? i / 6 * 2 : i / VARIANT_COUNT));
        select_options(&test, names, i / variant_count, letters);
        snprintf(description, sizeof description, "%s m=%d n=%d incx=%d incy=%d%s", letters, test.m,
                 test.n, test.incx, test.incy, test.has_device_scalars ? " device scalars" : "");
        run_test_case(test, description, (struct call_result){});
    }
    struct test_case special = base;
    special.has_zero_beta = true;
    if (strstr(base.routine->parameters, "beta"))
        run_test_case(special, "beta=0", (struct call_result){});
    special = base;
    special.is_singular = true;
    if (has_flag(&base, REPORTS_SINGULAR))
        run_test_case(special, "singular",
                      (struct call_result){0, SINGULAR_COLUMN, SINGULAR_COLUMN});
}

static void run_size_case(struct test_case test, const char *name, int size)
{
    char description[MAX_TEXT_SIZE];
    snprintf(description, sizeof description, "%s=%d", name, size);
    *find_size_field(&test, name) = size;
    test.n = has_flag(&test, TALL) ? min_int(test.m, test.n) : test.n;
    test.k = test.is_solver ? min_int(test.k, min_int(test.m, test.n)) : test.k;
    bool has_no_info = test.batch_count == 0 && !strstr(test.routine->parameters, "arg_status");
    run_test_case(test, description, (struct call_result){.info = has_no_info ? INFO_SENTINEL : 0});
}

static void run_invalid_case(struct test_case test, const char *name, const char *suffix,
                             long value, int position)
{
    char description[MAX_TEXT_SIZE];
    snprintf(description, sizeof description, "%s%s", name + (*name == '&' || *name == '>'),
             suffix);
    test.invalid_parameter = name;
    test.invalid_value = value;
    int invalid_status =
        test.is_solver ? CUSOLVER_STATUS_INVALID_VALUE : CUBLAS_STATUS_INVALID_VALUE;
    struct call_result expected = {invalid_status, -position, INFO_SENTINEL};
    if (position == 0)
        expected =
            (struct call_result){CUBLAS_STATUS_NOT_INITIALIZED, INFO_SENTINEL, INFO_SENTINEL};
    else if (test.is_buffer_size_query || is_workspace_size(name)) /* rarely validated */
        expected = (struct call_result){};
    run_test_case(test, description, expected);
}

static void run_parameter_cases(struct test_case test, const char *name, int position)
{
    if (find_size_field(&test, name))
        run_size_case(test, name, 0);
    if (find_size_field(&test, name) && has_flag(&test, LEVEL1))
        run_size_case(test, name, -1);
    else if (find_size_field(&test, name) ||
             (strcmp(name, "lwork") == 0 && !test.is_buffer_size_query))
        run_invalid_case(test, name, "<0", -1, position);
    else if (find_option(name))
        run_invalid_case(test, name, "=invalid", test.is_legacy ? '?' : INVALID_ENUM_VALUE,
                         position);
    else if (strncmp(name, "ld", 2) == 0)
        run_invalid_case(test, name, "=too_small", 0, position);
    else if ((strncmp(name, "inc", 3) == 0 && !has_flag(&test, LEVEL1)) ||
             (strcmp(name, "bytes") == 0 && !test.is_buffer_size_query))
        run_invalid_case(test, name, "=0", 0, position);
    else if ((*name == '&' || *name == '>') && !test.is_legacy && !has_flag(&test, NO_NULL_CHECK))
        run_invalid_case(test, name, "=null", 0, position);
}

static void run_function_cases(struct test_case test)
{
    struct parameter_list names;
    char letters[MAX_PARAMETERS];
    split_parameters(&names, &test);
    select_options(&test, &names, 0, letters);
    if (!test.is_buffer_size_query)
        run_valid_cases(test, &names);
    if (!test.is_legacy)
        run_invalid_case(test, "handle", "=null", 0, 0);
    /* devInfo numbers the parameters as LAPACK does, without params and the data types. */
    for (int i = 0, position = 0; i < names.count; i++) {
        position +=
            strcmp(names.items[i], "params") != 0 && strncmp(names.items[i], "type", 4) != 0;
        run_parameter_cases(test, names.items[i], position);
    }
}

static void run_symbol_cases(struct test_case test, const char *suffix)
{
    char symbol[MAX_TEXT_SIZE];
    snprintf(symbol, sizeof symbol, "%s%s%s", test.is_solver ? "cusolverDn" : "cublas",
             test.routine->name, suffix);
    for (char *c = symbol; *c; c++)
        if (*c == '?' || *c == '#')
            *c = (char)(*c == '?' ? test.precision->letter : tolower(test.precision->letter));
    test.symbol = symbol;
    test.is_64_bit = strstr(suffix, "_64") || has_flag(&test, API_GENERIC);
    run_function_cases(test);
    test.is_buffer_size_query = true;
    if (test.routine->buffer_size_parameters)
        run_function_cases(test);
}

static void run_precision_cases(struct test_case test)
{
    if (has_flag(&test, API_V2)) {
        run_symbol_cases(test, "_v2");
        run_symbol_cases(test, "_v2_64");
    }
    if (has_flag(&test, API_64 | API_PLAIN | API_GENERIC))
        run_symbol_cases(test, "");
    if (has_flag(&test, API_64))
        run_symbol_cases(test, "_64");
    test.is_legacy = true;
    if (has_flag(&test, API_LEGACY))
        run_symbol_cases(test, "");
}

void run_routine_cases(const struct routine *routines, size_t count, bool is_solver)
{
    struct test_case test = {.is_solver = is_solver, .m = 5, .n = 4, .k = 3, .kl = 1, .ku = 2};
    test.incx = test.incy = 1;
    test.trans = test.transb = test.diag = test.econ = 'N';
    test.uplo = test.side = 'L';
    for (test.routine = routines; test.routine < routines + count; test.routine++) {
        test.batch_count = strstr(test.routine->parameters, "batch") ? BATCH_COUNT : 1;
        test.nrhs = strcmp(test.routine->name, "?potrsBatched") == 0 ? 1 : 2;
        for (test.precision = precisions; test.precision < precisions + ARRAY_LENGTH(precisions);
             test.precision++)
            if (strchr(test.routine->precisions, test.precision->letter))
                run_precision_cases(test);
    }
}
