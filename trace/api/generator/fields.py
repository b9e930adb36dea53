"""Derives the fields of a function's event from its prototype and its row in routines.txt."""

from dataclasses import dataclass, replace

from .prototypes import CType, Enums, Parameter, Prototype
from .tables import Routine, parse_type

# Every call event has these fields, so a parameter with such a name gets the suffix _arg.
RESERVED_NAMES = {"status", "injected", "host_ns", "site", "depth", "pid", "tid", "call_id"}
RESERVED_NAMES |= {"gpu_work", "unread", "return_value"}

CHARACTER_ENUM = "character"
COMPLEX_PART_TYPES = {"complex32": "float", "complex64": "double"}

# The recorded attributes of cublasLt descriptors: (field name, NVIDIA's attribute, type). The field
# names are those of cublasGemmStridedBatchedEx, so that one condition matches both functions.
OPERATION_ATTRIBUTES = [
    ("transa", "TRANSA", "cublasOperation_t"),
    ("transb", "TRANSB", "cublasOperation_t"),
    ("scaleType", "SCALE_TYPE", "cudaDataType_t"),
    ("pointerMode", "POINTER_MODE", "cublasLtPointerMode_t"),
]
MATMUL_ATTRIBUTES = [
    *OPERATION_ATTRIBUTES,
    ("computeType", "COMPUTE_TYPE", "cublasComputeType_t"),
    ("epilogue", "EPILOGUE", "cublasLtEpilogue_t"),
    ("fastAccum", "FAST_ACCUM", "uint8"),
    ("AscaleMode", "A_SCALE_MODE", "cublasLtMatmulMatrixScale_t"),
    ("BscaleMode", "B_SCALE_MODE", "cublasLtMatmulMatrixScale_t"),
]
LAYOUT_ATTRIBUTES = [
    ("{X}type", "TYPE", "cudaDataType_t"),
    ("{X}order", "ORDER", "cublasLtOrder_t"),
    ("{X}rows", "ROWS", "uint64"),
    ("{X}cols", "COLS", "uint64"),
    ("ld{x}", "LD", "int64"),
    ("stride{X}", "STRIDED_BATCH_OFFSET", "int64"),
]
BATCH_ATTRIBUTES = [
    ("batchCount", "BATCH_COUNT", "int32"),
    ("batchMode", "BATCH_MODE", "cublasLtBatchMode_t"),
]
ALGORITHM_ATTRIBUTES = [
    ("algoId", "ID", "int32"),
    ("algoTile", "TILE_ID", "cublasLtMatmulTile_t"),
    ("algoStages", "STAGES_ID", "cublasLtMatmulStages_t"),
    ("algoSplitK", "SPLITK_NUM", "int32"),
    ("algoCustom", "CUSTOM_OPTION", "int32"),
    ("algoCluster", "CLUSTER_SHAPE_ID", "cublasLtClusterShape_t"),
]
# CUDA 12.0's header does not define these, but a build against it also supports later libraries.
NEWER_ATTRIBUTE_NUMBERS = {
    "CUBLASLT_MATMUL_DESC_A_SCALE_MODE": 31,
    "CUBLASLT_MATMUL_DESC_B_SCALE_MODE": 32,
    "CUBLASLT_MATRIX_LAYOUT_BATCH_MODE": 8,
}
# Maps a descriptor parameter to its fields' role and its attributes.
DESCRIPTORS = {
    "computeDesc": ("MATMUL_DESC", MATMUL_ATTRIBUTES),
    "operationDesc": ("MATMUL_DESC", MATMUL_ATTRIBUTES),
    "transformDesc": ("MATRIX_TRANSFORM_DESC", OPERATION_ATTRIBUTES),
    "Adesc": ("MATRIX_LAYOUT", LAYOUT_ATTRIBUTES),
    "Bdesc": ("MATRIX_LAYOUT", LAYOUT_ATTRIBUTES),
    "Cdesc": ("MATRIX_LAYOUT", LAYOUT_ATTRIBUTES + BATCH_ATTRIBUTES),
    "Ddesc": ("MATRIX_LAYOUT", LAYOUT_ATTRIBUTES),
    "algo": ("ALGO_CONFIG", ALGORITHM_ATTRIBUTES),
}

# Maps each enum api_field_key to its possible field names, in order of preference.
KEY_FIELD_NAMES = {
    "HANDLE": "handle lightHandle",
    "STREAM": "stream",
    "M": "m M rows",
    "N": "n N cols",
    "K": "k nrhs",
    "BATCH_COUNT": "batchCount batchSize group_count",
    "INCX": "incx",
    "INCY": "incy",
    "TRANSA": "transa",
    "A_ROWS": "Arows",
    "A_COLS": "Acols",
    "C_ROWS": "Crows",
    "C_COLS": "Ccols",
    "C_TYPE": "Ctype",
    "POINTER_MODE": "pointerMode",
    "SCALAR_TYPE": "scaleType alphaType resultType csType",
    "COMPUTE_TYPE": "computeType",
    "BETA": "beta_value beta",
    "RETURN_VALUE": "return_value",
}

