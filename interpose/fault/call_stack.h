/* Captures the innermost frames of a call's stack, for site= and for the sweep profile. */
#pragma once

#include "inject/site_pattern.h"
#include "trace/api/call.h"

struct call_stack {
    uintptr_t return_addresses[MAX_SITE_FRAMES]; /* innermost first; 0 where unwinding stopped */
};

struct call_stack call_stack_capture(const struct call *call);
/* Stops at code outside any module, and at libc, which only starts programs and threads. */
void call_stack_resolve_frames(const struct call_stack *stack, struct site_frames *frames);
/* Whether the call matches `site`, the value of site= in that rule. Caches the result by stack. */
bool call_stack_matches_site(size_t rule_index, const char *site, const struct call *call);

static inline uint64_t call_stack_hash(const struct call_stack *stack, uint64_t seed)
{
    for (int i = 0; i < MAX_SITE_FRAMES; i++)
        seed = ((seed ^ seed >> 29) + stack->return_addresses[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return seed ^ seed >> 32;
}
