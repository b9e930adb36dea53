/* Enumerates the fault points of a sweep: the call sites, and the faults to inject at each. */
#pragma once

#include "tools/sweep/execution.h"

enum fault_kind { FAULT_ONCE, FAULT_PERSISTENT, FAULT_INFO, FAULT_KIND_COUNT };
/* In ascending order of severity. */
enum verdict {
    VERDICT_UNREACHED,
    VERDICT_REPORTED,
    VERDICT_RECOVERED,
    VERDICT_UNSUPPORTED,
    VERDICT_INCONCLUSIVE,
    VERDICT_IGNORED,
    VERDICT_HUNG,
    VERDICT_CRASHED,
    VERDICT_COUNT
};

extern const char *const fault_kind_names[FAULT_KIND_COUNT];
extern const char *const verdict_names[VERDICT_COUNT];

/* The limit for GRANULARITY_CALL. */
enum { MAX_SWEPT_CALLS = 500 };

/* Points are in shared memory, where the worker processes store the results. */
struct fault_point {
    const struct call_site *site;
    enum fault_kind kind;
    uint64_t call_number; /* among the calls at the site, from 1 */
    uint64_t ordinal;     /* among the swept calls with the same function and stable_name, from 1 */
    char rules[4096];     /* in the syntax of `blastrace inject` */

    enum verdict verdict;
    unsigned run_count;
    char evidence[512];
    bool may_hide_retry;
    bool is_accepted;
};

struct fault_points {
    struct fault_point *items; /* FAULT_PERSISTENT directly follows FAULT_ONCE of its site */
    size_t count;
    bool is_per_call;
    uint64_t omitted_call_count;
};

enum point_granularity { GRANULARITY_AUTO, GRANULARITY_SITE, GRANULARITY_CALL };

/* `only` may be nullptr. The items are never freed. */
struct fault_points fault_points_enumerate(const struct execution *baseline,
                                           const struct selector *only,
                                           enum point_granularity granularity);
/* Removes the points of other shards. shard_number starts at 1. */
void fault_points_select_shard(struct fault_points *points, unsigned shard_number,
                               unsigned shard_count);
/* Appends a rule that injects point->kind at `site`. Returns false if point->rules is full. */
bool fault_point_add_rule(struct fault_point *point, const struct call_site *site,
                          uint64_t call_number);
/* True for the ignored failure of a cleanup call, which does not fail the sweep. */
bool fault_point_is_warning(const struct fault_point *point);
/* Returns the injected status, such as "EXECUTION_FAILED", or "devInfo=1" for FAULT_INFO. */
const char *fault_point_get_error_name(const struct fault_point *point);
