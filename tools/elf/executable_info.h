/* Determines from an executable's or library's file whether its calls can be traced. */
#pragma once

#include <glib.h>

struct executable_info {
    bool is_elf;
    bool is_dynamic;
    bool gains_privileges; /* setuid, setgid or capabilities: the loader ignores LD_PRELOAD */
    bool has_static_cublas;
    bool links_cublas;
    /* False only if it cannot call cuBLAS, load a library or start a program. */
    bool may_call_cublas;
    char *unsupported_import_warning; /* names an import that cannot be traced; may be nullptr */
    char *interpreter;                /* nullptr unless the file is a script */
};

/* Searches PATH if `name` has no slash. Returns false if there is no such regular file. */
bool executable_info_read(const char *name, struct executable_info *info);
void executable_info_clear(struct executable_info *info);
/* Returns the reason why calls would not be traced, or nullptr. Free it with g_free(). */
char *executable_info_get_warning(const char *name, const struct executable_info *info,
                                  bool inherits_environment);
