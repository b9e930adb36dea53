/* Caches call_count_flops() and call_count_bytes(), which are too slow to run for every call. */
#pragma once

#include "tools/read/reader.h"

/* Returns zeros for a call that failed or that does not use the GPU. */
struct call_cost flop_cache_get_cost(const struct call *call);
