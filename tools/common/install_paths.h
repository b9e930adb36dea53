/* Locates installed files relative to the running executable. Free each result with g_free(). */
#pragma once

#include <glib.h>

/* Returns the absolute path of an installed file, given its path under lib/. */
char *install_get_library_path(const char *relative_path);
/* Returns the path of a file that the portable archive bundles, or nullptr if it is not there. */
char *install_find_bundled_file(const char *name);
