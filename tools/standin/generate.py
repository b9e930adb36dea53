"""Emits the stand-in's entry points, each of which passes its arguments to a routine in C.

Every other symbol of NVIDIA's libraries gets a weak stub, which reports its name and ends the
program.
"""

import argparse
import re
from collections import defaultdict
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from generator.arguments import ArgumentRules, ParameterRule
from generator.c_syntax import format_struct
from generator.exports import get_library, read_exports
from generator.headers import read_headers
from generator.prototypes import CType, Enums, Parameter, Prototype
from generator.tables import RoutineCatalog, read_rows

LIBRARIES = ("cudart", "cublas", "cublasLt", "cusolver")
C_TYPES = {
    "char": "char",
    "int32": "int32_t",
    "int64": "int64_t",
    "uint64": "uint64_t",
    "address": "void *",
    "float": "float",
    "double": "double",
    "complex32": "cuComplex",
    "complex64": "cuDoubleComplex",
    "void": "void",
}
FLOATING_TYPES = {
    "float": "CUDA_R_32F",
    "double": "CUDA_R_64F",
    "complex32": "CUDA_C_32F",
    "complex64": "CUDA_C_64F",
}
ELEMENT_TYPES = FLOATING_TYPES | {
    "half": "CUDA_R_16F",
    "opaque": "CUDA_R_16BF",
    "int32": "CUDA_R_32I",
    "int64": "CUDA_R_64I",
    "uint64": "CUDA_R_64I",
    "void": "CUDA_R_8U",
}
# The names of the parameters that describe an operand, by kind.
OPERAND_PROPERTY_PATTERNS = {
    "LD": "ld(?P<operand>.+)",
    "INC": "inc(?P<operand>.+)",
    "STRIDE": "stride(?P<operand>.+)",
    "TYPE": "(?:dataType)?(?P<operand>.+?)(?:type)?",
}
WORKSPACE_SIZE_MEMBERS = {"lwork": "size", "workspaceInBytesOnHost": "host_size"}


@dataclass(frozen=True)
class Binding:
    """Where struct routine_call stores a parameter."""

    member: str
    kind: str | None  # None for an option or a size: arguments.txt has its kind


@dataclass(frozen=True)
class FunctionTable:
    """The contents of functions.txt."""

    implementations: dict[str, str]  # by routine name
    bindings: dict[str, Binding]  # by parameter name
    buffer_size_checks: dict[str, list[str]]  # the validated members, by glob
    quirk_globs: dict[str, list[str]]


def read_function_table() -> FunctionTable:
    sections = defaultdict(list)
    for row in read_rows(Path(__file__).with_name("functions.txt")):
        sections[row.section[0]].append(row)
    bindings: dict[str, Binding] = {}
    for row in sections["options_and_sizes"]:
        bindings |= dict.fromkeys([row.key, *row.values], Binding(row.key, None))
    for row in sections["other_parameters"]:
        bindings |= dict.fromkeys([row.key, *row.values[1:]], Binding(row.key, row.values[0]))
    return FunctionTable(
        {routine: row.key for row in sections["routines"] for routine in row.values},
        bindings,
        {row.key: row.values for row in sections["buffer_size_checks"]},
        {row.key: row.values for row in sections["quirks"]},
    )


TABLE = read_function_table()
API_ROUTINES = RoutineCatalog()
ARGUMENT_RULES = ArgumentRules()
SYMBOL_PATTERN = re.compile(
    "(?:cublas|cusolverDn)(?P<stem>(?P<precision>[SDCZHX]|Sc|Dz|Cs|Zd|I[sdcz]|HS[HS]|TS[TS]|)"
    f"(?P<routine>{'|'.join(TABLE.implementations)}|Gemm)(?:3m)?(?:(?:Strided)?Batched)?"
    "(?:(?<=emm)Ex|(?<=emm3m)Ex|(?<=Batched)Ex)?)(?P<buffer_size>_bufferSize)?(?:_v2)?(?:_64)?"
)


