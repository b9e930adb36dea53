/*
 * Reports a libcublas that is loaded with a libcublasLt from another installation. It compares
 * their file paths, because libcublas forwards its version queries to libcublasLt.
 */
#include <stdlib.h>
#include <string.h>

#include "tools/check/rules/rules.h"

enum blas_library { CUBLAS, CUBLAS_LT };

/* The cached result for one process. */
struct version_check {
    size_t checked_length; /* of process->library_files, which only grows */
    const char *message;   /* interned; nullptr if there is no mismatch */
};

/* Returns "13.1.0.3" in a toolkit and "13" in a Python package; nullptr for another library. */
static const char *get_file_version(const char *path, enum blas_library library)
{
    const char *file_name = strrchr(path, '/');
    const char *suffix = file_name ? strstr(file_name, ".so.") : nullptr;
    if (!suffix || !g_str_has_prefix(file_name, "/libcublas") ||
        g_str_has_prefix(file_name, "/libcublasLt") != (library == CUBLAS_LT))
        return nullptr;
    return suffix + strlen(".so.");
}

static bool are_from_same_installation(const char *blas_path, const char *lt_path)
{
    const char *blas_version = get_file_version(blas_path, CUBLAS);
    const char *lt_version = get_file_version(lt_path, CUBLAS_LT);
    if (strchr(blas_version, '.') && strchr(lt_version, '.'))
        return strcmp(blas_version, lt_version) == 0;
    g_autofree char *blas_directory = g_path_get_dirname(blas_path);
    g_autofree char *lt_directory = g_path_get_dirname(lt_path);
    return strcmp(blas_directory, lt_directory) == 0;
}

/* Returns nullptr if paths has the matching libcublasLt, or none with the same major version. */
static const char *find_mismatched_lt(const char *blas_path, char **paths)
{
    long major_version = strtol(get_file_version(blas_path, CUBLAS), nullptr, 10);
    const char *mismatched_path = nullptr;
    for (; *paths; paths++) {
        const char *lt_version = get_file_version(*paths, CUBLAS_LT);
        if (!lt_version || strtol(lt_version, nullptr, 10) != major_version)
            continue;
        if (are_from_same_installation(blas_path, *paths))
            return nullptr;
        mismatched_path = *paths;
    }
    return mismatched_path;
}

/* library_files is a list of paths, separated by semicolons. */
static const char *describe_mismatch(const char *library_files)
{
    g_auto(GStrv) paths = g_strsplit(library_files, ";", -1);
    for (char **path = paths; *path; path++) {
        const char *lt_path =
            get_file_version(*path, CUBLAS) ? find_mismatched_lt(*path, paths) : nullptr;
        if (!lt_path)
            continue;
        g_autofree char *message =
            g_strdup_printf("%s is loaded with %s, which is from another installation. Mismatched "
                            "versions of the two can fail unpredictably.",
                            *path, lt_path);
        return g_intern_string(message);
    }
    return nullptr;
}

const char *version_mismatch_get_message(struct rule_context *context,
                                         const struct traced_process *process)
{
    struct version_check *check = bounded_map_find_or_add(
        rule_context_get_map(context, RULE_MAP_LIBRARY_VERSIONS, sizeof *check), process, 0);
    const char *library_files = process->library_files ? process->library_files : "";
    if (!check->message && strlen(library_files) != check->checked_length)
        *check = (struct version_check){strlen(library_files), describe_mismatch(library_files)};
    return check->message;
}

void version_mismatch_check_call(struct rule_context *context, const struct traced_call *traced)
{
    if (!api_initializes_cuda(traced->call.function) || traced->call.status != 0)
        return;
    const char *message = version_mismatch_get_message(context, traced->process);
    if (message)
        finding_set_add(context->findings, traced,
                        DIAGNOSTIC("version_mismatch", SEVERITY_WARNING, VERSION_MISMATCH_REMEDY,
                                   .variant = (uintptr_t)message),
                        "%s", message);
}
