"""Emits api_ids.h and api_table.c. trace/api/api.h declares the table's contents."""

import zlib

from .c_syntax import format_array, format_struct
from .exports import SONAMES
from .fields import KEY_FIELD_NAMES, SHAPE_FIELD_NAMES, Field, find_field
from .model import Api, Function
from .prototypes import STATUS_ENUMS


def _find_used_enums(api: Api) -> list[str]:
    names = {field.enum for function in api.functions for field in function.fields if field.enum}
    return [*STATUS_ENUMS, *sorted(names - set(STATUS_ENUMS))]


def _emit_enums(api: Api) -> list[str]:
    names = _find_used_enums(api)
    lines = []
    for name in names:
        # A value is displayed with its first label, and DFALT is a deprecated misspelling.
        labels = sorted(api.enums[name], key=lambda label: "DFALT" in label[0])
        initializer = format_array(f'{{"{label}", {value}}}' for label, value in labels)
        lines.append(f"static const struct api_label labels_{name}[] = {initializer};")
    lines.append("const struct api_enum api_enums[] = {")
    lines += [
        f'[API_ENUM_{name}] = {{"{name}", labels_{name}, {len(api.enums[name])}}},'
        for name in names
    ]
    return [*lines, "};"]


def _format_field(field: Field) -> str:
    return format_struct(
        {
            "name": f'"{field.name}"',
            "type": f"TYPE_{field.type.upper()}",
            "role": f"ROLE_{field.role}",
            "enum_id": f"API_ENUM_{field.enum or 'NONE'}",
            "source_index": field.source_index,
            "stored_as": f"STORED_AS_{field.stored_as}",
            "attribute": field.attribute,
            "is_imaginary": field.is_imaginary,
        }
    )


def _format_layout(function: Function) -> str:
    fields = function.fields
    names_by_key = {key: names.split() for key, names in KEY_FIELD_NAMES.items()}
    names_by_key["DEV_INFO"] = function.routine.attributes.get("dev_info", [])
    shape_indexes = [
        index
        for name in SHAPE_FIELD_NAMES.split()
        if (index := find_field(fields, [name])) >= 0 and fields[index].type != "address"
    ]
    members = {
        "field_count": len(fields),
        "argument_count": sum(field.role == "ARGUMENT" for field in fields),
        "key_indexes": format_array(
            f"[KEY_{key}] = {find_field(fields, names)}" for key, names in names_by_key.items()
        ),
        "shape_indexes": format_array([*shape_indexes, -1]),
    }
    if fields:
        members["fields"] = format_array(map(_format_field, fields))
    return format_struct(members)


def _emit_functions(api: Api) -> list[str]:
    statuses = {label: value for name in STATUS_ENUMS for label, value in api.enums[name]}
    layout_indexes: dict[str, int] = {}  # functions with equal initializers share a layout
    function_lines = []
    for function_id, function in enumerate(api.functions):
        layout_index = layout_indexes.setdefault(_format_layout(function), len(layout_indexes))
        failure_label = function.default_failure_label or "CUBLAS_STATUS_SUCCESS"
        members = {
            "name": f'"{function.name}"',
            "layout": f"&layout_{layout_index}",
            "id": function_id,
            "library": f"LIBRARY_{function.library.upper()}",
            "category": f"CATEGORY_{function.routine.category.upper()}",
            "error_channel": f"ERROR_CHANNEL_{function.error_channel}",
            "is_xt": function.name.startswith("cublasXt"),
            "default_failure_status": statuses[failure_label],
        }
        function_lines.append(f"{format_struct(members)},")
    return [
        *(
            f"static const struct api_layout layout_{index} = {initializer};"
            for initializer, index in layout_indexes.items()
        ),
        "const struct api_function api_functions[] = {",
        *function_lines,
        "};",
    ]


def _emit_sonames() -> list[str]:
    lines = ["const char api_sonames[LIBRARY_COUNT][API_RELEASE_COUNT][API_SONAME_SIZE] = {"]
    for library, sonames in SONAMES.items():
        initializer = format_array(f'"{soname}"' for soname in sonames)
        lines.append(f"[LIBRARY_{library.upper()}] = {initializer},")
    return [*lines, "};"]


def emit_api_table(api: Api) -> str:
    lines = ['#include "trace/api/api.h"']
    lines += [*_emit_enums(api), *_emit_functions(api), *_emit_sonames()]
    checksum = zlib.crc32("".join(lines).encode())
    return "\n".join([*lines, f"const uint32_t api_checksum = {checksum}U;", ""])


def emit_api_ids(api: Api) -> str:
    field_count = max(len(function.fields) for function in api.functions)
    name_length = max(len(field.name) for function in api.functions for field in function.fields)
    return "\n".join(
        [
            "#pragma once",
            "enum api_id {",
            *(f"API_{function.name}," for function in api.functions),
            "API_FUNCTION_COUNT };",
            "enum api_enum_id { API_ENUM_NONE,",
            *(f"API_ENUM_{name}," for name in _find_used_enums(api)),
            "API_ENUM_COUNT };",
            f"enum {{ API_LARGEST_FIELD_COUNT = {field_count} }};",
            f"enum {{ API_LONGEST_FIELD_NAME = {name_length} }};",
            "",
        ]
    )
