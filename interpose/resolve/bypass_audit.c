/* Scans the imports of loaded objects for cuBLAS and cuSOLVER calls that cannot be traced. */
#include "interpose/resolve/bypass_audit.h"

#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#include "trace/api/api.h"
#include "trace/base/errno_guard.h"
#include "trace/base/string_prefix.h"
#include "trace/config/environment.h"
#include "trace/events/warnings.h"
#include "trace/ipc/message.h"
#include "trace/loader/imports.h"

_Atomic bool bypass_audit_is_enabled;
/* The load index at which each kind of scan resumes. */
static _Atomic size_t imports_checked_count;
static _Atomic size_t files_reported_count;
/* The load index of the first object from an unscanned RTLD_DEEPBIND dlopen, or SIZE_MAX. */
static _Atomic size_t first_deepbind_index = SIZE_MAX;

struct audit_scan {
    size_t object_count;
    struct loaded_object traced_library; /* the first one; zeroed if none is loaded */
    bool has_driver;
    struct loaded_object self;
    size_t first_index;
    size_t first_deepbind_index;
    const struct loaded_object *current_object;
};

static bool summarize_object(const struct loaded_object *object, void *context)
{
    struct audit_scan *scan = context;
    scan->object_count++;
    scan->has_driver |= starts_with(object->soname, "libcuda.so");
    if (loaded_object_is_traced_library(object) && !scan->traced_library.nvidia_soname)
        scan->traced_library = *object;
    if (loaded_object_is_self(object))
        scan->self = *object;
    return false;
}

static size_t count_objects(void)
{
    struct audit_scan scan = {};
    loaded_objects_search(summarize_object, &scan);
    return scan.object_count;
}

