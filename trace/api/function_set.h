/* A bit set of API functions, indexed by enum api_id. */
#pragma once

#include "trace/api/api.h"

struct function_set {
    uint64_t bits[(API_FUNCTION_COUNT + 63) / 64];
};

static inline bool function_set_contains(const struct function_set *set, unsigned id)
{
    return set->bits[id / 64] >> id % 64 & 1;
}

static inline void function_set_assign(struct function_set *set, unsigned id, bool is_present)
{
    uint64_t bit = UINT64_C(1) << id % 64;
    set->bits[id / 64] = is_present ? set->bits[id / 64] | bit : set->bits[id / 64] & ~bit;
}

static inline void function_set_add_all(struct function_set *set, const struct function_set *other)
{
    for (size_t i = 0; i < sizeof set->bits / sizeof *set->bits; i++)
        set->bits[i] |= other->bits[i];
}
