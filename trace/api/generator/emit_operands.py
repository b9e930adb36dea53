"""Emits operand_table.c from operands.txt. trace/api/operands.h declares its contents."""

import re

from .c_syntax import format_array, format_struct
from .fields import Field, find_field
from .formulas import compile_formulas
from .model import Api, Function
from .prototypes import CType, GeneratorError
from .tables import RoutineTable, Row, parse_attributes

OPERAND_PATTERN = re.compile(r"(?P<names>[\w|]+)\[(?P<sizes>.+)\](?::(?P<form>\w+))?")
CUDA_TYPES = {"half": "R_16F", "float": "R_32F", "double": "R_64F"}
CUDA_TYPES |= {"complex32": "C_32F", "complex64": "C_64F"}
# The leading dimensions and increments whose names do not follow from the operand's name.
IRREGULAR_LD_NAMES = {"Ainv": "lda_inv"}
VECTOR_TRANSFER_INCREMENTS = {"out": "incy", "in": "incx"}


def _get_pointee(function: Function, field_index: int) -> CType | None:
    parameters = function.prototype.parameters if function.prototype else ()
    name = function.fields[field_index].name
    return next(parameter.type.pointee for parameter in parameters if parameter.name == name)


def _is_pointer(ctype: CType | None) -> bool:
    return ctype is not None and ctype.abi == "address"


def _get_cuda_type(element: CType | None, api: Api) -> int:
    """Returns the cudaDataType of element, or -1."""
    name = CUDA_TYPES.get(element.abi) if element else None
    if element and "bfloat16" in element.spelling:
        name = "R_16BF"
    return dict(api.enums["cudaDataType_t"]).get(f"CUDA_{name}", -1)


def _format_operand(access: str, text: str, function: Function, api: Api) -> str | None:
    """Returns a struct api_operand, or None if function has no such parameter."""
    parts = OPERAND_PATTERN.fullmatch(text)
    if parts is None:
        raise GeneratorError(f"'{text}' is not an operand")
    fields = function.fields
    names_by_spelling = {
        spelling: name
        for name in parts["names"].split("|")
        for spelling in (name, f"{name}array", f"d{name}", f"d_{name}")
    }
    address_index = find_field(fields, list(names_by_spelling))
    if address_index < 0:
        return None
    name = names_by_spelling[fields[address_index].name]
    pointee = _get_pointee(function, address_index)
    element = pointee.pointee if pointee and _is_pointer(pointee) else pointee
    size_formulas = compile_formulas(parts["sizes"], fields)
    is_vector = len(size_formulas) == 1

    if not is_vector:
        ld_names = [f"ld{name.lower()}", f"ldd{name.lower()}", IRREGULAR_LD_NAMES.get(name, "")]
    elif function.routine.category == "transfer":
        ld_names = [VECTOR_TRANSFER_INCREMENTS[access]]
    else:
        ld_names = [f"inc{name}"]
    type_names = [f"{name}type", f"{name}Type", f"dataType{name[0].upper()}{name[1:]}"]
    type_names += [f"dataType{name}E", f"dataTypeD{name}"]
    members = {
        "access": f"ACCESS_{access.upper()}",
        "form": f"FORM_{(parts['form'] or 'full').upper()}",
        "is_vector": is_vector,
        "is_pointer_array": _is_pointer(pointee),
        "address_index": address_index,
        "ld_index": find_field(fields, ld_names),
        "stride_index": find_field(fields, [f"stride{name}"]),
        "order_index": find_field(fields, [f"{name}order"]),
        "type_index": find_field(fields, type_names),
        "element_size_index": find_field(fields, ["elemSize"]),
        "fixed_type": _get_cuda_type(element, api),
    }
    members |= zip(("rows_formula", "columns_formula"), size_formulas, strict=False)
    return format_struct(members)


def _find_row_fields(row: Row, fields: list[Field], keys: list[str]) -> dict[str, int]:
    """Returns the *_index members for a row of the form KIND PARAMETERS [KEY=PARAMETERS]..."""
    attributes = parse_attributes(row.values[1:])
    indexes = {f"{key}_index": find_field(fields, attributes.get(key, [])) for key in keys}
    return {"address_index": find_field(fields, row.values[0].split("|"))} | indexes


def _format_auxiliary_arrays(function: Function, table: RoutineTable) -> list[str]:
    arrays = []
    for row in table.get_section("auxiliary"):
        indexes = _find_row_fields(row, function.fields, ["ld", "stride"])
        address_index = indexes["address_index"]
        if address_index >= 0 and function.fields[address_index].type == "address":
            members = {
                "kind": f"AUXILIARY_{row.key.upper()}",
                "is_pointer_array": _is_pointer(_get_pointee(function, address_index)),
            }
            arrays.append(format_struct(members | indexes))
    return arrays


def _format_workspaces(fields: list[Field], table: RoutineTable) -> str:
    return format_array(
        f"[WORKSPACE_ON_{row.key.upper()}] = "
        + format_struct(_find_row_fields(row, fields, ["size"]))
        for row in table.get_section("workspaces")
    )


def _format_routine(row: Row, function: Function, table: RoutineTable, api: Api) -> str:
    is_solver = function.routine.category == "solver"
    members: dict[str, object] = {"can_fail_numerically": "numerical_failure" in row.values}
    operands = []
    for keyword, text in zip(row.values[::2], row.values[1::2], strict=False):
        if keyword == "flops":
            (members["flops_formula"],) = compile_formulas(text, function.fields)
        elif operand := _format_operand(keyword, text, function, api):
            operands.append(operand)
    auxiliary_arrays = _format_auxiliary_arrays(function, table) if is_solver else []
    members |= {
        "operand_count": len(operands),
        "operands": format_array(operands),
        "auxiliary_array_count": len(auxiliary_arrays),
        "auxiliary_arrays": format_array(auxiliary_arrays),
        "workspaces": _format_workspaces(function.fields if is_solver else [], table),
    }
    return format_struct(members)


def emit_operand_table(api: Api) -> str:
    table = RoutineTable("operands.txt")
    empty_routine = format_struct({"workspaces": _format_workspaces([], table)})
    routine_indexes = {empty_routine: 0}  # functions with equal initializers share an entry
    index_lines = []
    for function in api.functions:
        if function.prototype and (row := table.find_first_row(function.name)):
            try:
                routine = _format_routine(row, function, table, api)
            except GeneratorError as error:
                raise GeneratorError(f"operands.txt, for {function.name}: {error}") from error
            index = routine_indexes.setdefault(routine, len(routine_indexes))
            index_lines.append(f"[API_{function.name}] = {index},")
    return "\n".join(
        [
            '#include "trace/api/operands.h"',
            "const struct api_routine api_routines[] = {",
            *(f"{routine}," for routine in routine_indexes),
            "};",
            "const uint16_t api_routine_indexes[API_FUNCTION_COUNT] = {",
            *index_lines,
            "};\n",
        ]
    )
