/* Matches the value of site= against symbolized frames, for both fault rules and --where. */
#pragma once

#include <glib.h>

#include "inject/site_pattern.h"

enum site_match {
    SITE_MISMATCH,
    SITE_MATCH,
    /* The call site matches the first location, but the frames end before the last one matches. */
    SITE_NEEDS_CALLERS,
};

/*
 * `frames` holds struct source_frame, innermost first. The first location of `pattern` must match a
 * frame of the call's own return address; each later location may match any frame further out.
 */
enum site_match site_match_source_frames(const char *pattern, const GArray *frames);
/* Symbolizes the return addresses of `stack`, only as far as `pattern` requires, and matches it. */
bool site_match_stack(const char *pattern, const struct site_frames *stack);
