"""Emits argument_table.c from arguments.txt. trace/api/argument_rules.h declares its contents."""

from .arguments import ArgumentRules, ParameterRule, Relation
from .c_syntax import format_struct
from .formulas import compile_formulas
from .model import Api, Function
from .prototypes import GeneratorError

OPERATORS = {">=": "RELATION_AT_LEAST", "==": "RELATION_EQUAL"}


def _format_rules(function_id: str, rules: dict[str, ParameterRule]) -> list[str]:
    return [
        format_struct(
            {
                "parameter_name": f'"{name}"',
                "function_id": function_id,
                "kind": f"PARAMETER_{rule.kind.upper()}",
                "value": f'"{rule.value}"',
            }
        )
        for name, rule in rules.items()
    ]


def _format_relation(function: Function, relation: Relation) -> str:
    try:
        left, right = compile_formulas(f"{relation.left},{relation.right}", function.fields)
    except GeneratorError as error:
        raise GeneratorError(f"arguments.txt, for {function.name}: {error}") from error
    return format_struct(
        {
            "function_id": f"API_{function.name}",
            "comparison": OPERATORS[relation.operator],
            "left_formula": left,
            "right_formula": right,
        }
    )


def emit_argument_table(api: Api) -> str:
    table = ArgumentRules()
    rules, relations = [], []
    for function in api.functions:
        if function.prototype:
            rules += _format_rules(f"API_{function.name}", table.find_specific_rules(function.name))
            for relation in table.find_relations(function.name):
                relations.append(_format_relation(function, relation))
    rules += _format_rules("ANY_FUNCTION_ID", table.default_rules)
    return "\n".join(
        [
            '#include "trace/api/argument_rules.h"',
            "const struct api_parameter_rule api_parameter_rules[] = {",
            *(f"{rule}," for rule in rules),
            "};",
            f"const size_t api_parameter_rule_count = {len(rules)};",
            "const struct api_relation api_relations[] = {",
            *(f"{relation}," for relation in relations),
            "};",
            f"const size_t api_relation_count = {len(relations)};\n",
        ]
    )
