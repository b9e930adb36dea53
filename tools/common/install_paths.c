/* Locates installed files relative to the running executable. */
#include "tools/common/install_paths.h"

#include "trace/loader/bundled.h"

char *install_get_library_path(const char *relative_path)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *path = g_build_filename("../../lib", relative_path, nullptr);
    return g_canonicalize_filename(path, executable);
}

char *install_find_bundled_file(const char *name)
{
    g_autofree char *directory = install_get_library_path(BUNDLED_DIRECTORY);
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : nullptr;
}
