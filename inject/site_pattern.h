/*
 * Parses the value of site=, and matches the parts of it that need no debug information. A pattern
 * is a list of locations separated by '<', each a caller of the one before it. The traced process
 * and the command both use this file, which allocates no memory.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "trace/ipc/site_query.h"

/* One element of a pattern, without surrounding spaces. `text` is not NUL-terminated. */
struct site_location {
    const char *text;
    size_t length;
};

/*
 * Returns the location at `*cursor` and advances the cursor, to nullptr after the last location.
 * A '<' that has a matching '>' opens C++ template arguments and separates nothing.
 */
struct site_location site_pattern_next_location(const char **cursor);
/* Whether `pattern` is a shared library's name, or has only MODULE+0xOFFSET locations. */
bool site_pattern_is_module_only(const char *pattern);
/* Matches a module-only `pattern` against consecutive frames, starting at the call itself. */
bool site_pattern_matches_modules(const char *pattern, const struct site_frames *frames);

/* Whether `location` equals `text` or matches it as a glob, ignoring case. */
bool site_location_matches_text(struct site_location location, const char *text);
/*
 * Whether the components of `location` match the last components of `path`, or all of them if
 * `location` is absolute. "." and ".." are resolved lexically, and leading ones are ignored.
 */
bool site_location_matches_path(struct site_location location, const char *path);
/* Whether `location` is MODULE or MODULE+0xOFFSET for the file `path`. */
bool site_location_matches_module(struct site_location location, const char *path, uint64_t offset);
