/* Demangles C++ symbols into short names, and matches globs against those names. */
#pragma once

/* Omits the return type and the parameters, which can be very long. Free it with g_free(). */
char *cpp_name_demangle(const char *symbol);
/*
 * Whether `glob` matches a result of cpp_name_demangle(), ignoring case. Scopes and template
 * arguments are optional, and a lambda also matches the name of its enclosing function.
 */
bool cpp_name_matches(const char *glob, const char *name);
