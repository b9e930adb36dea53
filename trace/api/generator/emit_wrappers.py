"""Emits what the preload exports: an entry for each symbol, and a wrapper for each signature."""

from .exports import SONAMES
from .model import Api
from .prototypes import ABI_TYPES

# The member of `union value` that each kind of argument is stored in.
VALUE_MEMBERS = {
    "char": "i",
    "int32": "i",
    "int64": "i",
    "uint32": "u",
    "uint64": "u",
    "float": "f32",
    "double": "f64",
    "address": "address",
    "complex32": "f32",
    "complex64": "f64",
}


def _emit_wrapper(name: str, result: str, parameters: list[str]) -> list[str]:
    declarations = ", ".join(f"{ABI_TYPES[abi]} a{index}" for index, abi in enumerate(parameters))
    values = [
        f"{VALUE_MEMBERS[abi]} = a{index}{part}"
        for index, abi in enumerate(parameters)
        for part in ((".real", ".imag") if abi.startswith("complex") else ("",))
    ]
    arguments = ", ".join(f"a{index}" for index in range(len(parameters)))
    return_value = "" if result == "void" else f"context.result.as_{result}"
    assignment = return_value and f"{return_value} = "
    return [
        f"static {ABI_TYPES.get(result, 'void')} {name}({declarations or 'void'})",
        "{",
        "    struct call_context context;",
        *(f"    context.call.values[{index}].{value};" for index, value in enumerate(values)),
        "    if (call_path_begin(&context, __builtin_return_address(0)))",
        f"        {assignment}((typeof({name}) *)context.real_function)({arguments});",
        "    call_path_end(&context);",
        f"    return {return_value};",
        "}",
    ]


def emit_wrappers(api: Api) -> str:
    names: dict[tuple[str, ...], str] = {}
    rows = []
    for function in api.functions:
        if function.prototype is not None:
            name = names.setdefault(function.prototype.signature, f"blastrace_{len(names)}")
            rows.append(f"    [API_{function.name}] = (void *){name},")
    lines = ['#include "interpose/call_path.h"']
    for (result, *parameters), name in names.items():
        lines += _emit_wrapper(name, result, parameters)
    return "\n".join([*lines, "void *const wrappers[API_FUNCTION_COUNT] = {", *rows, "};", ""])


def emit_entries(api: Api) -> str:
    """Input to the macro in interpose/entries.S."""
    return "".join(
        f"function {function.name}, {', '.join(SONAMES[function.library])}\n"
        for function in api.functions
    )


def emit_versions() -> str:
    """The loader gives the first version's symbols to unversioned references, so it has none."""
    versions = ["BLASTRACE", *(soname for sonames in SONAMES.values() for soname in sonames)]
    return "".join(f"{version} {{ }};\n" for version in versions)
