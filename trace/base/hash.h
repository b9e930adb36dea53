/* A 64-bit hash step. Traces store fingerprints that use it, so its results must not change. */
#pragma once

#include <stdint.h>

static inline uint64_t hash_combine(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}
