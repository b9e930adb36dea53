/* Releases CUPTI before another profiler first uses it. CUPTI has no notification for that. */
#pragma once

#include <stdint.h>

/* For the dlsym hook. Treats a lookup of one of CUPTI_EXCLUSIVE_FUNCTIONS as a call to it. */
void cupti_hooks_handle_lookup(const char *name, uintptr_t site);
