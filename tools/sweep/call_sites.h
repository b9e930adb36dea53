/* Interns and symbolizes a sweep's call sites: one function, called from one chain of callers. */
#pragma once

#include <glib.h>

#include "trace/api/api.h"
#include "trace/ipc/sweep_profile.h"

/* One instance per function and chain of addresses, never freed. Its strings are interned. */
struct call_site {
    const struct api_function *function;
    const char *addresses;   /* in the syntax of site=; empty for JIT-compiled code */
    const char *key;         /* equal for the inlined or unrolled copies of one line */
    const char *location;    /* solve (solve.c:42) */
    const char *call_chain;  /* solve (solve.c:42) < main (main.c:7) */
    const char *stable_name; /* solve < main (solve.c), with no line numbers */
    GArray *frames;          /* of struct source_frame, the innermost first */
    bool has_hidden_callers; /* every recorded caller is in the C++ standard library */
};

const struct call_site *call_site_intern(const struct sweep_profile *profile,
                                         const struct site_profile *counters);
/* Orders by source file and line, starting with the outermost caller. */
int call_site_compare(const struct call_site *left, const struct call_site *right);
/* True if the function does arithmetic, and so can be the fallback for another that does. */
bool call_site_is_compute(const struct call_site *site);
