/* Parses fault rules. docs/faults.md describes the syntax. */
#pragma once

#include "inject/rule.h"

/* Appends the ';'-separated rules in `text`. Call rule_list_clear() even if it fails. */
bool rule_list_parse(struct rule_list *rules, const char *text, struct parse_error *error);
