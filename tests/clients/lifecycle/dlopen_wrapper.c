/*
 * Another tool's preload, which hooks dlopen and locates its own file with dladdr, as ncu's does.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

void *dlopen(const char *file, int mode)
{
    typeof(dlopen) *real = dlsym(RTLD_NEXT, "dlopen");
    return real(file, mode);
}

__attribute__((constructor)) static void print_own_file_name(void)
{
    Dl_info info;
    if (dladdr(dlopen, &info))
        puts(strrchr(info.dli_fname, '/') + 1);
}
