/* Selects a CUDA release, and resolves functions in its libraries. */
#include "tools/replay/worker/libraries.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"

static const char *const runtime_sonames[API_RELEASE_COUNT] = {"libcudart.so.12",
                                                               "libcudart.so.13"};
static int release_index;
static void *runtime_handle;
static void *library_handles[LIBRARY_COUNT];

static void *open_library(const char *soname)
{
    const char *toolkit_directories[] = {g_getenv("CUDA_HOME"), g_getenv("CUDA_PATH"),
                                         "/usr/local/cuda"};
    void *handle = dlopen(soname, RTLD_LAZY);
    for (size_t i = 0; !handle && i < G_N_ELEMENTS(toolkit_directories); i++) {
        if (!toolkit_directories[i] || !g_path_is_absolute(toolkit_directories[i]))
            continue;
        g_autofree char *path = g_build_filename(toolkit_directories[i], "lib64", soname, nullptr);
        handle = dlopen(path, RTLD_LAZY);
    }
    return handle;
}

/* Returns the index of the traced release, unless another is earlier on LD_LIBRARY_PATH. */
static int get_preferred_release(const char *traced_versions)
{
    int traced_release =
        strstr(traced_versions, "cublas=12.") || strstr(traced_versions, "cublasLt=12.") ? 0 : 1;
    g_auto(GStrv) directories = g_strsplit(g_getenv("LD_LIBRARY_PATH") ?: "", ":", -1);
    for (char **directory = directories; *directory; directory++)
        for (int i = 0; i < API_RELEASE_COUNT; i++) {
            int candidate = (traced_release + i) % API_RELEASE_COUNT;
            g_autofree char *path =
                g_build_filename(*directory, api_sonames[LIBRARY_CUBLAS][candidate], nullptr);
            if (g_file_test(path, G_FILE_TEST_EXISTS))
                return candidate;
        }
    return traced_release;
}

bool libraries_load(const char *traced_versions)
{
    int preferred = get_preferred_release(traced_versions);
    for (int i = 0; i < API_RELEASE_COUNT && !library_handles[LIBRARY_CUBLAS]; i++) {
        release_index = (preferred + i) % API_RELEASE_COUNT;
        library_handles[LIBRARY_CUBLAS] = open_library(api_sonames[LIBRARY_CUBLAS][release_index]);
    }
    runtime_handle =
        library_handles[LIBRARY_CUBLAS] ? open_library(runtime_sonames[release_index]) : nullptr;
    return runtime_handle ||
           log_error("cannot load %s. Add its directory to LD_LIBRARY_PATH (for Python wheels, "
                     "each site-packages/nvidia/*/lib), or use `blastrace replay --standin`.",
                     library_handles[LIBRARY_CUBLAS] ? runtime_sonames[release_index]
                                                     : api_sonames[LIBRARY_CUBLAS][preferred]);
}

void *libraries_find_function(const struct api_function *function)
{
    static void *addresses[API_FUNCTION_COUNT];
    void **library = &library_handles[function->library];
    if (!*library)
        *library = open_library(api_sonames[function->library][release_index]);
    if (*library && !addresses[function->id])
        addresses[function->id] = dlsym(*library, function->name);
    return addresses[function->id];
}

void *libraries_require_symbol(const char *name)
{
    const struct api_function *function = api_find_function(name);
    void *address = function ? libraries_find_function(function) : dlsym(runtime_handle, name);
    if (!address) {
        log_message("symbol %s is not in the loaded CUDA libraries.", name);
        exit(EXIT_NOT_FOUND);
    }
    return address;
}
