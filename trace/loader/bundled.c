/*
 * Opens bundled libraries by path. With a search path, a later dlopen of the same name by the
 * program would also find the bundled file.
 */
#include "trace/loader/bundled.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *bundled_dlopen(const char *directory, const char *soname, int flags)
{
    Dl_info self;
    char *self_path =
        dladdr((void *)bundled_dlopen, &self) ? realpath(self.dli_fname, nullptr) : nullptr;
    char *path = nullptr;
    if (self_path && asprintf(&path, "%.*s/%s/%s", (int)(strrchr(self_path, '/') - self_path),
                              self_path, directory, soname) < 0)
        path = nullptr;
    int is_bundled = path && access(path, R_OK) == 0;
    void *library = dlopen(soname, is_bundled ? flags | RTLD_NOLOAD : flags);
    if (!library && is_bundled)
        library = dlopen(path, flags);
    free(path);
    free(self_path);
    return library;
}
