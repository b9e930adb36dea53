/* Lookups in the generated API table. */
#include "trace/api/api.h"

#include <stdlib.h>
#include <string.h>

static int compare_symbol_to_function(const void *symbol, const void *function)
{
    return strcmp(symbol, ((const struct api_function *)function)->name);
}

const struct api_function *api_find_function(const char *symbol)
{
    return bsearch(symbol, api_functions, API_FUNCTION_COUNT, sizeof *api_functions,
                   compare_symbol_to_function);
}

int api_find_field(const struct api_layout *layout, const char *names)
{
    while (*names) {
        size_t length = strcspn(names, " ");
        for (int i = 0; i < layout->field_count; i++)
            if (strncmp(layout->fields[i].name, names, length) == 0 &&
                layout->fields[i].name[length] == '\0')
                return i;
        names += length + strspn(names + length, " ");
    }
    return -1;
}

int api_find_pointee_field(const struct api_layout *layout, int argument_index)
{
    for (int i = layout->argument_count; i < layout->field_count; i++)
        if (api_field_is_pointee(&layout->fields[i]) &&
            layout->fields[i].source_index == argument_index)
            return i;
    return -1;
}

bool api_has_prefix(const char *symbol)
{
    return symbol[0] == 'c' && (strncmp(symbol, "cublas", strlen("cublas")) == 0 ||
                                strncmp(symbol, "cusolverDn", strlen("cusolverDn")) == 0);
}

static bool is_supported_version(const char *version)
{
    for (enum api_library library = 0; library < LIBRARY_COUNT; library++)
        for (unsigned release = 0; release < API_RELEASE_COUNT; release++)
            if (strcmp(version, api_sonames[library][release]) == 0)
                return true;
    return false;
}

const char *api_get_unsupported_reason(const char *symbol, const char *version)
{
    if (!version)
        return "it was linked without naming the library. Link it with -lcublas or -lcusolver";
    const struct api_function *function = api_find_function(symbol);
    if (is_supported_version(version))
        return function ? nullptr
                        : "this build of blastrace does not support that function. Rebuild "
                          "blastrace against that release of CUDA";
    /* For example libcublasMp, whose function names only share the prefix. */
    bool is_other_library =
        !function && !strstr(version, "blas.so") && !strstr(version, "solver.so");
    return is_other_library ? nullptr : "blastrace supports only the libraries of CUDA 12 and 13";
}

const char *api_get_label(enum api_enum_id enum_id, int64_t value)
{
    const struct api_enum *enumeration = &api_enums[enum_id];
    for (size_t i = 0; i < enumeration->label_count; i++)
        if (enumeration->labels[i].value == value)
            return enumeration->labels[i].name;
    return nullptr;
}

enum api_enum_id api_get_status_enum(const struct api_function *function)
{
    return function->library == LIBRARY_CUSOLVER ? API_ENUM_cusolverStatus_t
                                                 : API_ENUM_cublasStatus_t;
}

const char *api_get_short_label(enum api_enum_id enum_id, const char *label)
{
    const struct api_enum *enumeration = &api_enums[enum_id];
    size_t prefix_length = strlen(label);
    for (size_t i = 0; i < enumeration->label_count; i++) {
        const char *other_label = enumeration->labels[i].name;
        size_t common_length = 0;
        while (common_length < prefix_length && other_label[common_length] == label[common_length])
            common_length++;
        prefix_length = common_length;
    }
    while (prefix_length > 0 && label[prefix_length - 1] != '_')
        prefix_length--;
    return label + prefix_length;
}

const char *api_get_provider_name(const struct api_function *function)
{
    return function->library == LIBRARY_CUSOLVER ? "cusolver" : "cublas";
}
