/* A fault rule: which calls it selects, and the fault that they get. */
#pragma once

#include "trace/api/selector.h"

enum poison_kind { POISON_NONE, POISON_NAN, POISON_INF };

struct fault_rule {
    char *text;
    struct selector selector; /* restricted to the functions that support this fault */
    char *site;               /* the site= pattern, or nullptr */
    int32_t rank;             /* -1 for any */
    /* when=: every `match_step`th match in [first_match, last_match] fires. The first is 1. */
    uint64_t first_match;
    uint64_t last_match;
    uint64_t match_step;
    double probability;
    uint64_t seed;

    bool fails_call; /* the real function is skipped */
    bool is_sticky;
    /* error=, for cuBLAS and cuSOLVER: 0 for the default, -1 if the library lacks that status. */
    int32_t statuses[2];
    int32_t dev_info; /* 0 for none */
    enum poison_kind poison;
    uint64_t delay_ns;
};

struct rule_list {
    struct fault_rule *items;
    size_t count;
};

void rule_clear(struct fault_rule *rule);
void rule_list_clear(struct rule_list *rules);

/* Evaluates when= and prob= for the rule's `match_number`th matching call, counted from 1. */
bool rule_fires_on_match(const struct fault_rule *rule, uint64_t match_number);
int32_t rule_get_status(const struct fault_rule *rule, const struct api_function *function);
bool rule_can_poison(const struct api_function *function);
/* Returns a phrase such as "has no devInfo", or nullptr if `function` supports the rule's fault. */
const char *rule_get_unsupported_reason(const struct fault_rule *rule,
                                        const struct api_function *function);