def find_binding(name: str, symbol: str) -> Binding:
    routine = API_ROUTINES.find_routine(symbol)
    if routine and name in routine.attributes.get("out", []):
        default_member = "size" if symbol.endswith("_bufferSize") else "host_info"
        return Binding(WORKSPACE_SIZE_MEMBERS.get(name, default_member), "HOST")
    if name in TABLE.bindings:
        return TABLE.bindings[name]
    for kind, pattern in OPERAND_PROPERTY_PATTERNS.items():
        if parts := re.fullmatch(pattern, name):
            for operand in (parts["operand"].upper(), parts["operand"]):
                if operand in TABLE.bindings:
                    return Binding(TABLE.bindings[operand].member, kind)
    raise SystemExit(f"functions.txt has no row for parameter {name} of {symbol}")


def find_rule(name: str, binding: Binding, symbol: str) -> ParameterRule:
    """An option or size without a rule under its own name has the rule of its member's name."""
    rules = ARGUMENT_RULES.default_rules | ARGUMENT_RULES.find_specific_rules(symbol)
    if name in rules:
        return rules[name]
    return ParameterRule("unrestricted") if binding.kind else rules[binding.member]


def find_upper_bounds(prototype: Prototype) -> dict[str, str]:
    """Maps the name of each parameter that must not exceed another to the other's address."""
    indexes = {parameter.name: index for index, parameter in enumerate(prototype.parameters)}
    return {
        relation.right: f"&parameters[{indexes[relation.left]}]"
        for relation in ARGUMENT_RULES.find_relations(prototype.name)
        # A leading dimension is validated against the shape that the routine gives its operand.
        if relation.operator == ">=" and find_binding(relation.left, prototype.name).kind != "LD"
    }


def emit_parameter(
    parameter: Parameter, prototype: Prototype, validated_members: list[str] | None
) -> str:
    """Returns a routine_parameter. validated_members is None except for a _bufferSize."""
    binding = find_binding(parameter.name, prototype.name)
    rule = find_rule(parameter.name, binding, prototype.name)
    member, kind = binding.member, binding.kind or rule.kind.upper()
    is_validated = validated_members is None or member in validated_members
    if not is_validated and kind not in ("HOST", "TYPE"):
        member, kind, rule = "ignored", "IGNORED", ParameterRule("unrestricted")

    members: dict[str, object] = {
        "name": f'"{parameter.name}"',
        "offset": f"offsetof(struct routine_call, {member})",
        "rule": f"PARAMETER_{rule.kind.upper()}",
    }
    if upper_bound := find_upper_bounds(prototype).get(parameter.name):
        members["upper_bound"] = upper_bound
    if kind == "OPTION":
        members |= {"letters": f'"{rule.value}"', "is_letter": parameter.type.abi == "char"}
    elif kind in ("SCALAR", "ARRAY", "HOST"):
        element = parameter.type.pointee or parameter.type
        if element.pointee:
            kind, element = "POINTER_ARRAY", element.pointee
        members |= {"type": ELEMENT_TYPES[element.abi], "is_input": "const" in element.spelling}
    return format_struct(members | {"role": f"ARGUMENT_{kind}"})


def emit_quirk_mask(stem: str) -> str:
    quirks = [
        quirk
        for quirk, globs in TABLE.quirk_globs.items()
        if any(fnmatchcase(stem, glob) for glob in globs)
    ]
    return " | ".join(quirks) or "0"


def emit_entry_body(prototype: Prototype) -> str:
    """Floating-point arguments are passed by address, and all others by value."""
    arguments = ", ".join(
        f"(int64_t){'&' * (parameter.type.abi in FLOATING_TYPES)}{parameter.name}"
        for parameter in prototype.parameters
    )
    if not prototype.legacy:
        return f"return entry_execute(&function, ARGUMENTS({arguments}));"
    if prototype.result.abi == "void":
        return f"entry_execute_legacy(&function, ARGUMENTS({arguments}));"
    return (
        f"{C_TYPES[prototype.result.abi]} result = {{}};\n"
        f"    entry_execute_legacy(&function, ARGUMENTS({arguments}, (int64_t)&result));\n"
        "    return result;"
    )


