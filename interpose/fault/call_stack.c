/* Unwinds a call's stack, and matches it against site=. Both results are cached. */
#include "interpose/fault/call_stack.h"

#include <stdlib.h>
#include <unwind.h>

#include "trace/base/attributes.h"
#include "trace/base/errno_guard.h"
#include "trace/base/string_prefix.h"
#include "trace/events/module_cache.h"
#include "trace/events/warnings.h"
#include "trace/ipc/socket.h"
#include "trace/loader/loaded_objects.h"

enum { UNWIND_CACHE_SIZE = 32, UNWIND_CACHE_WAYS = 4, MATCH_CACHE_SIZE = 1 << 14 };

/*
 * Unwinding takes microseconds, so later calls of a loop only check that the same stack locations
 * still hold the same return addresses.
 */
struct unwind_result {
    const struct call *call; /* it is on the stack, so its address identifies the stack depth */
    struct call_stack stack;
    const uintptr_t *locations[MAX_SITE_FRAMES];
    unsigned frame_count;
};

static THREAD_LOCAL struct unwind_result unwind_cache[UNWIND_CACHE_SIZE];

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct unwind_result *result = data;
    uintptr_t address = _Unwind_GetIP(context);
    if (result->frame_count == 0 && address != result->stack.return_addresses[0])
        return _URC_NO_REASON; /* a frame of the preload */
    if (!address)
        return _URC_END_OF_STACK;
    result->stack.return_addresses[result->frame_count] = address;
    result->locations[result->frame_count++] = (const uintptr_t *)_Unwind_GetCFA(context) - 1;
    return result->frame_count < MAX_SITE_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

[[gnu::no_sanitize_address]] static bool matches_current_stack(const struct unwind_result *cached,
                                                               const struct call *call)
{
    bool matches = cached->call == call && cached->stack.return_addresses[0] == call->site;
    for (unsigned i = 1; matches && i < cached->frame_count; i++)
        matches = *cached->locations[i] == cached->stack.return_addresses[i];
    return matches;
}

struct call_stack call_stack_capture(const struct call *call)
{
    static THREAD_LOCAL unsigned miss_count;
    size_t first_index = (call->site ^ (uintptr_t)call >> 4) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    for (size_t i = first_index; i < first_index + UNWIND_CACHE_WAYS; i++)
        if (matches_current_stack(&unwind_cache[i % UNWIND_CACHE_SIZE], call))
            return unwind_cache[i % UNWIND_CACHE_SIZE].stack;
    struct unwind_result result = {.call = call, .stack = {{call->site}}};
    _Unwind_Backtrace(add_frame, &result);
    unwind_cache[(first_index + miss_count++ % UNWIND_CACHE_WAYS) % UNWIND_CACHE_SIZE] = result;
    return result.stack;
}

void call_stack_resolve_frames(const struct call_stack *stack, struct site_frames *frames)
{
    struct loaded_object module;
    for (frames->count = 0; frames->count < MAX_SITE_FRAMES; frames->count++) {
        uintptr_t address = stack->return_addresses[frames->count];
        if (!loaded_objects_find_by_address(address, &module) ||
            starts_with(module.soname, "libc.so") || starts_with(module.soname, "ld-linux"))
            break;
        frames->items[frames->count].offset = address - module.dynamic.base;
        loaded_object_get_absolute_path(&module, frames->items[frames->count].path);
    }
}

static bool query_command(const struct site_query *query)
{
    bool matches = false;
    if (!command_socket_query(query, sizeof *query, &matches, sizeof matches))
        trace_warning_report("A process could not send a site= query to the blastrace command, so "
                             "the rule did not match its calls.");
    return matches;
}

static bool match_site_uncached(size_t rule_index, const char *site, const struct call_stack *stack)
{
    PRESERVE_ERRNO();
    DISABLE_CANCELLATION();
    struct site_query *query = calloc(1, sizeof *query);
    if (!query)
        return false;
    query->type = SOCKET_REQUEST_SITE_QUERY;
    query->rule_index = rule_index;
    call_stack_resolve_frames(stack, &query->frames);
    bool matches = site_pattern_is_module_only(site)
                       ? site_pattern_matches_modules(site, &query->frames)
                       : query_command(query);
    free(query);
    return matches;
}

bool call_stack_matches_site(size_t rule_index, const char *site, const struct call *call)
{
    /* Each entry is a hash of the stack and the rule, with the result in its lowest bit. */
    static _Atomic uint64_t match_cache[MATCH_CACHE_SIZE];
    struct call_stack stack = call_stack_capture(call);
    uint64_t key = call_stack_hash(&stack, (uint64_t)module_cache_epoch << 32 | rule_index) | 1;
    _Atomic uint64_t *cache_slot = &match_cache[(key >> 1) % MATCH_CACHE_SIZE];
    uint64_t entry = *cache_slot;
    if ((entry | 1) != key) {
        entry = key - !match_site_uncached(rule_index, site, &stack);
        *cache_slot = entry;
    }
    return entry & 1;
}
