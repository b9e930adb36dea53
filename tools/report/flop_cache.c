/* A direct-mapped cache of the FLOP and byte counts of calls. */
#include "tools/report/flop_cache.h"

#include "trace/api/operands.h"
#include "trace/base/hash.h"

enum { CACHE_ENTRY_COUNT = 16384 };

/* Hashes all that the counts can depend on: the integers, and which floating-point values are 0. */
static uint64_t hash_cost_inputs(const struct call *call)
{
    const struct api_layout *layout = call->function->layout;
    uint64_t hash = hash_combine(hash_combine(0, (uintptr_t)call->function), call->unread_mask);
    for (int i = 0; i < layout->field_count; i++) {
        enum value_type type = layout->fields[i].type;
        union value value = call->values[i];
        if (type == TYPE_ADDRESS || !call_has_field(call, i))
            continue;
        if (type > TYPE_ADDRESS)
            value.u = type == TYPE_FLOAT ? value.f32 == 0 : value.f64 == 0;
        hash = hash_combine(hash, value.u);
    }
    return hash;
}

struct call_cost flop_cache_get_cost(const struct call *call)
{
    static struct flop_cache_entry {
        uint64_t key;
        struct call_cost cost;
    } cache[CACHE_ENTRY_COUNT];
    if (call->status != 0 || !api_uses_gpu(call->function))
        return (struct call_cost){};
    uint64_t key = hash_cost_inputs(call);
    struct flop_cache_entry *entry = &cache[key % CACHE_ENTRY_COUNT];
    if (entry->key != key)
        *entry = (struct flop_cache_entry){key, {call_count_flops(call), call_count_bytes(call)}};
    return entry->cost;
}
