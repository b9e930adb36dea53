/* Decides whether a call in this process gets a fault. */
#pragma once

#include "inject/rule.h"

struct fault_decision {
    const struct fault_rule *rule; /* nullptr if the call gets no fault */
    size_t rule_index;
    int32_t status;         /* 0 if the real function must be called */
    bool is_sticky_failure; /* a sticky rule fired earlier; only `status` applies */
};

/* The services that the injector needs from the preload. */
struct injector_callbacks {
    int32_t rank;
    bool (*is_at_site)(size_t rule_index, const char *pattern, const struct call *call);
    void (*on_first_match)(size_t rule_index);
};

bool injector_init(const char *rule_text, struct injector_callbacks callbacks,
                   struct parse_error *error);
const struct rule_list *injector_get_rules(void);
/* Call it in a forked child: when= counts the calls of each process from 1. */
void injector_reset_counts(void);
/* Whether any call to `function` can get a fault. */
bool injector_is_fault_candidate(const struct api_function *function);
/* Whether the descriptors and stream of a call must be read before injector_select_fault(). */
bool injector_needs_inputs(const struct api_function *function);
/* Counts `call` in every matching rule, and returns the first rule that fires. Thread-safe. */
struct fault_decision injector_select_fault(const struct call *call);
/* Returns true the first time that it is called for the decision's rule in this process. */
bool injector_mark_fired(const struct fault_decision *decision);