/* Calls that these libraries make to cuBLAS are not the program's calls. */
static bool is_cuda_toolkit_library(const struct loaded_object *object)
{
    static const char prefixes[][12] = {"libcublas", "libcusolver", "libcuda.so",  "libcudart",
                                        "libcudnn",  "libcufft",    "libcupti",    "libcurand",
                                        "libnccl",   "libnvidia-",  "libcusparse", "libnvrtc"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (starts_with(object->soname, prefixes[i]))
            return true;
    return false;
}

/*
 * Warns and returns true if the import reaches another instance of its library than the one that it
 * was linked to. An entry point knows only the symbol version, and so cannot tell them apart.
 */
static bool check_instance_mismatch(const struct loaded_object *object,
                                    const struct imported_symbol *import)
{
    struct loaded_object bound_library;
    if (!import->version || !loaded_objects_find_by_soname(import->version, &bound_library) ||
        strcmp(bound_library.soname, import->soname) == 0)
        return false;
    trace_warning_report("%s is linked to its own instance of %s, %s, but under blastrace it calls "
                         "%s, which was loaded first. Link all callers to the same file.",
                         loaded_object_get_name(object), import->version, import->soname,
                         bound_library.path);
    return true;
}

/* Warns and returns true if calls through `import` are untraced or reach the wrong instance. */
static bool check_import(const struct imported_symbol *import, void *context)
{
    const struct audit_scan *scan = context;
    const struct loaded_object *object = scan->current_object;
    if (!api_has_prefix(import->name) || !import->target)
        return false;
    bool is_lazy = loaded_object_contains_address(object, import->target);
    bool is_direct = !is_lazy && !loaded_object_contains_address(&scan->self, import->target);
    struct loaded_object owner;
    if (is_direct &&
        !(loaded_objects_find_by_address(import->target, &owner) &&
          loaded_object_is_traced_library(&owner) && owner.load_index > scan->self.load_index))
        return false; /* an unrelated function, a wrapper, or an earlier preload */
    if (is_lazy && !import->version && !api_find_function(import->name))
        return false;

    const char *unsupported_reason = api_get_unsupported_reason(import->name, import->version);
    if (!unsupported_reason && api_find_function(import->name) &&
        (is_direct || (is_lazy && object->load_index >= scan->first_deepbind_index)))
        unsupported_reason = "it was loaded with RTLD_DEEPBIND. Load it without that flag";
    if (!unsupported_reason)
        return check_instance_mismatch(object, import);
    trace_warning_report(API_UNTRACED_CALL_FORMAT, loaded_object_get_name(object), import->name,
                         import->version ? " in " : "", import->version ? import->version : "",
                         unsupported_reason);
    return true;
}

static bool check_imports(const struct loaded_object *object, void *context)
{
    struct audit_scan *scan = context;
    scan->current_object = object;
    if (object->load_index >= scan->first_index && !loaded_object_is_self(object) &&
        !loaded_object_is_traced_library(object))
        imports_search(object, check_import, scan);
    return false;
}

static bool is_dlsym_import(const struct imported_symbol *import, void *)
{
    return strcmp(import->name, "dlsym") == 0 || strcmp(import->name, "dlvsym") == 0;
}

/* With RTLD_DEEPBIND, an object binds to libc's dlsym instead of the hook. */
static bool check_deepbind_dlsym(const struct loaded_object *object, void *context)
{
    const struct audit_scan *scan = context;
    if (object->load_index >= scan->first_deepbind_index && !is_cuda_toolkit_library(object) &&
        imports_search(object, is_dlsym_import, nullptr) &&
        (loaded_object_contains_string(object, "cublas") ||
         loaded_object_contains_string(object, "cusolverDn")))
        trace_warning_report("%s was loaded with RTLD_DEEPBIND, so calls to functions that it "
                             "resolves with dlsym are not traced. Load it without that flag.",
                             object->path);
    return false;
}

/*
 * Sends the library's path to the command, which searches the file for a statically linked cuBLAS.
 */
static bool report_library_file(const struct loaded_object *object, void *context)
{
    const struct audit_scan *scan = context;
    char path[PATH_MAX];
    if (object->load_index >= scan->first_index && !loaded_object_is_self(object) &&
        !is_cuda_toolkit_library(object)) {
        loaded_object_get_absolute_path(object, path);
        if (path[0] == '/') /* the vDSO has no file */
            message_send_text(MESSAGE_GPU_LIBRARY, path);
    }
    return false;
}

void bypass_audit_scan_new_objects(void)
{
    PRESERVE_ERRNO();
    struct audit_scan scan = {.first_deepbind_index = first_deepbind_index};
    loaded_objects_search(summarize_object, &scan);
    if (scan.traced_library.nvidia_soname && scan.traced_library.load_index < scan.self.load_index)
        trace_warning_report("%s is preloaded ahead of blastrace, so calls that are linked to it "
                             "are not traced. Put it last in LD_PRELOAD.",
                             scan.traced_library.path);
    if (scan.traced_library.nvidia_soname) {
        size_t checked_count = atomic_exchange(&imports_checked_count, scan.object_count);
        scan.first_index = MIN(checked_count, scan.first_deepbind_index);
        loaded_objects_search(check_imports, &scan);
    }
    if (scan.first_deepbind_index < scan.object_count) {
        loaded_objects_search(check_deepbind_dlsym, &scan);
        first_deepbind_index = SIZE_MAX;
    }
    if (scan.has_driver && get_run_directory()) {
        scan.first_index = atomic_exchange(&files_reported_count, scan.object_count);
        loaded_objects_search(report_library_file, &scan);
    }
}

void bypass_audit_before_dlopen(bool has_deepbind)
{
    if (first_deepbind_index != SIZE_MAX)
        bypass_audit_scan_new_objects();
    first_deepbind_index = has_deepbind ? count_objects() : SIZE_MAX;
}

void bypass_audit_before_dlclose(void)
{
    if (bypass_audit_is_enabled)
        bypass_audit_scan_new_objects();
}

void bypass_audit_after_dlclose(void)
{
    size_t object_count = bypass_audit_is_enabled ? count_objects() : SIZE_MAX;
    if (object_count < imports_checked_count)
        imports_checked_count = object_count;
    if (object_count < files_reported_count)
        files_reported_count = object_count;
}

void bypass_audit_at_exit(void)
{
    if (!bypass_audit_is_enabled)
        return;
    imports_checked_count = 0;
    bypass_audit_scan_new_objects();
}
