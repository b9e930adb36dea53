/* The libFuzzer target for the rule and selector parsers. tests/inject/fuzz runs it. */
#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "inject/rule_parser.h"

/* `inject` prints rule->text, so parsing that text must yield an equivalent rule. */
static void assert_text_round_trips(const struct fault_rule *rule)
{
    struct rule_list reparsed = {};
    struct parse_error error = {};
    bool is_parsed = rule_list_parse(&reparsed, rule->text, &error);
    assert(is_parsed && reparsed.count == 1);
    assert(reparsed.items->first_match == rule->first_match &&
           reparsed.items->last_match == rule->last_match);
    for (unsigned id = 0; id < API_FUNCTION_COUNT; id += 13) {
        struct call call = {.function = &api_functions[id]};
        assert(selector_matches(&rule->selector, &call, nullptr) ==
               selector_matches(&reparsed.items->selector, &call, nullptr));
    }
    rule_list_clear(&reparsed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct rule_list rules = {};
    struct parse_error error = {};
    if (rule_list_parse(&rules, text, &error))
        for (size_t i = 0; i < rules.count; i++)
            assert_text_round_trips(&rules.items[i]);
    else
        assert(*error.message &&
               (!error.position || (size_t)(error.position - text) <= strlen(text)));
    rule_list_clear(&rules);
    free(text);
    return 0;
}
