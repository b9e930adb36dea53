/* Finds libcupti and resolves its functions. */
#include "trace/gpu/cupti_loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "trace/api/api.h"
#include "trace/loader/loaded_objects.h"

struct cupti_functions cupti;

static const char sonames[API_RELEASE_COUNT][16] = {"libcupti.so.12", "libcupti.so.13"};

/* CUPTI's directory relative to cuBLAS's: most installations, CUDA 12 wheels, CUDA Toolkits. */
static const char relative_directories[][32] = {
    ".", "../../cuda_cupti/lib", "../extras/CUPTI/lib64", "../../../extras/CUPTI/lib64"};

static void *open_relative_to(const struct loaded_object *library, const char *soname)
{
    char directory[PATH_MAX];
    loaded_object_get_absolute_path(library, directory);
    char *slash = strrchr(directory, '/');
    void *handle = nullptr;
    for (size_t i = 0;
         slash && !handle && i < sizeof relative_directories / sizeof *relative_directories; i++) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "%.*s/%s/%s", (int)(slash - directory), directory,
                 relative_directories[i], soname);
        handle = dlopen(path, RTLD_LAZY);
    }
    return handle;
}

static void *open_cupti(void)
{
    /*
     * Reuse a loaded instance: two instances in one process cannot detect each other's subscriber.
     */
    struct loaded_object object;
    for (int release = API_RELEASE_COUNT - 1; release >= 0; release--)
        if (loaded_objects_find_by_soname(sonames[release], &object))
            return dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
    void *handle = nullptr;
    for (int release = API_RELEASE_COUNT - 1; release >= 0 && !handle; release--) {
        if (!loaded_objects_find_by_soname(api_sonames[LIBRARY_CUBLASLT][release], &object) &&
            !loaded_objects_find_by_soname(api_sonames[LIBRARY_CUBLAS][release], &object))
            continue;
        handle = open_relative_to(&object, sonames[release]);
        handle = handle ? handle : dlopen(sonames[release], RTLD_LAZY);
    }
    return handle;
}

bool cupti_load(void)
{
    void *library = open_cupti();
    bool is_complete = library;
#define RESOLVE(name) is_complete = is_complete && (cupti.name = dlsym(library, #name));
    CUPTI_FUNCTIONS(RESOLVE)
#undef RESOLVE
    return is_complete;
}

bool cupti_has_external_tool(void)
{
    /*
     * nsys sets the first. ncu and compute-sanitizer set the others for their injected libraries.
     */
    static const char variables[][40] = {"CUDA_INJECTION64_PATH", "NV_NSIGHT_INJECTION_PORT_BASE",
                                         "NV_SANITIZER_INJECTION_PORT_BASE"};
    bool is_found = false;
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i]);
        is_found |= value && *value && strcmp(value, "none") != 0;
    }
    return is_found;
}