# The fields that define a shape in a report, in display order.
SHAPE_FIELD_NAMES = """m M rows n N cols k nrhs kl ku batchCount batchSize group_count elemSize
    side uplo trans transa transb diag jobz jobu jobvt Atype xType dataTypeA epilogue"""


@dataclass(frozen=True)
class Field:
    """Corresponds to struct api_field in trace/api/api.h."""

    name: str
    type: str
    role: str = "ARGUMENT"
    enum: str | None = None
    source_index: int = 0
    stored_as: str = "NONE"
    attribute: int = 0
    is_imaginary: bool = False


def _build_value_fields(name: str, ctype: CType, role: str) -> list[Field]:
    """Returns two fields for a complex type, and otherwise one."""
    enum = CHARACTER_ENUM if ctype.abi == "char" else ctype.enum
    field = Field(name, COMPLEX_PART_TYPES.get(ctype.abi, ctype.abi), role, enum)
    if ctype.abi in COMPLEX_PART_TYPES:
        return [field, replace(field, name=f"{name}_imag", is_imaginary=True)]
    return [field]


def _get_field_name(parameter: Parameter) -> str:
    return f"{parameter.name}_arg" if parameter.name in RESERVED_NAMES else parameter.name


def _build_pointee_fields(parameter: Parameter, role: str, source_index: int) -> list[Field]:
    pointee = parameter.type.pointee
    if pointee is None or pointee.abi == "opaque":
        return []
    stored_as = "NONE"
    if pointee.abi == "void":
        pointee, stored_as = CType("complex64"), "NAMED_TYPE"
    elif pointee.abi == "half":
        pointee, stored_as = CType("double"), "HALF"
    fields = _build_value_fields(f"{parameter.name}_value", pointee, role)
    return [replace(field, source_index=source_index, stored_as=stored_as) for field in fields]


def _build_scalar_and_output_fields(
    prototype: Prototype, routine: Routine, argument_indexes: dict[str, int]
) -> list[Field]:
    fields = []
    for key, role in (("scalar", "SCALAR"), ("result", "RESULT"), ("out", "OUTPUT")):
        names = routine.attributes.get(key, [])
        for parameter in prototype.parameters:
            matches_last = "last" in names and parameter is prototype.parameters[-1]
            if parameter.name in names or matches_last:
                source_index = argument_indexes[_get_field_name(parameter)]
                fields += _build_pointee_fields(parameter, role, source_index)
    return fields


def _build_descriptor_fields(argument_indexes: dict[str, int], enums: Enums) -> list[Field]:
    if "Adesc" not in argument_indexes:
        return []
    header_numbers = dict(label for labels in enums.values() for label in labels)
    attribute_numbers = NEWER_ATTRIBUTE_NUMBERS | header_numbers
    fields = [Field(size, "int64", "MATMUL_SIZE") for size in "mnk" if "Ddesc" in argument_indexes]
    for parameter, (role, attributes) in DESCRIPTORS.items():
        if parameter not in argument_indexes:
            continue
        for name_template, attribute, type_name in attributes:
            ctype = parse_type(type_name, enums)
            fields.append(
                Field(
                    name_template.format(X=parameter[0], x=parameter[0].lower()),
                    ctype.abi,
                    role,
                    ctype.enum,
                    argument_indexes[parameter],
                    attribute=attribute_numbers[f"CUBLASLT_{role}_{attribute}"],
                )
            )
    return fields


def _build_group_size_fields(prototype: Prototype) -> list[Field]:
    return [
        Field(parameter.name[0], parameter.type.pointee.abi, "GROUP_SIZE", source_index=index)
        for index, parameter in enumerate(prototype.parameters)
        if parameter.name in ("m_array", "n_array", "k_array") and parameter.type.pointee
    ]


def build_fields(prototype: Prototype, routine: Routine, enums: Enums) -> list[Field]:
    fields = [
        field
        for parameter in prototype.parameters
        for field in _build_value_fields(_get_field_name(parameter), parameter.type, "ARGUMENT")
    ]
    argument_indexes = {field.name: index for index, field in enumerate(fields)}
    fields += _build_descriptor_fields(argument_indexes, enums)
    fields += _build_group_size_fields(prototype)
    # The legacy BLAS functions take their scalars by value, and return their result.
    if prototype.returns_status:
        fields += _build_scalar_and_output_fields(prototype, routine, argument_indexes)
    elif prototype.result.abi != "void":
        fields += _build_value_fields("return_value", prototype.result, "RETURN_VALUE")
    return fields


def find_field(fields: list[Field], names: list[str]) -> int:
    """Returns the index of the first of names that is in fields, or -1."""
    indexes = {field.name: index for index, field in enumerate(fields)}
    return next((indexes[name] for name in names if name in indexes), -1)
