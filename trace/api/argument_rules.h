/* The constraints that valid arguments satisfy, as arguments.txt gives them. */
#pragma once

#include "trace/api/formula.h"
#include "trace/api/parameter_kind.h"

/* The function_id of a rule that applies to every function without a rule of its own. */
enum { ANY_FUNCTION_ID = UINT16_MAX };

/* Rules are looked up by name, so that they also cover functions that only a trace describes. */
struct api_parameter_rule {
    const char *parameter_name;
    uint16_t function_id;
    enum parameter_kind kind;
    /* PARAMETER_OPTION: the valid letters. PARAMETER_NULLABLE_IF: the other parameter's name. */
    const char *value;
};

enum relation_operator { RELATION_AT_LEAST, RELATION_EQUAL };

/* A constraint between two fields. Resolve each side with formula_get_field_index(). */
struct api_relation {
    uint16_t function_id;
    enum relation_operator comparison;
    uint8_t left_formula[MAX_SIZE_TERMS];
    uint8_t right_formula[MAX_SIZE_TERMS];
};

/* The rules of single functions precede those of ANY_FUNCTION_ID. */
extern const struct api_parameter_rule api_parameter_rules[];
extern const size_t api_parameter_rule_count;
/* Sorted by function_id, then in the order of arguments.txt. */
extern const struct api_relation api_relations[];
extern const size_t api_relation_count;

/* Returns nullptr if no rule names the parameter. */
const struct api_parameter_rule *api_find_parameter_rule(const struct api_function *function,
                                                         const char *parameter_name);
/* Returns the function's relations, and stores their number in *count. */
const struct api_relation *api_get_relations(const struct api_function *function, size_t *count);
