"""Compiles the tables' size expressions to the postfix formulas of trace/api/formula.h."""

import ast
import re

from .fields import Field, find_field
from .prototypes import GeneratorError

OPERATOR_TERMS = {ast.Add: "ADD", ast.Sub: "SUBTRACT", ast.Mult: "MULTIPLY", ast.Div: "DIVIDE"}


def _compile_node(node: ast.expr, fields: list[Field]) -> list[str]:
    if isinstance(node, ast.Constant):
        return [f"TERM_NUMBER + {node.value!r}"]
    if isinstance(node, ast.Name):
        index = find_field(fields, ["trans", "transa"] if node.id == "trans" else [node.id])
        if index < 0:
            raise GeneratorError(f"the function has no parameter {node.id}")
        return [f"TERM_FIELD + {index}"]
    if isinstance(node, ast.BinOp):
        children, operator = [node.left, node.right], OPERATOR_TERMS[type(node.op)]
    elif isinstance(node, ast.Call):
        children, operator = node.args, ast.unparse(node.func).upper()
    else:
        raise GeneratorError(f"'{ast.unparse(node)}' is not a size expression")
    terms = [term for child in children for term in _compile_node(child, fields)]
    return [*terms, f"TERM_{operator}"]


def compile_formulas(text: str, fields: list[Field]) -> list[str]:
    """Returns a C initializer for each of the comma-separated expressions in text."""
    python_text = re.sub(r"(\w+)\?(\w+):(\w+)", r"select(\1,\2,\3)", text)
    root = ast.parse(python_text, mode="eval").body
    expressions = root.elts if isinstance(root, ast.Tuple) else [root]
    return [f"{{{', '.join(_compile_node(expression, fields))}}}" for expression in expressions]