def emit_entry(prototype: Prototype, symbol_parts: re.Match[str]) -> str:
    stem, routine = symbol_parts["stem"], symbol_parts["routine"].lower()
    implementation, validated_members = TABLE.implementations[routine], None
    if symbol_parts["buffer_size"]:
        implementation = "buffer_size"
        validated_members = next(
            members for glob, members in TABLE.buffer_size_checks.items() if fnmatchcase(stem, glob)
        )
    parameters = list(prototype.parameters)
    declarations = ", ".join(f"{C_TYPES[item.type.abi]} {item.name}" for item in parameters)
    if prototype.legacy and prototype.result.abi != "void":
        parameters.append(Parameter("result", CType(prototype.result.abi)))
    parameter_lines = "".join(
        f"\n        {emit_parameter(parameter, prototype, validated_members)},"
        for parameter in parameters
    )
    precision = symbol_parts["precision"].lower()
    fortran_prefix = precision if len(precision) == 2 else ""
    return (
        f"{C_TYPES[prototype.result.abi]} {prototype.name}({declarations})\n{{\n"
        f"    static const struct routine_parameter parameters[] = {{{parameter_lines}\n    }};\n"
        f'    static const struct routine_entry function = {{"{prototype.name}", "{routine}", '
        f'"{fortran_prefix}", execute_{implementation}, parameters, {len(parameters)}, '
        f"{emit_quirk_mask(stem)}}};\n"
        f"    {emit_entry_body(prototype)}\n}}\n"
    )


def emit_entries(prototypes: list[Prototype]) -> str:
    implementations = sorted({*TABLE.implementations.values(), "buffer_size"})
    declarations = (f"routine_implementation execute_{name};\n" for name in implementations)
    entries = (
        emit_entry(prototype, symbol_parts)
        for prototype in prototypes
        if (symbol_parts := SYMBOL_PATTERN.fullmatch(prototype.name))
    )
    return "".join(['#include "tools/standin/routines/entry.h"\n', *declarations, *entries])


def emit_stubs(symbols: set[str]) -> str:
    """The per-thread-stream variants are aliases, because every stream is always idle."""
    lines = [
        f"alias_stub {symbol}, {symbol.rpartition('_')[0]}"
        if symbol.endswith(("_ptsz", "_ptds"))
        else f"unsupported_stub {symbol}"
        for symbol in sorted(symbols)
    ]
    return "\n".join(['#include "tools/standin/stubs.inc"', *lines, ""])


def emit_label_macros(enums: Enums) -> str:
    return "".join(
        f"#define FOR_EACH_{name}(X) {' '.join(f'X({label})' for label, _ in enums[name])}\n"
        for name in ("cudaError", "cublasStatus_t")
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--include", type=Path, nargs="+", required=True)
    for name in (*LIBRARIES, "output"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    options = parser.parse_args()
    prototypes, enums = read_headers(options.include)
    sources = {"labels.h": emit_label_macros(enums)}
    for library in LIBRARIES:
        symbols = read_exports(getattr(options, library), prefixes=("cu", "__cu"))
        if library == "cudart":  # CUDA 12's symbol, which a CUDA 13 toolkit does not export
            symbols.add("cudaGetDeviceProperties_v2")
        sources[f"{library}_stubs.S"] = emit_stubs(symbols)
    for library in ("cublas", "cusolver"):
        sources[f"{library}_entries.c"] = emit_entries(
            [prototype for name, prototype in prototypes.items() if get_library(name) == library]
        )
    for file_name, text in sources.items():
        (options.output / file_name).write_text(text)


main()
