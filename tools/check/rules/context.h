/* The state that the rules share. */
#pragma once

#include "tools/check/findings/findings.h"
#include "tools/common/bounded_map.h"

/* A blastrace:device_state event. */
struct device_state_event {
    const char *error_name; /* interned: the driver's error, or ""; nullptr if there is no event */
    int32_t device;         /* negative if there is no context */
    uint64_t free_bytes;
    uint64_t total_bytes;
};

/* The diagnostic events of one call. A member is zero-filled if the call has no such event. */
struct diagnostic_events {
    struct device_state_event device_state;
    struct {
        const char *name; /* interned */
        enum scalar_location location;
    } misplaced_scalar;
    struct non_finite_output non_finite; /* only with ORIGIN_CALL */
};

enum rule_map_id {
    RULE_MAP_PENDING_EVENTS,
    RULE_MAP_HANDLES,
    RULE_MAP_HANDLE_CHURN,
    RULE_MAP_WORKSPACE_SIZES,
    RULE_MAP_FAILED_MATMULS,
    RULE_MAP_CALL_SEQUENCES,
    RULE_MAP_LEGACY_ERRORS,
    RULE_MAP_LIBRARY_VERSIONS,
    RULE_MAP_COUNT,
};

struct rule_context {
    struct finding_set *findings;    /* not owned */
    struct diagnostic_events events; /* of the current call */
    /* A full map discards its entries, so a rule must not report a finding for a missing entry. */
    struct bounded_map *maps[RULE_MAP_COUNT];
};

/* Creates the map on first use. Its scope is the struct traced_process. */
static inline struct bounded_map *rule_context_get_map(struct rule_context *context,
                                                       enum rule_map_id id, size_t value_size)
{
    if (!context->maps[id])
        context->maps[id] = bounded_map_new(value_size);
    return context->maps[id];
}

/* Whether any map has discarded entries. */
bool rule_context_has_overflowed(const struct rule_context *context);
void rule_context_clear(struct rule_context *context);

/* short_label has no library prefix: "INVALID_VALUE" matches in both cuBLAS and cuSOLVER. */
bool call_has_status(const struct call *call, const char *short_label);
/* Returns the status's short label, or its number. Free it with g_free(). */
char *call_format_status(const struct call *call);
