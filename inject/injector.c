/* Holds this process's rules and their match counts, and selects the fault for each call. */
#include "inject/injector.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "inject/effects.h"
#include "inject/rule_parser.h"

struct rule_state {
    _Atomic uint64_t match_count;
    atomic_bool has_fired;
};

static struct rule_list rules;
static struct rule_state *rule_states;
static struct injector_callbacks process_callbacks;
static const struct fault_rule *_Atomic sticky_rule;

bool injector_init(const char *rule_text, struct injector_callbacks callbacks,
                   struct parse_error *error)
{
    process_callbacks = callbacks;
    if (!rule_list_parse(&rules, rule_text, error))
        return false;
    rule_states = calloc(rules.count + 1, sizeof *rule_states);
    return rule_states || parse_error_set(error, nullptr, "out of memory.");
}

const struct rule_list *injector_get_rules(void)
{
    return &rules;
}

void injector_reset_counts(void)
{
    sticky_rule = nullptr;
    for (size_t i = 0; i < rules.count; i++) {
        rule_states[i].match_count = 0;
        rule_states[i].has_fired = false;
    }
}

static bool applies_to_this_rank(const struct fault_rule *rule)
{
    return rule->rank < 0 || rule->rank == process_callbacks.rank;
}

static bool selects_function(const struct fault_rule *rule, const struct api_function *function)
{
    return applies_to_this_rank(rule) &&
           function_set_contains(&rule->selector.may_match, function->id);
}

static bool needs_gpu(const struct api_function *function)
{
    return function->error_channel != ERROR_CHANNEL_NONE &&
           (api_uses_gpu(function) || api_initializes_cuda(function));
}

bool injector_is_fault_candidate(const struct api_function *function)
{
    for (const struct fault_rule *rule = rules.items; rule < rules.items + rules.count; rule++)
        if (selects_function(rule, function) ||
            (rule->is_sticky && applies_to_this_rank(rule) && needs_gpu(function)))
            return true;
    return false;
}

bool injector_needs_inputs(const struct api_function *function)
{
    for (const struct fault_rule *rule = rules.items; rule < rules.items + rules.count; rule++)
        if (selects_function(rule, function) &&
            (rule->selector.pattern_count > 0 || rule->dev_info || rule->poison || rule->delay_ns))
            return true;
    return false;
}

static struct fault_decision make_sticky_failure(const struct fault_rule *rule,
                                                 const struct api_function *function)
{
    /* After a sticky CUDA error, creating a handle fails with NOT_INITIALIZED, not ALLOC_FAILED. */
    enum { NOT_INITIALIZED = 1 };
    int32_t status = api_initializes_cuda(function) && function->id != API_cublasAlloc
                         ? NOT_INITIALIZED
                         : function->default_failure_status;
    return (struct fault_decision){
        rule, rule - rules.items,
        selects_function(rule, function) ? rule_get_status(rule, function) : status, true};
}

struct fault_decision injector_select_fault(const struct call *call)
{
    struct fault_decision decision = {};
    for (size_t i = 0; i < rules.count; i++) {
        const struct fault_rule *rule = &rules.items[i];
        if (!applies_to_this_rank(rule) || !selector_matches(&rule->selector, call, nullptr) ||
            !effects_can_apply(rule, call) ||
            (rule->site && !process_callbacks.is_at_site(i, rule->site, call)))
            continue;
        /* Every matching rule counts the call, so that rules are independent of each other. */
        uint64_t match_number = ++rule_states[i].match_count;
        if (match_number == 1)
            process_callbacks.on_first_match(i);
        if (!decision.rule && rule_fires_on_match(rule, match_number))
            decision = (struct fault_decision){
                rule, i, rule->fails_call ? rule_get_status(rule, call->function) : 0, false};
    }
    const struct fault_rule *fired_sticky_rule =
        atomic_load_explicit(&sticky_rule, memory_order_relaxed);
    if (fired_sticky_rule && !decision.status && needs_gpu(call->function))
        return make_sticky_failure(fired_sticky_rule, call->function);
    if (decision.rule && decision.rule->is_sticky)
        sticky_rule = decision.rule;
    return decision;
}

bool injector_mark_fired(const struct fault_decision *decision)
{
    return !atomic_exchange(&rule_states[decision->rule_index].has_fired, true);
}
