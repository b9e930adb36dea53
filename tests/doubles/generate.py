"""Generates the spy libraries, and a client that calls each function, from NVIDIA's headers.

Both are compiled against NVIDIA's own prototypes, so neither depends on the preload's model of
the calling convention. expected.json lists every value that the client passes.
"""

import argparse
import json
import struct
from pathlib import Path

from generator.exports import SONAMES, read_exports
from generator.headers import LEGACY_HEADERS, MODERN_HEADERS, read_headers
from generator.prototypes import CType, Parameter, Prototype

# The client maps its buffers here, and fills them as make_buffer_contents does. See spy.h.
ARENA = 0x550000000000
BUFFER_SIZE = 64
FORMATS = {"int32": "i", "uint32": "I", "int64": "q", "uint64": "Q", "address": "Q", "half": "e"}
FORMATS |= {"float": "f", "double": "d", "complex32": "ff", "complex64": "dd"}

# For functions without a prototype: more integers and doubles than fit in registers.
PRIVATE_PARAMETERS = tuple(
    Parameter(f"{abi}_{index}", CType(abi, spelling))
    for index in range(10)
    for abi, spelling in (("int64", "long"), ("double", "double"))
)


def make_buffer_contents(slot):
    return bytes((slot * 7 + index * 3) % 60 + 1 for index in range(BUFFER_SIZE))


def make_test_value(ctype, seed, is_extreme, enums):
    """Returns a value of ctype. An extreme one is negative, or needs the type's full width."""
    if ctype.enum:
        return enums[ctype.enum][seed % len(enums[ctype.enum])][1]
    if ctype.abi == "address":
        return ARENA + seed % 1000 * BUFFER_SIZE
    if ctype.abi == "char":
        return ord("NTCULRAS"[seed % 8])
    sign = -1 if is_extreme and not ctype.abi.startswith("u") else 1
    if "int" in ctype.abi:
        return sign * (seed + 1 + (2 ** (int(ctype.abi[-2:]) - 2) if is_extreme else 0))
    real = sign * (seed % 1000 + 0.25)
    return [real, -real - 0.5] if ctype.abi.startswith("complex") else real


def format_literal(ctype, value):
    if isinstance(value, list):
        return f"{{{value[0]}, {value[1]}}}"
    return f"({ctype.spelling})({value}{'L' if isinstance(value, int) else ''})"


def emit_definition(prototype):
    """Returns a weak definition, which a mock library can override."""
    result = prototype.result.spelling
    parameters = ", ".join(
        f"{p.type.spelling} a{index}" for index, p in enumerate(prototype.parameters)
    )
    lines = [f'extern "C" __attribute__((weak)) {result} {prototype.name}({parameters}) {{']
    lines.append(f'bool expected = spy_enter_function("{prototype.name}");')
    lines += [
        f"if (expected) spy_record_argument(&a{index}, sizeof a{index});"
        for index in range(len(prototype.parameters))
    ]
    if prototype.name == "cublasGetPointerMode_v2":
        lines.append("if (!expected) *a1 = CUBLAS_POINTER_MODE_HOST;")
    if prototype.legacy and not prototype.result.enum:
        lines.append("spy_legacy_error = 0;")
    if result != "void":
        lines.append(f"{result} r = {{}}; if (expected) spy_get_result(&r, sizeof r); return r;")
    return "\n".join([*lines, "}\n"])


def emit_call(prototype, seed, is_extreme, enums):
    """Returns the client's code for one call, and the values expected in the trace."""
    parameters = prototype.parameters
    values = [
        make_test_value(p.type, seed + index, is_extreme, enums)
        for index, p in enumerate(parameters)
    ]
    lines = ["{"]
    for index, (parameter, value) in enumerate(zip(parameters, values, strict=True)):
        lines.append(
            f"{parameter.type.spelling} a{index} = {format_literal(parameter.type, value)};"
        )
        lines.append(f"spy_expect_argument(&a{index}, sizeof a{index});")
    invocation = f"{prototype.name}({', '.join(f'a{index}' for index in range(len(parameters)))})"
    result = None
    if prototype.result.abi == "void":
        lines.append(f'spy_begin_call("{prototype.name}", 0, 0); {invocation}; spy_end_call(0);')
    else:
        result = make_test_value(prototype.result, seed + 50, is_extreme, enums)
        result = 0 if prototype.result.enum and not is_extreme else result
        lines.append(f"{prototype.result.spelling} r = {format_literal(prototype.result, result)};")
        lines.append(f'spy_begin_call("{prototype.name}", &r, sizeof r);')
        lines.append(f"{prototype.result.spelling} actual = {invocation}; spy_end_call(&actual);")

    arguments = {}
    for parameter, value in zip(parameters, values, strict=True):
        described = {"value": value, "labels": []}
        described["labels"] = [n for n, v in enums.get(parameter.type.enum, []) if v == value]
        if parameter.type.pointee and parameter.type.pointee.abi in FORMATS:
            contents = make_buffer_contents((value - ARENA) // BUFFER_SIZE)
            described["points_to"] = struct.unpack_from(
                FORMATS[parameter.type.pointee.abi], contents
            )
        arguments[parameter.name] = described
    expected = {"function": prototype.name, "arguments": arguments, "result": result}
    return "\n".join([*lines, "}\n"]), expected | {"is_status": bool(prototype.result.enum)}


def emit_includes(legacy):
    headers = LEGACY_HEADERS if legacy else MODERN_HEADERS
    return "".join(f"#include <{h}>\n" for h in (*headers, "tests/doubles/spy.h"))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--include", type=Path, nargs="+")
    for option in (*SONAMES, "output"):
        parser.add_argument(f"--{option}", type=Path)
    options = parser.parse_args()
    prototypes, enums = read_headers(options.include)

    files = {f"{part}.cpp": emit_includes(False) for part in SONAMES} | {
        "legacy.cpp": emit_includes(True)
    }
    clients = {False: "", True: ""}
    declarations = ""
    expected = []
    for library in SONAMES:
        for seed, name in enumerate(sorted(read_exports(getattr(options, library)))):
            prototype = prototypes.get(name)
            if not prototype:
                prototype = Prototype(name, CType("int64", "long"), PRIVATE_PARAMETERS)
                types = ", ".join(parameter.type.spelling for parameter in PRIVATE_PARAMETERS)
                declarations += f'extern "C" long {name}({types});\n'
            files["legacy.cpp" if prototype.legacy else f"{library}.cpp"] += emit_definition(
                prototype
            )
            for is_extreme in (False, True):
                code, description = emit_call(prototype, seed * 31, is_extreme, enums)
                clients[prototype.legacy] += code
                expected.append(description | {"is_declared": name in prototypes})
    files["call_modern.cpp"] = (
        f"{emit_includes(False)}{declarations}void call_modern() {{{clients[False]}}}"
    )
    files["call_legacy.cpp"] = f"{emit_includes(True)}void call_legacy() {{{clients[True]}}}"
    files["expected.json"] = json.dumps(expected)
    options.output.mkdir(exist_ok=True)
    for name, text in files.items():
        (options.output / name).write_text(text)


main()
