/* Evaluates a parsed rule: which matches fire, with which status, in which functions. */
#include "inject/rule.h"

#include <stdlib.h>

#include "trace/api/operands.h"

bool rule_can_poison(const struct api_function *function)
{
    const struct api_routine *routine = api_get_routine(function);
    const struct api_operand *result = &routine->operands[0];
    const struct api_layout *layout = function->layout;
    if (layout->key_indexes[KEY_RETURN_VALUE] >= 0)
        return layout->fields[layout->key_indexes[KEY_RETURN_VALUE]].type >= TYPE_FLOAT;
    return routine->operand_count > 0 && result->access & ACCESS_OUT &&
           (result->type_index >= 0 || result->fixed_type >= 0);
}

const char *rule_get_unsupported_reason(const struct fault_rule *rule,
                                        const struct api_function *function)
{
    if (function->category == CATEGORY_PRIVATE)
        return "has no public prototype";
    if (rule->fails_call && function->error_channel == ERROR_CHANNEL_NONE)
        return "reports no status";
    if (rule->fails_call && rule_get_status(rule, function) <= 0)
        return function->library == LIBRARY_CUSOLVER
                   ? "is in cuSOLVER, and cuSOLVER does not have that status"
                   : "is in cuBLAS, and cuBLAS does not have that status";
    if (rule->dev_info && function->layout->key_indexes[KEY_DEV_INFO] < 0)
        return "has no devInfo";
    return rule->poison && !rule_can_poison(function)
               ? "has no result of a known floating-point type"
               : nullptr;
}

void rule_clear(struct fault_rule *rule)
{
    selector_clear(&rule->selector);
    free(rule->site);
    free(rule->text);
}

void rule_list_clear(struct rule_list *rules)
{
    for (size_t i = 0; i < rules->count; i++)
        rule_clear(&rules->items[i]);
    free(rules->items);
    *rules = (struct rule_list){};
}

/* Returns a value in [0, 1). It is stateless, so threads and forks cannot change the sequence. */
static double get_uniform_random(uint64_t seed, uint64_t match_number)
{
    uint64_t bits = seed;
    for (int round = 0; round < 4; round++) {
        bits = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15) + (round == 0 ? match_number : 1);
        bits = (bits ^ bits >> 29) * UINT64_C(0xd6e8feb86659fd93);
    }
    return (double)(bits >> 11) * 0x1p-53;
}

bool rule_fires_on_match(const struct fault_rule *rule, uint64_t match_number)
{
    return rule->first_match <= match_number && match_number <= rule->last_match &&
           (match_number - rule->first_match) % rule->match_step == 0 &&
           (rule->probability == 1 ||
            get_uniform_random(rule->seed, match_number) < rule->probability);
}

int32_t rule_get_status(const struct fault_rule *rule, const struct api_function *function)
{
    int32_t status = rule->statuses[function->library == LIBRARY_CUSOLVER];
    return status ? status : function->default_failure_status;
}
