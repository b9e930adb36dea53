/* Lookups in the generated argument rules. Linear search suffices: they run for failed calls. */
#include "trace/api/argument_rules.h"

#include <string.h>

const struct api_parameter_rule *api_find_parameter_rule(const struct api_function *function,
                                                         const char *parameter_name)
{
    for (size_t i = 0; i < api_parameter_rule_count; i++) {
        const struct api_parameter_rule *rule = &api_parameter_rules[i];
        if ((rule->function_id == function->id || rule->function_id == ANY_FUNCTION_ID) &&
            strcmp(rule->parameter_name, parameter_name) == 0)
            return rule;
    }
    return nullptr;
}

const struct api_relation *api_get_relations(const struct api_function *function, size_t *count)
{
    size_t start = 0;
    while (start < api_relation_count && api_relations[start].function_id < function->id)
        start++;
    size_t end = start;
    while (end < api_relation_count && api_relations[end].function_id == function->id)
        end++;
    *count = end - start;
    return &api_relations[start];
}
