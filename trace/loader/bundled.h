/*
 * Loads the LTTng, Babeltrace and OpenBLAS that tools/package/bundle adds to the portable archive.
 */
#pragma once

/* Relative to the directory of libblastrace.so. */
#define BUNDLED_DIRECTORY "blastrace/bundled"

/*
 * Like dlopen. Prefers an instance of `soname` that is already loaded, then the bundled file, then
 * the system's. `directory` is relative to the object that this code is linked into.
 */
void *bundled_dlopen(const char *directory, const char *soname, int flags);
